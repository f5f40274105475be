"""Searching a long text in linear time, without holding other threads up."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from itertools import count
from typing import Any

import re2

from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.limits import KIB, MIB

Span = tuple[int, int]

PIECE = 128 * KIB
"""How much of a text a search that holds the GIL takes at a time."""

_OVERLAP = 8 * KIB
_UNBOUNDED_SEARCHES = 64
_FIRST_WINDOW = 8 * KIB
_SMALLEST_WINDOW, _LARGEST_WINDOW = 128, 16 * KIB
_LONGEST_ANCHOR = 64
_BEHIND, _AHEAD = 320, 640
_MOST_DEAD_ENDS = 1024


def re2_options(*, latin1: bool = False) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1 if latin1 else re2.Options.Encoding.UTF8
    options.max_mem = 16 * MIB
    # RE2 would print a line each time a hostile text makes it change to its slower matcher.
    options.log_errors = False
    return options


@cache
def by_byte(pattern: str) -> Any:
    """An RE2 pattern that takes each byte for a character."""
    return re2.compile(pattern.encode(), re2_options(latin1=True))


class PatternSet:
    """Tells in one pass which of several RE2 patterns occur in a text."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._set = re2.Set.SearchSet(re2_options(latin1=True))
        for pattern in patterns:
            # Counting multiplies the states of an automaton for many patterns, so upper bounds are left out.
            self._set.Add(unbounded(pattern).encode())
        self._set.Compile()

    def occurring(self, text: bytes) -> list[int]:
        """Their places in order, perhaps with some that only a longer repetition matches."""
        return sorted(self._set.Match(text) or ())


class DeadEnds:
    """The places in a text that led to nothing, known by what surrounds them. Repetitive text is then read once."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._seen: set[tuple[Hashable, bytes]] = set()

    def has(self, reader: Hashable, position: int) -> bool:
        return (reader, self._around(position)) in self._seen

    def add(self, reader: Hashable, position: int) -> None:
        if len(self._seen) >= _MOST_DEAD_ENDS:
            self._seen.clear()
        if position >= _BEHIND:
            self._seen.add((reader, self._around(position)))

    def _around(self, position: int) -> bytes:
        return self._text[position - _BEHIND : position + _AHEAD] if position >= _BEHIND else b""


def unbounded(pattern: str) -> str:
    return re.sub(r"\{(\d+),\d+\}", r"{\1,}", pattern)


def matches(pattern: Any, text: bytes, start: int, end: int) -> Iterator[Any]:
    """`finditer` for an RE2 pattern, without empty matches.

    One search is linear, but each search for `x(.*y)?` reads to the end of the text. So once matches prove many,
    a search reads only about twice as far as the match that it finds.
    """
    for searches in count():
        stop_if_abandoned()
        window = end - start if searches < _UNBOUNDED_SEARCHES else _FIRST_WINDOW
        match = pattern.search(text, start, min(start + window, end))
        while start + window < end and not (match and match.end() <= start + window // 2):
            window *= 2
            match = pattern.search(text, start, min(start + window, end))
        if match is None:
            return
        if match.end() > match.start():
            yield match
        start = max(match.end(), match.start() + 1)
        if start >= end:
            return


def windows(anchor: Any, text: bytes) -> Iterator[Span]:
    """Stretches that cover each match of a short RE2 pattern. They grow where matches are dense, to save searches."""
    end = size = 0
    while end < len(text) and (match := anchor.search(text, end)):
        stop_if_abandoned()
        first, last = match.span()
        size = min(2 * size, _LARGEST_WINDOW) if first - end < size else _SMALLEST_WINDOW
        end = max(first + size, last)
        yield first, end
        # A match may lie across the window's end.
        end = max(last, end - _LONGEST_ANCHOR)


def short_matches(pattern: re.Pattern[bytes], text: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    """`finditer` by pieces, which overlap by more than any match is long."""
    while end - start > PIECE + _OVERLAP:
        limit = resume = start + PIECE
        for match in pattern.finditer(text, start, limit + _OVERLAP):
            if match.start() >= limit:
                break
            resume = max(resume, match.end())
            yield match
        start = resume
    yield from pattern.finditer(text, start, end)


def first_match(pattern: re.Pattern[bytes], text: bytes, start: int, end: int) -> re.Match[bytes] | None:
    if end - start <= PIECE:
        return pattern.search(text, start, end)
    return next(short_matches(pattern, text, start, end), None)


def translated(text: bytes, table: bytes) -> bytearray:
    """A bytearray translates in two thirds of the time, the copy included."""
    return bytearray(text).translate(table)


def line_start(text: bytes, position: int) -> int:
    return text.rfind(b"\n", 0, position) + 1


def line_end(text: bytes, position: int) -> int:
    """Past the line break."""
    return text.find(b"\n", position) + 1 or len(text)
