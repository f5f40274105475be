"""Secrets in XML, in pairs of a name and a value, in serialized forms and in tables."""

import html
import re
from collections.abc import Iterator

from coatcheck.detect.context.bare import read_word
from coatcheck.detect.context.code import CLOSE
from coatcheck.detect.context.judge import Candidate
from coatcheck.detect.context.lines import line_start, lines_from
from coatcheck.detect.context.literals import (
    Value,
    argument_starts,
    opens_literal,
    read_literal,
    skip_space,
    span_value,
)
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.names import Grade

# Spaces, commas, a line's end and the margin that a tool puts before the next line.
_GAP = rb"(?:[\s,{\d|:+-]|\\[nrt]|\xe2\x86\x92){1,90}+"
_OTHER_FIELD = (
    rb"""\\?["']?(?i:type|description|sensitive|id|class|name|nullable)\\?["']? *[:=] *(?:"[^"\n]{0,200}"|\w{1,20})"""
)

ELEMENT = (
    rb"""(?P<quote>\\?["'])?(?:(?: [\w:]{1,30}="[^"<>\n]{0,200}"){0,4}>"""
    rb"""|:?</[\w-]{1,12}>(?:%b)?<(?P<sibling>string|value|param-value|td|dd)>)"""
    rb"""\s{0,80}(?:<value>)?(?:<!\[CDATA\[(?P<data>[^\n]{1,256}?)\]\]>|(?P<content>[^<\r\n]{1,4096}+))\s{0,80}</"""
    % _GAP
)
PAIR = CLOSE + (
    rb"""%b(?:%b%b){0,4}\\?["']?(?:(?:Parameter|[a-z]{1,12}:)?[vV]alue|[dD]efault(?:Value)?|content)"""
    rb"""\\?["']? {0,20}[:=] {0,4}""" % (_GAP, _OTHER_FIELD, _GAP)
)
# Inside a URL, in PHP's `serialize` and `var_dump`, and in a multipart form.
SERIALIZED = (
    rb"""(?:%22)?%3[AD](?:%20|\+)?(?:%22)?(?P<encoded>(?:[\w.~!*@$-]|%(?!2[26C]|7D|3B)[0-9A-F]{2}){1,256}+)"""
    rb"""|"(?:;s:\d{1,4}:|\]=>\s{1,40}string\(\d{1,4}\) )(?=")"""
    rb"""|"(?:\r?\n){2}(?P<part>[^\r\n]{1,256}+)(?=\r?\n(?:--|\Z))"""
)
CELL = rb"""(?:["`]|:?\*\*)? {0,60}(?P<delimiter>[|,;\t)]|\r?\n)"""

_VALUE_FIRST = re.compile(rb"""\bvalue"?[=:] ?(?="[^"]*",? "?(?:key|name)"?[=:] ?"$)""")
_ROW_OPENING = re.compile(rb"\| *(?:\*\*|`)?(?:\w+ ){0,3}$")
_RULE = re.compile(rb"[-+|:= ]+")
_HEADING = re.compile(rb"""[ "*`]*(?:[A-Za-z#][\w ./()-]{0,40})?["*`]*""")
_LOGIN_HEADING = re.compile(rb"(?i)user|login|mail|account")
_INSERT = re.compile(rb"""(?i)insert into [\w."`\[\]]+\s*\((?P<columns>[\w\s,"`]*)$""")
_VALUES = re.compile(rb"""(?i)[\w\s,"`]{0,400}\)\s{0,40}values\s{0,40}\(""")
_NEXT_ROW = re.compile(rb"""(?:'[^'\n]*+'|\([^()]{0,80}\)|[^()']){0,400}+\)\s{0,9},\s{0,80}\(""")
_HASHED = re.compile(rb"\w{1,20}\(")


def read_element(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """`<password>...</password>`, `<entry key="password">...`, and a plist's `<key>` and `<string>`."""
    tag = mention.before.rpartition(b"<")[2]
    if link["quote"]:
        if not re.search(rb"""(?i)\b(?:name|key)=\\?["']$""", tag) or tag.startswith((b"label", b"a ", b"button")):
            return []
    elif not link["sibling"] and (b"<" not in mention.before or not re.fullmatch(rb"(?:\w+:)?", tag)):
        return []
    start, end = link.span("data" if link["data"] else "content")
    value = span_value(text, start, start + len(text[start:end].rstrip()))
    if link["content"] and ";" in value.text:
        value = value._replace(text=html.unescape(value.text))
    return mention.holds(value, "element", may_be_words=link["sibling"] not in (b"td", b"dd"))


def read_pair(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """`name: DB_PASSWORD` then `value: ...`, in any format, and a Terraform variable's default."""
    if opens_literal(text, link.end()):
        return mention.holds(read_literal(text, link.end()), "pair")
    if re.search(rb"(?i)(?:name|key)(?:: +|=)$", mention.before):
        return mention.holds(read_word(text, link.end()), "pair")
    if link[0].startswith((b":\n", b":\r")):
        return mention.holds(read_word(text, link.end()), "pair", may_be_words=False)
    return []


def read_reversed_pair(text: bytes, mention: Mention) -> list[Candidate]:
    pair = _VALUE_FIRST.search(mention.before) if b"value" in mention.before else None
    return mention.holds(read_literal(text, mention.start - len(mention.before) + pair.end()), "pair") if pair else []


def read_serialized(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    value = span_value(text, *link.span(link.lastgroup)) if link.lastgroup else read_literal(text, link.end())
    return mention.holds(value, "serialized")


def read_cell(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    """The name is a table's cell: it heads a column or a row, or is a column of an SQL INSERT."""
    delimiter = link["delimiter"]
    if delimiter in b",)" and b"(" in mention.before:
        return list(_read_inserted(text, mention))
    if mention.grade > Grade.FAINT and (column := list(_read_column(text, mention))):
        return column
    if delimiter == b"|" and _ROW_OPENING.search(mention.before):
        end = text.find(b"|", link.end(), link.end() + 400)
        if end > 0 and b"\n" not in text[link.end() : end]:
            return mention.holds(_cell_value(text, link.end(), end), "table", may_be_words=False)
    return []


def _read_column(text: bytes, mention: Mention) -> Iterator[Candidate]:
    start = line_start(text, mention.start)
    if start is None:
        return
    lines = lines_from(text, start)
    header = next(lines)
    delimiter = next((mark for mark in (b"|", b"\t", b",", b";") if mark in header.content), None)
    if not delimiter or (delimiter in b",;" and (header.indent or delimiter + b" " in header.content)):
        return
    headings = header.content.split(delimiter)
    if not all(map(_HEADING.fullmatch, headings)) or (delimiter != b"|" and not all(headings[1:])):
        return
    # A row that follows another row is no header, which also keeps a table from being read once for each row.
    above = text[max(0, start - 2000) : max(0, start - 1)].rpartition(b"\n")[2]
    if above.count(delimiter) >= len(headings) - 1 and not (delimiter == b"\t" and len(headings) == 1):
        return
    column = text.count(delimiter, header.start, mention.start)
    lists_logins = mention.grade is Grade.PASSWORD and _LOGIN_HEADING.search(header.content) is not None
    for line in lines:
        cells = line.content.split(delimiter)
        if _RULE.fullmatch(line.content):
            continue
        if not column < len(cells) == len(headings):
            return
        cell_start = line.start + sum(map(len, cells[:column])) + column
        value = _cell_value(text, cell_start, cell_start + len(cells[column]))
        yield from mention.holds(value, "table", may_be_words=lists_logins)


def _cell_value(text: bytes, start: int, end: int) -> Value | None:
    cell = text[start:end]
    start, cell = start + len(cell) - len(cell.lstrip()), cell.strip()
    for mark in (b"**", b"`", b'"'):
        if len(cell) > 2 * len(mark) and cell.startswith(mark) and cell.endswith(mark):
            start, cell = start + len(mark), cell[len(mark) : -len(mark)]
    return None if b" " in cell or b"(" in cell else span_value(text, start, start + len(cell))


def _read_inserted(text: bytes, mention: Mention) -> Iterator[Candidate]:
    insert = _INSERT.search(mention.before)
    row = _VALUES.match(text, mention.end) if insert else None
    while insert and row:
        starts, column = argument_starts(text, row.end()), insert["columns"].count(b",")
        if column < len(starts):
            hashed = _HASHED.match(text, starts[column])
            start = skip_space(text, hashed.end()) if hashed else starts[column]
            yield from mention.holds(read_literal(text, start), "sql")
        row = _NEXT_ROW.match(text, row.end())
