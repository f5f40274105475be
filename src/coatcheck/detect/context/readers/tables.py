"""Tables, whether drawn with bars, lined up with spaces or saved as CSV. The name heads a column or a row."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.lines import Line, line_start, lines_above, lines_from
from coatcheck.detect.context.literals import Value, span_value
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.matching import Span
from coatcheck.detect.names import Grade, grade_name
from coatcheck.model.text import to_text

BAR = rb"(?:\||\xe2\x94[\x82\x83\x86\x8a]|\xe2\x95\x91)"
CELL_END = rb"""(?i: value| \(\w{1,20}\))?(?:["`]|:?\*\*)?(?: {0,200}+(?:%b|[,;\t]|\r?\n)|  )""" % BAR

_BARS, _SPACES, _TABS = re.compile(BAR), re.compile(rb"  +"), re.compile(rb"\t+")
_DELIMITERS = (_BARS, re.compile(rb"\t"), re.compile(rb'(?:"[^"]*")?(,)'), re.compile(rb'(?:"[^"]*")?(;)'), _SPACES)
_RULE = re.compile(rb"(?:[-+|:= ]|\xe2[\x94\x95].)+")
_HEADING = re.compile(rb"""[ "*`]*(?:[A-Za-z#_\x80-\xff][\w ./()\x80-\xff-]{0,40})?["*`]* *""")
_LOGIN_HEADING = re.compile(rb"(?i)user|login|mail|account|benutzer|usuario|utilisateur")
_VALUE_HEADING = re.compile(rb"""(?i)[ "*`]*(?:\w+[ _])?(?:value|val|data|computed|raw)["*`]* *""")
_DIGEST_WORDS = (b"digest", b"checksum", b"sha256", b"fingerprint", b"revision", b"commit")
_DIGEST_HEADING = re.compile(rb"""(?i)[ "*`]*(?:%b)["*`]* *""" % b"|".join(_DIGEST_WORDS))
# The Windows registry and AWS's parameters print a type between a name and its value.
_TYPE_CELL = re.compile(rb" *(?:REG_\w+|SecureString) *")
_ROW_NAME = re.compile(rb""" *(?:\*\*|["`])?(?:\w+ ){0,3}[\w/:.-]*""")
# An argument or a statement, as opposed to a cell of CSV.
_IN_CODE = re.compile(rb"""["`]?[,;](?: |\r?\n +)""")
# A table inside a JSON string is read once that is unescaped.
_LINES_IN_JSON = re.compile(rb'": ?"[^"\\]*+(?:\\[^n][^"\\]*+)*+\\n')
_CONTINUATION = re.compile(r"[!-~]{4,}")
_HEX = re.compile(r"[0-9a-f]{7,64}")
_LONGEST_LINE = 4096
_MOST_ROWS_UP = 60


def read_table(text: bytes, mention: Mention, _link: re.Match[bytes]) -> list[Candidate]:
    if _IN_CODE.match(text, mention.end):
        return []
    start = text.rfind(b"\n", max(0, mention.start - _LONGEST_LINE), mention.start) + 1
    end = text.find(b"\n", mention.end, mention.end + _LONGEST_LINE)
    if mention.start - start >= _LONGEST_LINE or (end < 0 and len(text) - mention.end > _LONGEST_LINE):
        return []
    line = next(lines_from(text, start))
    delimiter = next((each for each in _DELIMITERS if each.search(line.content)), _BARS)
    cells = _cells(line, delimiter)
    column = next((at for at, (first, last) in enumerate(cells) if first <= mention.start < last), None)
    is_code = delimiter in _DELIMITERS[2:4] and (line.indent or re.search(rb"[,;] ", line.content))
    if column is None or is_code or _LINES_IN_JSON.search(line.content):
        return []
    # A heading is never empty, so tabs in a row only line the headings up.
    in_column = _read_if_header(text, mention, line, _TABS if _is_padded(line, delimiter) else delimiter)
    if len(cells) > 1 and _ROW_NAME.fullmatch(text, cells[column][0], mention.start):
        return in_column + list(_read_row(text, mention, line, delimiter, column))
    return in_column


def is_digest(text: bytes, value: Value) -> bool:
    """Whether this is a hash in a column that spaces or tabs line up under a heading such as DIGEST."""
    start = line_start(text, value.start) if _HEX.fullmatch(value.text) else None
    if start is None:
        return False
    row = next(lines_from(text, start))
    delimiter = _TABS if b"\t" in row.content else _SPACES
    cells = _cells(row, delimiter)
    column = _digest_column(text, row, delimiter, len(cells))
    return column is not None and cells[column][0] == value.start


def lists_logins(mention: Mention, header: bytes) -> bool:
    """Whether passwords stand beside users' names, so that a plain word among them is one too."""
    return mention.grade is Grade.PASSWORD and _LOGIN_HEADING.search(header) is not None


def _is_padded(line: Line, delimiter: re.Pattern[bytes]) -> bool:
    return delimiter is _DELIMITERS[1] and b"\t\t" in line.content


def _read_if_header(text: bytes, mention: Mention, line: Line, delimiter: re.Pattern[bytes]) -> list[Candidate]:
    cells = _cells(line, delimiter)
    if not _is_header(text, line, cells, delimiter):
        return []
    column = next(at for at, (_, last) in enumerate(cells) if mention.start < last)
    return list(_read_column(text, mention, line, delimiter, column))


def _cells(line: Line, delimiter: re.Pattern[bytes]) -> list[Span]:
    cells, start = [], 0
    for mark in delimiter.finditer(line.content):
        cells.append((line.start + start, line.start + mark.start(mark.lastindex or 0)))
        start = mark.end()
    return [*cells, (line.start + start, line.start + len(line.content))]


def _columns_of(line: Line, cell: Span) -> Span:
    return cell[0] - line.start + line.indent, cell[1] - line.start + line.indent


def _lines_below(text: bytes, line: Line) -> Iterator[Line]:
    """Under a line with no margin, a row's `1|` is its first cell and no line number."""
    start = line.start - line.indent
    has_margin = start > 0 and text[start - 1] != ord("\n")
    return lines_from(text, text.find(b"\n", line.start) + 1 or len(text), has_margin=has_margin)


def _is_header(text: bytes, line: Line, cells: list[Span], delimiter: re.Pattern[bytes]) -> bool:
    if not all(_HEADING.fullmatch(text, *cell) for cell in cells):
        return False
    if len(cells) == 1:
        below = next(_lines_below(text, line), None)
        return below is not None and len(below.content) > 3 and _RULE.fullmatch(below.content) is not None
    if delimiter is not _BARS and any(start == end for start, end in cells[1:]):
        return False
    # A row that follows another row is no header, which also keeps a table from being read once for each row.
    above = next(lines_above(text, line.start), None)
    return above is None or bool(_RULE.fullmatch(above.content)) or len(_cells(above, delimiter)) < len(cells)


def _read_column(
    text: bytes, mention: Mention, header: Line, delimiter: re.Pattern[bytes], column: int
) -> Iterator[Candidate]:
    headings = _cells(header, delimiter)
    if mention.grade is Grade.FAINT and any(_VALUE_HEADING.fullmatch(text, *cell) for cell in headings):
        return
    may_be_words = lists_logins(mention, header.content)
    left, right = _columns_of(header, headings[column])
    rules = 0
    for line in _lines_below(text, header):
        # Two rulings in a row end one table and begin the next.
        rules = rules + 1 if _RULE.fullmatch(line.content) else 0
        if rules == 1:
            continue
        cells = _cells(line, delimiter)
        if len(cells) == len(headings) and line.content and not rules:
            cell: Span | None = cells[column]
        elif delimiter is _SPACES and len(cells) > 1 and not rules:
            # A cell is empty, has two spaces in it, or has no heading.
            under = (each for each in cells if _columns_of(line, each)[0] < right and left < _columns_of(line, each)[1])
            cell = max(under, key=lambda each: each[1] - each[0], default=None)
        else:
            return
        if cell:
            yield from mention.holds(_value_in(text, cell), "table", may_be_words=may_be_words, place=Place.CELL)
            # Another header reads the rows below it, which must not be read once for each header above.
            if _is_header(text, line, cells, delimiter) and grade_name(to_text(text[slice(*cell)])):
                return


def _read_row(text: bytes, mention: Mention, row: Line, delimiter: re.Pattern[bytes], own: int) -> Iterator[Candidate]:
    cells = _cells(row, delimiter)
    column = _column_headed(_VALUE_HEADING, text, row, delimiter, len(cells))
    if column is not None and column != own:
        value = _value_in(text, cells[column])
        may_be_words = delimiter is _BARS or mention.grade is Grade.PASSWORD
        yield from mention.holds(value, "table", may_be_words=may_be_words, place=Place.CELL)
        for piece in _continuations(text, row, column, len(cells)) if value and delimiter is _BARS else ():
            yield from mention.holds(piece, "table", may_be_words=False, place=Place.CELL)
    elif delimiter in (_BARS, _SPACES, _DELIMITERS[1]):
        digests = _digest_column(text, row, delimiter, len(cells))
        for at, cell in enumerate(cells[own + 1 : own + 8], own + 1):
            is_typed = at == own + 2 and _TYPE_CELL.fullmatch(text, *cells[at - 1]) is not None
            place = Place.CELL if is_typed or (at == own + 1 and delimiter is _BARS) else Place.NEARBY
            if at != digests:
                yield from mention.holds(_value_in(text, cell), "table", may_be_words=is_typed, place=place)


def _digest_column(text: bytes, row: Line, delimiter: re.Pattern[bytes], width: int) -> int | None:
    # Few tables have one, and a search for the word is far quicker than reading the rows above.
    above = text[max(0, row.start - _LONGEST_LINE) : row.start].lower()
    has_word = any(word in above for word in _DIGEST_WORDS)
    return _column_headed(_DIGEST_HEADING, text, row, delimiter, width) if has_word else None


def _column_headed(
    heading: re.Pattern[bytes], text: bytes, row: Line, delimiter: re.Pattern[bytes], width: int
) -> int | None:
    """Which of the row's cells stands under such a heading."""
    # A first cell such as `1|` was taken for a line's number.
    is_numbered = delimiter is _BARS and text.endswith(b"|", 0, row.start - row.indent)
    for line in takewhile(lambda line: line.content, islice(lines_above(text, row.start), _MOST_ROWS_UP)):
        if _RULE.fullmatch(line.content):
            continue
        cells = _cells(line, delimiter)
        cells = cells[1:] if is_numbered and len(cells) == width + 1 else cells
        if len(cells) != width:
            return None
        for at, cell in enumerate(cells):
            if heading.fullmatch(text, *cell):
                return at
    return None


def _continuations(text: bytes, row: Line, column: int, width: int) -> Iterator[Value]:
    """The rest of a value that is wrapped inside its cell, in rows that hold nothing else."""
    for line in _lines_below(text, row):
        cells = _cells(line, _BARS)
        filled = [at for at, cell in enumerate(cells) if text[slice(*cell)].strip()]
        value = _value_in(text, cells[column]) if len(cells) == width and filled == [column] else None
        if not value or not _CONTINUATION.fullmatch(value.text):
            return
        yield value


def _value_in(text: bytes, cell: Span) -> Value | None:
    start, written = cell[0], text[slice(*cell)]
    start, written = start + len(written) - len(written.lstrip()), written.strip()
    for mark in (b"**", b"`", b'"', b"'"):
        if len(written) > 2 * len(mark) and written.startswith(mark) and written.endswith(mark):
            start, written = start + len(mark), written[len(mark) : -len(mark)]
    is_code = re.match(rb'[A-Za-z_.]{3,}\(|\(.*\)$|"\w+":', written)
    return None if not written or b" " in written or is_code else span_value(text, start, start + len(written))
