"""Searching a long text in linear time, without holding other threads up."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import re2

from coatcheck.model.limits import KIB, MIB

Span = tuple[int, int]

PIECE = 128 * KIB
"""How much of a text a search that holds the GIL takes at a time."""

_OVERLAP = 8 * KIB
_UNBOUNDED_SEARCHES = 64
_FIRST_WINDOW = 8 * KIB


def re2_options(*, by_byte: bool = False, groups: bool = True) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1 if by_byte else re2.Options.Encoding.UTF8
    options.never_capture = not groups
    options.max_mem = 16 * MIB
    # RE2 would print a line each time a hostile text makes it change to its slower matcher.
    options.log_errors = False
    return options


def matches(pattern: Any, text: bytes, start: int, end: int) -> Iterator[Any]:
    """`finditer` for an RE2 pattern, without empty matches.

    One search is linear, but each search for `x(.*y)?` reads to the end of the text. So once matches prove many,
    a search reads only about twice as far as the match that it finds.
    """
    for searches in count():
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


def lines_with(text: bytes, mark: bytes, *signs: re.Pattern[bytes]) -> list[Span]:
    """The lines, each with its line break, in which one of the patterns matches. All matches hold the byte `mark`.

    That byte is found some twenty times faster than a pattern's first, so only the lines near it are searched.
    """
    lines, end = set(), 0
    while (at := text.find(mark, end)) >= 0:
        start, end = text.rfind(b"\n", 0, at) + 1, line_end(text, at + KIB)
        for sign in signs:
            position = start
            while match := first_match(sign, text, position, end):
                position = line_end(text, match.start())
                lines.add((text.rfind(b"\n", 0, match.start()) + 1, position))
    return sorted(lines)


def first_match(pattern: re.Pattern[bytes], text: bytes, start: int, end: int) -> re.Match[bytes] | None:
    if end - start <= PIECE:
        return pattern.search(text, start, end)
    return next(short_matches(pattern, text, start, end), None)


def line_end(text: bytes, position: int) -> int:
    """Past the line break."""
    return text.find(b"\n", position) + 1 or len(text)
