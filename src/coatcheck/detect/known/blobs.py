"""Base64: what a value looks like inside a blob, and where that blob starts and ends."""

import re
from binascii import b2a_base64

from coatcheck.detect.known.places import escape_ending_at
from coatcheck.detect.matching import Span, short_matches

_LETTER = rb"[A-Za-z0-9+/_-]"
_ALPHABET = bytes(byte for byte in range(128) if re.match(_LETTER, bytes([byte])))
_MIN_WIDTH = 32
_USUAL_WIDTHS = frozenset({60, 64, 70, 72, 76, 80})
_MIN_PIECE = 8
# As agents, `cat -n` and `grep -n` number lines.
_LINE_NUMBER = rb"[0-9]{1,7}(?:\t|\xe2\x86\x92|[:|])[ \t]{0,16}"
_MARGIN = rb"[ \t]{0,32}(?:%b)?" % _LINE_NUMBER
_BREAK = rb"(?:\r?\n|(?:\\{1,2}r)?\\{1,2}n)" + _MARGIN
_ESCAPED_LETTER = rb"%2[BbFf]|\\/|\\u002[Bb]"

_RUN = re.compile(rb"%b{1,65536}|%b" % (_LETTER, _ESCAPED_LETTER))
_ESCAPED_LETTER_BEFORE = re.compile(rb"(?:%b)\Z" % _ESCAPED_LETTER)
_PADDING = re.compile(rb"(?:=|%3[Dd]|\\u003[Dd]){1,2}")
_NEXT_LINE = re.compile(rb"""%b(%b{1,4096}+)=?=?(?=[\r\n"'<\\]|\Z)""" % (_BREAK, _LETTER))
_NUMBERED_BREAK = re.compile(rb"(?:\r?\n|\\n)[ \t]{0,32}%b(?![0-9A-Fa-f]{2}(?::|\Z))" % _LINE_NUMBER)
_BREAK_BEFORE = re.compile(rb"%b\Z" % _BREAK)

WRAP = re.compile(
    rb"[\r\n\\](?<=%b{%d}[\r\n\\])(?:(?<=\n)|(?<=\r)\n|(?<=\\)\\?(?:r\\{1,2})?n)%b(?=%b)"
    % (_LETTER, _MIN_WIDTH, _MARGIN, _LETTER)
)
"""A line break that may be inside a blob."""
WRAP_SIGN = rb"%b{%d}[A-Za-z0-9][+/_-]{0,4}(?:\r?\n[ \t]*%b|\\\\?[rn])" % (_LETTER, _MIN_WIDTH - 5, _LETTER)
"""Much the same places, for RE2. A ruling of dashes is none."""
URL_SAFE = bytes.maketrans(b"+/", b"-_")


def base64_core(value: bytes, alignment: int) -> bytes:
    """The letters that depend on the value alone, when `alignment` bytes of its first group come before it."""
    encoded = b2a_base64(bytes(alignment) + value, newline=False)
    return encoded[(0, 2, 3)[alignment] : (alignment + len(value)) * 4 // 3]


def blob_around(text: bytes, start: int, end: int, floor: int) -> Span:
    """Widen a span of base64 to its whole blob, with the other lines of one that is wrapped.

    `floor` is where the blob before it ended: no line above that is read again.
    """
    start = _run_start(text, start)
    width = _run_end(text, start) - start
    while line_break := _BREAK_BEFORE.search(text, max(start - 64, floor), start):
        above = _run_start(text, line_break.start())
        if not _continues(line_break.start() - above, width):
            break
        start, width = above, line_break.start() - above
    end = _run_end(text, end)
    width = end - _run_start(text, end)
    wrapped = end - start > width
    while (below := _NEXT_LINE.match(text, end)) and _continues(width, len(below[1]), wrapped=wrapped):
        if len(below[1]) < width:
            end = below.end(1)
            break
        end, wrapped = below.end(1), True
    padding = _PADDING.match(text, end)
    return start, padding.end() if padding else end


def around_line_numbers(text: bytes, start: int, end: int) -> list[Span]:
    """A span in pieces that leave out line numbers, which would otherwise be written back into the file."""
    pieces = []
    for number in short_matches(_NUMBERED_BREAK, text, start, end):
        pieces.append((start, number.start()))
        start = number.end()
    if not pieces:
        return [(start, end)]
    return [(first, last) for first, last in [*pieces, (start, end)] if last - first >= _MIN_PIECE]


def _continues(width: int, next_width: int, *, wrapped: bool = False) -> bool:
    return width >= max(_MIN_WIDTH, next_width) and (wrapped or width == next_width or width in _USUAL_WIDTHS)


def _run_end(text: bytes, position: int) -> int:
    while letters := _RUN.match(text, position):
        position = letters.end()
    return position


def _run_start(text: bytes, end: int) -> int:
    start = end
    while start:
        window = text[max(start - 256, 0) : start]
        rest = window.rstrip(_ALPHABET)
        start -= len(window) - len(rest)
        if not rest:
            continue
        # The first letters may be the tail of an escape: of a letter of the blob, or of what stands before it.
        after = next((at for at in range(start + 1, min(start + 12, end) + 1) if escape_ending_at(text, at)), start)
        letter = _ESCAPED_LETTER_BEFORE.search(text, start - 1, max(after, start + 1))
        if not letter:
            return after
        start = letter.start()
    return start
