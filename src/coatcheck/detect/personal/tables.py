"""Values whose label is a column's heading: CSV and its relatives, printed tables, SQL's INSERT and COPY."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from coatcheck.detect.personal.rules import Field, Match, starts_word
from coatcheck.model.findings import Detection

Row = list[tuple[int, int]]

_LONGEST_HEADER = 2048
_LONGEST_ROW = 32 * 1024
_DELIMITERS = (b",", b";", b"|", b"\t")
_CELL = {
    delimiter: re.compile(rb'(?:^|%(d)s)((?: *"(?:[^"]|"")*+")?[^%(d)s]*)' % {b"d": re.escape(delimiter)})
    for delimiter in _DELIMITERS
}
_LINE_NUMBER = re.compile(rb" *\d+(?:\t|\xe2\x86\x92|: |\| )")
# Of equal lines of headings only the last can have rows.
_REPEATED_LINE = re.compile(rb"[^\n]{0,200}+\n([^\d\n]{1,200}+\n)\1+(?=\1)")
_RULING = re.compile(rb"[-+=|: \r]*")
_SQL_AFTER_COLUMNS = re.compile(rb"([\w\s,\"`\[\]]{0,%d}+)\)\s{0,80}(VALUES|FROM stdin;\r?\n)" % _LONGEST_HEADER, re.I)
_SQL_ROW_START = re.compile(rb"\s{0,80},?\s{0,80}\(")
_SQL_CELL = re.compile(rb"((?:'(?:[^'\\]|\\.)*+'|\"[^\"]*+\"|\([^()]*+\)|[^'\"(),])*+)([,)])")
_PADDING = re.compile(rb"\s{0,80}(?:N?['\"])?")


class Tables:
    anchor = None

    def __init__(self, fields: Sequence[Field]) -> None:
        self._fields = fields
        labels = "|".join(field.labels for field in fields)
        self.pattern = rf"(?i:{labels})(?:[ _]?\d)?[\"`\]]? *[,;|\t)\r\n]"

    @cached_property
    def _compiled(self) -> list[tuple[Field, re.Pattern[bytes], re.Pattern[bytes]]]:
        return [
            (field, re.compile(rf"(?i)({field.labels})(?:[ _]?\d)?\W*\Z".encode()), re.compile(field.value.encode()))
            for field in self._fields
        ]

    def read(self, text: bytes, match: Match, findings: list[Detection]) -> int:
        if not starts_word(text, match.start()):
            return match.end()
        if repeated := _REPEATED_LINE.match(text, match.end() - 1, match.end() + _LONGEST_ROW):
            return max(repeated.end(), match.end())
        headings, rows, position = _sql_table(text, match.start()) or _delimited_table(text, match.start())
        columns = None
        for row in rows:
            if columns is None:
                columns = list(self._columns(text, headings))
            if not columns or any(text[slice(*row[index])] == text[slice(*headings[index])] for index, *_ in columns):
                break
            for index, label, field, value in columns:
                start, end = row[index]
                padding = _PADDING.match(text, start, end)
                found = value.match(text, padding.end() if padding else start, end)
                if found and (finding := field.finding(label, text, *found.span())):
                    findings.append(finding)
            position = row[-1][1]
        return max(position, match.end())

    def _columns(self, text: bytes, headings: Row) -> Iterator[tuple[int, bytes, Field, re.Pattern[bytes]]]:
        for index, (start, end) in enumerate(headings):
            heading = text[start:end].strip()[-60:]
            for field, labels, value in self._compiled:
                if (label := labels.search(heading)) and starts_word(heading, label.start()):
                    yield index, label[1], field, value


def _sql_table(text: bytes, label: int) -> tuple[Row, Iterable[Row], int] | None:
    """The headings, the rows, and where the headings end."""
    after = _SQL_AFTER_COLUMNS.match(text, label)
    opening = text.rfind(b"(", max(0, label - _LONGEST_HEADER), label)
    if not after or opening < 0:
        return None
    headings = _cells(text, opening + 1, after.end(1), b",")
    if after[2].upper() == b"VALUES":
        return headings, _sql_rows(text, after.end(), len(headings)), after.end()
    return headings, _delimited_rows(text, after.end(), b"\t", len(headings), numbered=False), after.end()


def _sql_rows(text: bytes, position: int, width: int) -> Iterator[Row]:
    while opening := _SQL_ROW_START.match(text, position):
        row, position, limit = [], opening.end(), opening.end() + _LONGEST_ROW
        while cell := _SQL_CELL.match(text, position, limit):
            row.append(cell.span(1))
            position = cell.end()
            if cell[2] == b")":
                break
        if len(row) != width:
            return
        yield row


def _delimited_table(text: bytes, label: int) -> tuple[Row, Iterable[Row], int]:
    earliest = max(0, label - _LONGEST_HEADER)
    start = text.rfind(b"\n", earliest, label) + 1 or earliest
    end = text.find(b"\n", label, label + _LONGEST_HEADER)
    if end < 0:
        # No line of headings is this long, but a list of SQL columns may begin on it.
        opening = text.find(b"(", label, label + _LONGEST_HEADER)
        return [], (), opening if opening >= 0 else label + _LONGEST_HEADER
    number = _LINE_NUMBER.match(text, start, label)
    start = number.end() if number else start
    delimiter = max(_DELIMITERS, key=text[start:end].count)
    headings = _cells(text, start, end, delimiter)
    if any(text.count(b"(", *cell) != text.count(b")", *cell) for cell in headings):
        return [], (), end  # the arguments of a call
    return headings, _delimited_rows(text, end + 1, delimiter, len(headings), numbered=bool(number)), end


def _delimited_rows(text: bytes, start: int, delimiter: bytes, width: int, *, numbered: bool) -> Iterator[Row]:
    """Passes over rulings, and over a few rows of another width, such as those that a quoted line break leaves."""
    misfits = 0
    while start < len(text) and misfits < 3:
        end = text.find(b"\n", start, start + _LONGEST_ROW)
        end = end if end >= 0 else min(len(text), start + _LONGEST_ROW)
        if numbered and (number := _LINE_NUMBER.match(text, start, end)):
            start = number.end()
        row = [] if _RULING.fullmatch(text, start, end) else _cells(text, start, end, delimiter)
        # Under a lone word, only an unbroken run of values is a column.
        if width == 1 and not re.search(rb"\d", text[start:end]) and not text.startswith(b"-", start):
            return
        if len(row) == width:
            misfits = 0
            yield row
        else:
            misfits += 1
        start = end + 1


def _cells(text: bytes, start: int, end: int, delimiter: bytes) -> Row:
    return [(start + cell.start(1), start + cell.end(1)) for cell in _CELL[delimiter].finditer(text[start:end])]
