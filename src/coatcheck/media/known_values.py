"""Finding known values in text that may be misread."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote

from coatcheck.detect.values import is_random
from coatcheck.media.misreading import folded, is_reading_of
from coatcheck.model.findings import PERSONAL_KINDS, Secret
from coatcheck.model.text import to_bytes

_PIECE = 12
"""This many characters of a long value, read alike, are a piece of it."""
_LONG = 24
_SHORT = 16
_ONLY_WITH_A_PIECE = 64
_IN_TOKEN = re.compile(r"""[^\s"'`,;:=<>()]""")
_FEW_BEFORE = re.compile(r"""(?<=[\s"'=:])\w{1,2}$""")
_FEW_AFTER = re.compile(r"\w{1,3}(?!\w)")
_ENDS = re.compile(r"^[\W\d_]+|[\W\d_]+$")


class NearMatch(NamedTuple):
    start: int
    end: int
    secret: Secret
    is_whole: bool
    """False for a piece of the value, or a text that only has much in common with it."""
    distance: float
    """The share of its characters that differ."""


class NearMatcher:
    """Some known values, each as it is and as it would be in base64 or in a URL."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._values: list[tuple[str, Secret]] = []
        self._spelled: list[str] = []
        self._weak: dict[str, Secret] = {}
        for secret in secrets:
            if secret.weak:
                self._weak[folded(secret.value)] = secret
            elif secret.value.strip():
                self._spelled += (spellings := ["".join(each.split()) for each in _spellings(secret)])
                self._values += [(folded(each), secret) for each in spellings]
        self._pieces: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for number, (value, _) in enumerate(self._values):
            for at in range(len(value) - _PIECE + 1) if len(value) >= _LONG else ():
                self._pieces[value[at : at + _PIECE]].append((number, at))

    def weak_value(self, read: str) -> Secret | None:
        """A weak value is a secret only where a rule has found one."""
        return self._weak.get(folded(read))

    def shown_in(self, text: str) -> set[Secret]:
        """Those that `find` or `weak_value` could give for this text."""
        alike = folded(text)
        return {each.secret for each in self.find(text)} | {each for key, each in self._weak.items() if key in alike}

    def find(self, text: str) -> list[NearMatch]:
        """Spaces and line breaks do not count, since a value may be wrapped and a space may be misread."""
        offsets = [at for at, character in enumerate(text) if not character.isspace()]
        dense = folded("".join(text[at] for at in offsets))
        pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for at in range(len(dense) - _PIECE + 1) if self._pieces else ():
            for number, at_in_value in self._pieces.get(dense[at : at + _PIECE], ()):
                pieces[number].append((at, at_in_value))
        matches: list[NearMatch] = []
        for number, (value, secret) in enumerate(self._values):
            if len(value) < _ONLY_WITH_A_PIECE or number in pieces:
                matches += _wholes(text, offsets, dense, value, secret)
            if number in pieces:
                matches += _pieces(text, offsets, pieces[number], self._spelled[number], secret)
        return matches


def _spellings(secret: Secret) -> list[str]:
    value = secret.value
    if secret.kind in PERSONAL_KINDS or not 8 <= len(value) <= _ONLY_WITH_A_PIECE * 4:
        return [value]
    data = to_bytes(value)
    return list(dict.fromkeys((value, quote(data, safe=""), base64.b64encode(data).decode().rstrip("="))))


def _tolerance(value: str, secret: Secret) -> int:
    """Two people's addresses or numbers may differ in one character, and so may a short password and a word."""
    if len(value) < 8 or secret.kind in PERSONAL_KINDS:
        return 0
    return len(value) // 4 if is_random(secret.value) else (len(value) + 1) // 6


def _wholes(text: str, offsets: list[int], dense: str, value: str, secret: Secret) -> Iterator[NearMatch]:
    from rapidfuzz import fuzz

    tolerance = _tolerance(value, secret)
    if not tolerance and value not in dense:
        return
    # The padding keeps a value from matching half of itself at either end.
    padding = "\0" * len(value)
    rest = padding + dense + padding
    while found := fuzz.partial_ratio_alignment(value, rest, score_cutoff=100 - 100 * (tolerance + 0.5) / len(value)):
        distance, start, end = _best_fit(value, rest, found.dest_start, found.dest_end, tolerance)
        rest = rest[: found.dest_start] + "\0" * (found.dest_end - found.dest_start) + rest[found.dest_end :]
        start, end = max(start - len(padding), 0), min(end - len(padding), len(dense))
        if distance <= tolerance and start < end:
            start, end = offsets[start], offsets[end - 1] + 1
            if len(value) >= _SHORT or _stands_alone(text, start, end, secret.value):
                is_plain = value == folded("".join(secret.value.split()))
                is_whole = is_plain and (len(value) < _LONG or is_reading_of(text[start:end], secret.value))
                yield NearMatch(*_with_misread_ends(text, start, end), secret, is_whole, distance / len(value))


def _best_fit(value: str, text: str, start: int, end: int, tolerance: int) -> tuple[int, int, int]:
    """The window has the value's length, but characters may have been dropped or doubled."""
    from rapidfuzz.distance import Levenshtein

    def distance(first: int, last: int) -> tuple[int, int]:
        return Levenshtein.distance(value, text[first:last]), abs(last - first - len(value))

    shifts = range(-min(tolerance, 8), min(tolerance, 8) + 1)
    start = min((start + shift for shift in shifts), key=lambda first: distance(first, end))
    end = min((end + shift for shift in shifts), key=lambda last: distance(start, last))
    return distance(start, end)[0], start, end


def _stands_alone(text: str, start: int, end: int, value: str) -> bool:
    """A short value is not made of several words, nor part of a longer one, nor only its own word without digits."""
    read = text[start:end]
    if read.count(" ") > value.count(" ") + 1 or re.match(r"[^\W_]{4}", text[end : end + 4]):
        return False
    if re.search(r"[^\W_]{3}$", text[max(start - 3, 0) : start]) and not is_random(value):
        return False
    stem = _ENDS.sub("", value)
    return stem == value or stem.lower() not in re.split(r"[\s.,:;=()]+", read.lower()) or folded(read) == folded(value)


def _with_misread_ends(text: str, start: int, end: int) -> tuple[int, int]:
    """The few characters that are left of the word are the value's own, where others were read twice."""
    before = _FEW_BEFORE.search(text[max(start - 3, 0) : start].rjust(3))
    after = _FEW_AFTER.match(text, end)
    return start - (len(before[0]) if before else 0), after.end() if after else end


def _pieces(
    text: str, offsets: list[int], hits: list[tuple[int, int]], value: str, secret: Secret
) -> Iterator[NearMatch]:
    """The words that hold a random stretch of the value: it is cut short, or something interrupts it."""
    end = 0
    for at, at_in_value in hits:
        if offsets[at + _PIECE - 1] < end or not is_random(value[at_in_value : at_in_value + _PIECE]):
            continue
        start, end = offsets[at], offsets[at + _PIECE - 1] + 1
        earliest, latest = max(start - at_in_value - 1, 0), end + len(value) - at_in_value - _PIECE + 1
        while start > earliest and _IN_TOKEN.match(text, start - 1):
            start -= 1
        while end < latest and _IN_TOKEN.match(text, end):
            end += 1
        yield NearMatch(start, end, secret, False, 1)
