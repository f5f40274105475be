"""Lines as tools print them: numbered, after a file's name, in a diff, or with their ends escaped.

Every look around a position is bounded, which keeps a scan linear on one endless line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

REACH = 240
_LONGEST_ABOVE = 4096
_MOST_SKIPPED = 8

# `cat -n`, an agent's read tool, `grep -n` and its context lines, then a diff's marker.
MARGIN = rb"(?: {0,8}\d{1,7}(?:\t|\xe2\x86\x92|\| ?|: ?|-)|[\w./@-]{1,120}(?::\d{1,7}:|-\d{1,7}-))?(?:[+>]|-(?!-| \S))?"
SPACE = rb"(?:\r?\n%b|\s)" % MARGIN
"""One character of white space, and after a line break the margin. Repeat it possessively."""
_PLAIN_LINE = re.compile(rb"(?P<indent>[ \t]*+)(?P<content>[^\r\n]*+)(?:\r?\n|\r|\Z)")
_LINE = re.compile(MARGIN + _PLAIN_LINE.pattern)


class Line(NamedTuple):
    indent: int
    start: int
    content: bytes
    """Without the margin, the indent and trailing spaces."""


def text_before(text: bytes, position: int) -> bytes:
    """The line's text up to a position."""
    window = text[max(0, position - REACH) : position]
    return window.rpartition(b"\n")[2].rpartition(b"\\n")[2]


def line_start(text: bytes, position: int) -> int | None:
    """Where the line begins, unless that is out of reach."""
    start = text.rfind(b"\n", max(0, position - REACH), position) + 1
    return start if start or position <= REACH else None


def lines_from(text: bytes, position: int, *, has_margin: bool = True) -> Iterator[Line]:
    pattern = _LINE if has_margin else _PLAIN_LINE
    while position < len(text) and (line := pattern.match(text, position)):
        yield Line(len(line["indent"]), line.start("content"), line["content"].rstrip())
        position = line.end()


def lines_above(text: bytes, position: int) -> Iterator[Line]:
    """The lines before this position's line, nearest first, up to one that is very long."""
    end = text.rfind(b"\n", max(0, position - _LONGEST_ABOVE), position)
    while end >= 0:
        start = text.rfind(b"\n", max(0, end - _LONGEST_ABOVE), end) + 1
        if end - start > _LONGEST_ABOVE:
            return
        yield next(lines_from(text, start))
        end = start - 1


def lines_under(text: bytes, position: int) -> Iterator[Line]:
    """The lines after this position's line that are indented deeper, or are the items of its list.

    Comments and empty lines among them are left out.
    """
    start = line_start(text, position)
    if start is None:
        return
    lines = lines_from(text, start)
    head = next(lines)
    depth = head.indent + (2 if head.content.startswith(b"- ") else 0)
    skipped = 0
    for line in lines:
        if not line.content or line.content.startswith(b"#"):
            skipped += 1
            if skipped > _MOST_SKIPPED:
                return
            continue
        skipped = 0
        if line.indent + (2 if line.content.startswith(b"- ") else 0) <= depth:
            return
        yield line
