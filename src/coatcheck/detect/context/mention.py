"""A sensitive name where it stands in a text."""

import re
from typing import NamedTuple

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.lines import text_before
from coatcheck.detect.context.literals import Value
from coatcheck.detect.names import Grade, grade_name
from coatcheck.model.text import to_text

_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_LONGEST_PART = 80
# A dot goes on with the name in `password.admin=`, but not in `password.equals(`.
_REST = re.compile(rb"[\w-]{0,80}+(?:\.[\w.-]{1,60}+(?= ?[=:]))?")
_COLOUR_CODE = re.compile(rb"\d{1,3}m")
_PERCENT_CODE = re.compile(rb"[237][0-9A-F]")
_GREP_CONTEXT = re.compile(rb"[\w-]*\.[\w.-]*?-\d+-")
_SPOKEN_OWNER = re.compile(rb"([A-Za-z]{2,14}) $")
_ORDINAL_PASS = re.compile(
    rb"(?i)\b(?:first|second|third|last|final|next|this|each|one|to|[a-z]+(?:ic|ing|ion|ward)) $"
)
_QUALIFIER = re.compile(
    rb"[\xce-\xd9\x80-\xbf]{0,8}+(?: (?:[A-Z]{2,8}|[\xc3-\xd9\x80-\xbf]{2,40}+)){0,3}(?= ?[:=]| \xe2\x80)"
)
_SPOKEN = frozenset({"key", "token", "keys", "tokens", "ключ", "clé", "clave", "chave"})


class Mention(NamedTuple):
    name: str
    grade: Grade
    start: int
    end: int
    before: bytes
    """The line's text up to the name."""

    def holds(
        self, value: Value | None, rule: str, *, may_be_words: bool = True, place: Place = Place.BOUND
    ) -> list[Candidate]:
        return [Candidate(self.name, self.grade, value, rule, may_be_words, place)] if value else []


def read_mention(text: bytes, cue_start: int, cue_end: int, extra: tuple[str, ...]) -> Mention | None:
    """The whole name around a keyword, if it is a sensitive one."""
    window = text[max(0, cue_start - _LONGEST_PART) : cue_start]
    outside = window.rstrip(_NAME_BYTES)
    start = cue_start - len(window) + len(outside)
    if outside.endswith(b"\\") and text[start] in b"nrt":
        start += 1
    elif outside.endswith((b"\x1b[", b";")) and (colour := _COLOUR_CODE.match(text, start, cue_start)):
        start = colour.end()
    elif outside.endswith(b"%") and _PERCENT_CODE.match(text, start, cue_start):
        start += 2
    rest = _REST.match(text, cue_end)
    end = rest.end() if rest else cue_end
    if text[end - 1] == ord("-"):
        end -= 1
    if margin := _GREP_CONTEXT.match(text, start, cue_start):
        start = margin.end()
    written = text[start:end].lstrip(b".-")
    start, name = end - len(written), to_text(written)
    grade = grade_name(name, extra)
    if name.lower() in _SPOKEN and (owner := _SPOKEN_OWNER.search(outside, len(outside) - 15)):
        # Two words may be one name: "API key", "public key".
        spoken = f"{owner[1].decode()} {name}"
        if (spoken_grade := grade_name(spoken, extra)) in (Grade.NONE, Grade.CLEAR):
            name, grade, start = spoken, spoken_grade, end - len(spoken)
    if not name.isascii() and (qualifier := _QUALIFIER.match(text, end)):
        # Many languages put last what English puts first: "ключ API", "пароль БД".
        end = qualifier.end()
        grade = max(grade, Grade.CLEAR) if b" API" in qualifier[0] else grade
    if not grade:
        return None
    if name == "de passe" and outside.lower().endswith(b"mot "):
        name, start = "mot de passe", start - len("mot ")
    before = text_before(text, start)
    if name == "pass" and _ORDINAL_PASS.search(before[-20:]):
        return None
    return Mention(name, grade, start, end, before)
