"""Calendar dates. A timestamp, which goes on with the time of day, is a machine's and is left alone."""

import re

from coatcheck.detect.personal.rules import Shape, stands_alone
from coatcheck.model.findings import Kind

_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_MONTH_NAME = (
    r"(?i:jan(?:uary?|vier)?|feb(?:ruary?)?|f\xc3\xa9vrier|mar(?:ch|s)?|m\xc3\xa4rz|apr(?:il)?|avril|ma[yi]|jun[ei]?"
    r"|juin|jul[yi]?|juillet|aug(?:ust)?|ao\xc3\xbbt|sep(?:t|tember|tembre)?|o[ck]t(?:ober|obre)?|nov(?:ember|embre)?"
    r"|de[cz](?:ember)?|d\xc3\xa9cembre)\.?"
)
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th|er|\.)?"
_LAYOUTS = (
    rf"{_YEAR}(?:-{_MONTH}-|/{_MONTH}/){_DAY}",
    rf"(?:{_DAY}[-./]{_MONTH}|{_MONTH}[-/]{_DAY})[-./]{_YEAR}",
    rf"(?:{_DAY}/{_MONTH}|{_MONTH}/{_DAY})/\d\d",
    rf"{_ORDINAL}(?: of |[ -]){_MONTH_NAME},?[ -]{_YEAR}",
    rf"{_MONTH_NAME} {_ORDINAL},? {_YEAR}",
)
_TIME_AFTER = re.compile(rb" \d\d:\d\d:\d\d")


def _date(text: bytes, start: int, end: int) -> int | None:
    return end if stands_alone(text, start, end) and not _TIME_AFTER.match(text, end) else None


DATES = [
    Shape("date", Kind.DATE, rf"\b(?:{'|'.join(_LAYOUTS)})\b", _date, confidence=0.8, anchor=rf"{_YEAR}|\d/\d+/\d")
]
