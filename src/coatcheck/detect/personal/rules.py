"""The two ways to describe personal data: by its shape, or by the label in front of it or above it.

Patterns are RE2's, on bytes. A rule's anchor is a short pattern that occurs near the start of each of its matches,
and seldom in source code: the rule is tried only there.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from coatcheck.model.findings import Detection, Kind

Match: TypeAlias = re.Match[bytes]
"""RE2's matches have the same methods."""
Confirm: TypeAlias = Callable[[bytes, int, int], int | None]
"""Takes the text and a value's span. Gives the value's true end, or None for a false alarm."""

SPACE = r"(?: |\xc2\xa0|\xe2\x80[\x89\xaf])"
DASH = r"(?:-|\xe2\x80[\x90-\x93])"
LETTER = r"(?:[A-Za-z]|[\xc3-\xd3][\x80-\xbf])"
"""Latin, Greek and Cyrillic. Scripts that are written without spaces would run into the words around a value."""

DIGITS = r"\d(?:[-. ()/\x80-\xff]{0,3}\d){6}"
"""The usual anchor: the beginning of a long number."""

NUMBER_WORD = r"(?:[ _-]?(?:numbers?|nummer|num|nbr|no|nr|id))"
_TIGHT_GAP = r"[^A-Za-z0-9]{0,24}?"
_LOOSE_GAP = rf"(?:[^A-Za-z0-9\n]{{1,5}}[A-Za-z']{{1,12}}){{0,5}}?{_TIGHT_GAP}"

_JOINED_BEFORE = re.compile(rb"(?<=\w)|(?<=\w[-.])|(?<=[-+ ,(\[=]\.)\d")
_JOINED_AFTER = re.compile(rb"\w|[-.]\d|-[a-f]+\d")
_NUMBER_BEFORE = re.compile(rb"(?<![\w:./-])(?:\d+|[\dA-Fa-f]{2}|[\dA-Fa-f]{4}) +\Z")
_NUMBER_AFTER = re.compile(rb" +(?:\d+|[a-f]\d|\d[a-f]|[A-F\d]{2}|[a-f]{2} [a-f\d]{2})(?![\w:/-])")
_WORD_START = re.compile(rb"(?<![A-Za-z])|(?<=[a-z])[A-Z]|(?<=\\[nrt])")
# What rejects the start of a long run of small numbers would reject the rest, a few bytes at a time.
_DUMP = re.compile(rb"\d{1,4}([ .-])(?:\d{1,4}\1){24,}(?=(?:\d{1,4}\1){6})")
_LONGEST_SKIP = 4096
# What follows the last heading of a table is the first column, not the heading's own.
_AFTER_HEADING = re.compile(rb"(?i)\)\s*VALUES|[^:=>\[{(\s]\s*\n")
_GROUP = re.compile(rb"[0-9A-Za-z]+")


class PersonalRule(Protocol):
    """One way to find a kind of personal data."""

    @property
    def pattern(self) -> str: ...

    @property
    def anchor(self) -> str | None:
        """None if the pattern is its own anchor."""

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        """Adds what the match leads to, and returns where the search goes on."""


def whole(text: bytes, start: int, end: int) -> int | None:
    return end


@dataclass(frozen=True, slots=True)
class Shape:
    """The value is the pattern's group if it has one, and otherwise the whole match."""

    name: str
    kind: Kind
    pattern: str
    confirm: Confirm = whole
    confidence: float = 0.9
    anchor: str | None = DIGITS
    may_follow_numbers: bool = False
    """A false match may have begun with the last group of the number before, so its later groups get a try too."""

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        start, end = match.span(match.re.groups)
        confirmed = self.confirm(text, start, end)
        if confirmed is None:
            if dump := _DUMP.match(text, start, start + _LONGEST_SKIP):
                return max(end, dump.end())
            return min(group_ends(text, start, end)) if self.may_follow_numbers else end
        findings.append(Detection(start, confirmed, self.kind, self.name, confidence=self.confidence))
        return confirmed


@dataclass(frozen=True, slots=True)
class Field:
    """A value that is personal because of its label: `phone: 5552671`, or a cell under the heading `phone`."""

    name: str
    kind: Kind
    labels: str
    """Matched in any case, at the start of a word or of a part of an identifier."""
    value: str
    accepts: Callable[[bytes, bytes], bool] = lambda label, value: True
    """Takes the label and the value."""
    loose: bool = False
    """A few words may stand between the two, as in a sentence. For values that are hard to mistake."""
    in_tables: bool = True
    confidence: float = 0.8
    anchor: str | None = DIGITS

    @property
    def pattern(self) -> str:
        return rf"(?i:({self.labels}))(?:_?\d\b)??{_LOOSE_GAP if self.loose else _TIGHT_GAP}({self.value})"

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        labels = starts_word(text, match.start()) and not _AFTER_HEADING.search(text, match.end(1), match.start(2))
        finding = self.finding(match[1], text, *match.span(2)) if labels else None
        if finding is None:
            return match.end(1)
        findings.append(finding)
        return finding.end

    def finding(self, label: bytes, text: bytes, start: int, end: int) -> Detection | None:
        for stop in group_ends(text, start, end):
            if ends_alone(text, stop) and self.accepts(label, text[start:stop]):
                return Detection(start, stop, self.kind, self.name, confidence=self.confidence)
        return None


def group_ends(text: bytes, start: int, end: int) -> Iterator[int]:
    """Where a value may end, longest first: a greedy match takes in the next number or word as well."""
    yield end
    yield from reversed([group.end() for group in _GROUP.finditer(text, start, end) if group.end() < end])


def digits_of(value: bytes) -> str:
    return re.sub(rb"\D", b"", value).decode()


def starts_word(text: bytes, start: int) -> bool:
    return bool(_WORD_START.match(text, start))


def starts_alone(text: bytes, start: int) -> bool:
    return not _JOINED_BEFORE.match(text, start)


def ends_alone(text: bytes, end: int) -> bool:
    return not _JOINED_AFTER.match(text, end)


def stands_alone(text: bytes, start: int, end: int) -> bool:
    """Not a part of a decimal, a version, a UUID or another identifier."""
    return starts_alone(text, start) and ends_alone(text, end)


def if_alone(text: bytes, start: int, end: int) -> int | None:
    return end if stands_alone(text, start, end) else None


def in_row_of_numbers(text: bytes, start: int, end: int) -> bool:
    """Groups of digits that only spaces hold together are, beside more such groups, a table or a hex dump."""
    return text[start:end].replace(b" ", b"").isdigit() and bool(
        _NUMBER_AFTER.match(text, end) or _NUMBER_BEFORE.search(text, max(0, start - 24), start)
    )
