"""Every match of an RE2 pattern, in linear time."""

from collections.abc import Iterator
from itertools import count
from typing import Any

_UNBOUNDED_SEARCHES = 64
_FIRST_WINDOW = 8192


def matches(pattern: Any, text: bytes, start: int, end: int) -> Iterator[Any]:
    """Like `finditer`, without empty matches.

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
