"""Tokens that a terminal or a table has wrapped, so that no single line has their shape."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from coatcheck.detect.matching import Span
from coatcheck.detect.values import is_random, is_wordy
from coatcheck.model.findings import Detection, Encoding

_BORDER = rb"(?:\||\xe2\x94[\x82\x83\x86\x8a]|\xe2\x95\x91)"
ROW_END = re.compile(rb"""[ \t]{0,200}+(?:\\?\r?\n|(?:\\r)?\\n|%b)|  |["'] ?[+\\]?\r?\n""" % _BORDER)
"""What follows the text of a row: a line break, a cell's border, the gap between columns, or a string's end."""

_LONGEST_LINE = 512
_LETTERS = rb"[\w.+/~-]"
# A name that is given a value, or called, begins something new.
_ROW = re.compile(rb"%b{1,%d}+(?:={1,2}+(?!\S)|(?![=:(]| [=:]))" % (_LETTERS, _LONGEST_LINE))
_REST_OF_ROW = re.compile(rb"%b{1,%d}+(?=%b)" % (_LETTERS, _LONGEST_LINE, ROW_END.pattern))
_ROW_BEFORE = re.compile(rb"[\w.-]{0,%d}+" % _LONGEST_LINE)
_MARGIN = re.compile(rb"""[ \t]*+(?:\d{1,7}(?:\t|\xe2\x86\x92)[ \t]*+)?(?:\+? ?["'])?""")
# What begins every line of a comment, a quotation or a diff's addition.
_LINE_MARK = re.compile(rb"(?:\+|[ \t]*+(?:#|>+|//|--|\*) ) *+")
_CELL_BORDER = re.compile(_BORDER)
_NARROWEST_SCREEN = 40
_USUAL_WIDTHS = frozenset({64, 72, 76, 79, 80, 100, 120, 132, 160, 200})
_SHORTEST_TOKEN = 16
_MOST_ROWS, _ROWS_OF_A_BLOCK = 40, 4
_SAME_START = 3


def wrapped_tokens(
    text: bytes, keyword_starts: Iterable[int], find_shapes: Callable[[bytes], list[Detection]]
) -> Iterator[Detection]:
    """One detection for each row of a token. Rows are joined only from where a token rule's keyword stands."""
    done = 0
    for at in keyword_starts:
        if at < done or not (rest := _REST_OF_ROW.match(text, at)):
            continue
        before = _ROW_BEFORE.match(text[max(at - _LONGEST_LINE, done) : at][::-1])
        rows = _rows_from(text, (at - (before.end() if before else 0), rest.end()))
        found = _token_in(text, rows, find_shapes) if 1 < len(rows) < _MOST_ROWS else []
        # A block of base64 has a keyword on most of its lines, and is looked at once.
        done = found[-1].end if found else rows[-1][1] if len(rows) > _ROWS_OF_A_BLOCK else rest.end()
        yield from found


def _rows_from(text: bytes, head: Span) -> list[Span]:
    rows, beginning = [head], text[head[0] : head[0] + _SAME_START]
    while len(rows) < _MOST_ROWS and (row := _row_below(text, rows[-1])):
        # The next entry of a list of tokens is no continuation.
        if text.startswith(beginning, row[0]):
            break
        rows.append(row)
        # Every row but the first and the last is as wide as there is room.
        if not ROW_END.match(text, row[1]) or row[1] - row[0] < max(end - start for start, end in rows):
            break
    return rows


def _row_below(text: bytes, row: Span) -> Span | None:
    start, end = row
    line_start = text.rfind(b"\n", max(start - _LONGEST_LINE, 0), start) + 1
    below = text.find(b"\n", end, end + _LONGEST_LINE) + 1
    if not below or start - line_start > _LONGEST_LINE:
        return None
    line, after = text[below : below + _LONGEST_LINE].partition(b"\n")[0], text[end:below].strip()
    mark = _shared_mark(text[line_start:start], line)
    if _CELL_BORDER.match(after) or _CELL_BORDER.search(text, line_start, start):
        cell = len(_CELL_BORDER.findall(text, line_start, start))
        cell_starts = [0, *(border.end() for border in _CELL_BORDER.finditer(line))]
        column = cell_starts[cell] if cell < len(cell_starts) else len(line)
    elif after.strip(b"\\\"'+ "):
        # Columns that only spaces part.
        column = start - line_start
    elif end - line_start >= _NARROWEST_SCREEN or not text[line_start + mark : start].strip() or after:
        column = mark
    else:
        return None
    margin = _MARGIN.match(line, column)
    found = _ROW.match(line, margin.end()) if margin else None
    return (below + found.start(), below + found.end()) if found else None


def _shared_mark(above: bytes, below: bytes) -> int:
    """The length of the mark that both lines begin with."""
    mark = _LINE_MARK.match(below)
    return mark.end() if mark and above.startswith(mark[0].rstrip()) else 0


def _token_in(text: bytes, rows: list[Span], find_shapes: Callable[[bytes], list[Detection]]) -> list[Detection]:
    parts = [text[start:end] for start, end in rows]
    if len(joined := b"".join(parts)) < _SHORTEST_TOKEN or not is_random(joined.decode()):
        return []
    # The last row may be the first word of whatever follows the token. It belongs to it if the token needs it.
    last = parts[-1].decode()
    is_doubtful = not is_random(last) and (is_wordy(last.strip(".=")) or not last.isalnum() or last.isdigit())
    is_doubtful = is_doubtful and not _is_alone_in_table(text, rows)
    if any(token.start == 0 for token in find_shapes(parts[1])):
        return []
    # Many tokens have no fixed length, so that any word would lengthen one that is whole.
    if any(token.end == len(parts[0]) for token in find_shapes(parts[0])) and not _is_cut_off(text, *rows[:2]):
        return []
    fewer = len(parts) - 1
    for count in (fewer, len(parts)) if is_doubtful else (len(parts), fewer):
        joined = b"".join(parts[:count])
        for token in find_shapes(joined):
            if token.certain and token.start < len(parts[0]) and token.end >= len(joined.rstrip(b".=")):
                return list(_by_rows(token, joined, rows[:count])) if count > 1 else []
    return []


def _is_cut_off(text: bytes, head: Span, below: Span) -> bool:
    """Whether the layout alone shows that the head goes on in the row below."""
    before_head, before_below = _line_before(text, head[0]), _line_before(text, below[0])
    mark = _shared_mark(before_head, before_below)
    if before_below[mark:]:
        # A table: nothing stands before the row, which is in the head's cell or right under it.
        is_aligned = _CELL_BORDER.search(before_below) or (
            len(before_below) == len(before_head) and before_head.strip()
        )
        return bool(is_aligned) and before_below != before_head and not _CELL_BORDER.sub(b"", before_below).strip()
    width, rest = len(before_head) + head[1] - head[0], text[below[0] : below[1]].decode()
    is_as_wide = width in _USUAL_WIDTHS or width == mark + len(rest)
    return is_as_wide and is_random(rest) and rest.islower() == text[head[0] : head[1]].islower()


def _line_before(text: bytes, position: int) -> bytes:
    return text[max(position - _LONGEST_LINE, 0) : position].rpartition(b"\n")[2]


def _is_alone_in_table(text: bytes, rows: list[Span]) -> bool:
    """A line whose other cells are empty only continues the one above."""
    start, end = rows[-1]
    before = _line_before(text, start)
    after = text[end : end + _LONGEST_LINE].partition(b"\n")[0]
    in_table = _CELL_BORDER.search(before + after) or (before and len(rows) > 2)
    return bool(in_table) and not _CELL_BORDER.sub(b"", before + after).strip()


def _by_rows(token: Detection, joined: bytes, rows: list[Span]) -> Iterator[Detection]:
    value, offset = token.value or joined[token.start : token.end].decode(), 0
    for start, end in rows:
        first, last = max(start, start + token.start - offset), min(end, start + token.end - offset)
        yield replace(token, start=first, end=last, value=value, encoding=Encoding.PART)
        offset += end - start
