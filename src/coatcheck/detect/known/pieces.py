"""Pieces from anywhere in a known value, as previews and errors print them, and values wrapped over lines or cells.

Anchors of six bytes at every third byte put one into each piece of eight. From a hit the piece is followed both ways,
and on into the next line if it ends at a line's or a cell's end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from os.path import commonprefix

from coatcheck.detect.known.needles import Probe
from coatcheck.detect.known.places import at_word_edges
from coatcheck.detect.known.spellings import Reach, follow
from coatcheck.detect.letters import frequent_pairs, rare_pairs
from coatcheck.detect.wrapped import ROW_END

SHORTEST_PIECE = 8
_ANCHOR, _STEP = 6, 3
_TELLING_WEIGHT = 4
# A piece this long is no chance match, even in the middle of a hash.
_SURE_PIECE, _SURE_RANDOM_PIECE = 16, 12
_WRAPPED_AT_ANY_WORD = 64
_LONGEST_LINE = 512
_SHORTEST_ROW = 4
_LONG_WORD = re.compile(rb"[A-Za-z][a-z]{6,}|[A-Z]{7,}")
_FREQUENT_IN_WORD = 0.6
_LINE_BREAK = re.compile(rb"\n|\\n")


def piece_anchors(value: bytes, weights: bytes) -> Iterator[tuple[int, bytes]]:
    """Offsets in the value, each with its anchor."""
    # If a short value is wrapped, one of its two rows has one of its ends.
    size = min(_ANCHOR, max(_ANCHOR - 1, (len(value) + 1) // 2))
    ends = (0, len(value) - size)
    for offset in dict.fromkeys([*range(0, len(value) - size, _STEP), ends[1]]):
        is_telling = sum(weights[max(offset - _STEP, 0) : offset + size + _STEP]) >= _TELLING_WEIGHT
        is_needed = offset in ends and len(value) <= _WRAPPED_AT_ANY_WORD
        if is_needed or (is_telling and any(weights[offset : offset + size])):
            while offset and 0x80 <= value[offset] < 0xC0:
                offset -= 1
            yield offset, value[offset : offset + size]


@dataclass(slots=True, repr=False, eq=False)
class PieceProbe(Probe):
    """Finds less than the whole needle, or the whole in several rows. Other probes find it in one."""

    weights: bytes
    needs_both_edges: bool
    """A key shares long stretches with its public half, which is no secret."""

    def rows(self, text: bytes, position: int) -> tuple[list[Reach], int]:
        """The pieces at a hit, and the position before which no other anchor of the needle has anything to add."""
        value, start = self.needle.data, position - self.offset
        if not text.startswith(value[self.offset : self.offset + _ANCHOR - 1], position):
            return [], position
        if start >= 0 and text.startswith(value, start):
            return [], start + len(value)
        piece = follow(value, self.offset, text, position)
        if piece.last - piece.first == len(value):
            return [], piece.end
        rows = [*_row_above(value, text, piece), piece, *_rows_below(value, text, piece)]
        return rows if self._gives_away(text, rows) else [], piece.end

    def _gives_away(self, text: bytes, rows: list[Reach]) -> bool:
        first, last, start, end = rows[0].first, rows[-1].last, rows[0].start, rows[-1].end
        piece = self.needle.data[first:last]
        if len(piece) == len(self.needle.data):
            return at_word_edges(text, start, end)
        if len(piece.decode(errors="ignore")) < SHORTEST_PIECE or self._weight(first, last) < _TELLING_WEIGHT:
            return False
        if not re.search(rb"[A-Za-z]", piece):
            # Dates and addresses are made of short numbers.
            return piece.isdigit() and at_word_edges(text, start, end)
        edges = at_word_edges(text, start, len(text)) + at_word_edges(text, 0, end)
        if self.needs_both_edges:
            return edges == 2
        return bool(edges) or len(piece) >= _SURE_PIECE or self._weight(first, last) >= _SURE_RANDOM_PIECE

    def _weight(self, first: int, last: int) -> int:
        """Without the words that only the cut brings out, as `portgroup` from `dvportgroup`."""
        words = (each.span() for each in _LONG_WORD.finditer(self.needle.data, first, last) if _is_word(each[0]))
        return sum(self.weights[first:last]) - sum(sum(self.weights[start:end]) for start, end in words)


def _is_word(letters: bytes) -> bool:
    """Stricter than elsewhere, since one in ten stretches of random letters has no more rare pairs than a word."""
    is_possible = rare_pairs(letters.decode()) <= len(letters) // 7
    return is_possible and frequent_pairs(letters) >= _FREQUENT_IN_WORD * (len(letters) - 1)


def _rows_below(value: bytes, text: bytes, row: Reach) -> Iterator[Reach]:
    while row.last < len(value) and ROW_END.match(text, row.end - text.endswith(b" ", 0, row.end)):
        if not (line_break := _LINE_BREAK.search(text, row.end, row.end + _LONGEST_LINE)):
            return
        # A value that is wrapped at a space loses it.
        first = row.last + value.startswith(b" ", row.last)
        line_start = line_break.end()
        line_end = end if (end := text.find(b"\n", line_start, line_start + _LONGEST_LINE)) >= 0 else None
        line = text[line_start : line_end or line_start + _LONGEST_LINE]
        for match in re.finditer(re.escape(value[first : first + _SHORTEST_ROW]), line):
            size = len(commonprefix([value[first : first + len(line)], line[match.start() :]]))  # noqa: RUF071
            start = line_start + match.start()
            is_whole_row = first + size == len(value) or ROW_END.match(text, start + size)
            if size and is_whole_row and at_word_edges(text, start, start + size):
                yield (row := Reach(first, first + size, start, start + size))
                break
        else:
            return


def _row_above(value: bytes, text: bytes, row: Reach) -> Iterator[Reach]:
    """The start of the value, if the line above ends in it. It may be too short or too plain to be found by itself."""
    head = value[: row.first].rstrip(b" ")
    start = text.rfind(head, max(row.start - 2 * _LONGEST_LINE, 0), row.start) if 0 < len(head) < _LONGEST_LINE else -1
    end = start + len(head)
    if start >= 0 and ROW_END.match(text, end) and len(_LINE_BREAK.findall(text, end, row.start)) == 1:
        yield Reach(0, len(head), start, end)
