"""Secrets in XML, in pairs of a name and a value, in serialized forms and in the rows of SQL and HTML."""

import html
import re
from collections.abc import Iterator
from itertools import islice

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.lines import SPACE, lines_from
from coatcheck.detect.context.literals import (
    argument_starts,
    opens_literal,
    read_literal,
    skip_space,
    span_value,
)
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.bare import read_word
from coatcheck.detect.context.readers.code import CLOSE
from coatcheck.detect.context.readers.tables import lists_logins

# Spaces, commas, a line's end and the margin that a tool puts before the next line, but not a list's next item.
_GAP = rb"(?:\n[\w./@-]{1,120}+:\d{1,7}:|[\s,{\d|:+]|-(?! \S)|\\[nrt]|\xe2\x86\x92){1,90}+"
_OTHER_FIELD = (
    rb"""\\?["']?(?i:type|description|sensitive|id|class|name|nullable)\\?["']? *[:=] *(?:"[^"\n]{0,200}"|\w{1,20})"""
)

ELEMENT = (
    rb"""(?P<quote>\\?["'])?(?:(?: [\w:]{1,30}="[^"<>\n]{0,200}"){0,4}>"""
    rb"""|:?</[\w-]{1,12}>(?:%b)?<(?P<sibling>string|value|param-value|td|dd|code|pre|span|div)"""
    rb"""(?: [^<>\n]{1,200}+)?>)(?:\s{0,80}+<(?:value|code|pre|span|strong|b)(?: [^<>\n]{1,200}+)?>){0,2}"""
    rb"""\s{0,80}(?:<!\[CDATA\[(?P<data>[^\n]{1,256}?)\]\]>|(?P<content>[^<\r\n]{1,4096}+))\s{0,80}</""" % _GAP
)
PAIR = CLOSE + (
    rb"""%b(?:%b%b){0,4}\\?["']?(?:(?:Parameter|[a-z]{1,12}:)?[vV]alue|[dD]efault(?:Value)?|content)"""
    rb"""\\?["']? {0,20}[:=] {0,4}+(?![|>])""" % (_GAP, _OTHER_FIELD, _GAP)
)
# Inside a URL, in PHP's `serialize` and `var_dump`, and in a multipart form.
SERIALIZED = (
    rb"""(?:%22)?%3[AD](?:%20|\+)?(?:%22)?(?P<encoded>(?:[\w.~!*@$-]|%(?!2[26C]|7D|3B)[0-9A-F]{2}){1,256}+)"""
    rb"""|"(?:;s:\d{1,4}:|\]=>\s{1,40}string\(\d{1,4}\) )(?=")"""
    rb"""|"(?:\r?\n){2}(?P<part>[^\r\n]{1,256}+)(?=\r?\n(?:--|\Z))"""
)
# redis-cli numbers a hash's names and values in turn.
NEXT_REPLY = rb'"\r?\n {0,8}\d{0,5}[02468]\) (?="(?!\d+")[^":\n]{1,4096}+")'
HTML_HEADING = rb"</th>"
INSERTED = rb"""["`\]]? {0,60}[,)]"""

_INSERT = re.compile(rb"""(?i)insert into [\w."`\[\]]+\s*\((?P<columns>[\w\s,"`]*)$""")
_VALUES = re.compile(rb"""(?i)[\w\s,"`]{0,400}\)%b{0,40}+values%b{0,40}+\(""" % (SPACE, SPACE))
_NEXT_ROW = re.compile(rb"""(?:'[^'\n]*+'|\([^()]{0,80}\)|[^()']){0,400}+\)\s{0,9},%b{0,80}+\(""" % SPACE)
_COPY = re.compile(rb"""COPY [\w."]+ \(([\w\s,"]*)$""")
_FROM_STDIN = re.compile(rb"""[\w ,"]{0,2000}\) FROM stdin;\r?\n""")
_HTML_HEADING = re.compile(rb"<th\b")
_HTML_ROW = re.compile(rb"<tr\b(?:[^<]++|<(?!/?tr\b))*+</tr>")
_HTML_CELL = re.compile(rb"<td\b[^>]{0,200}>(?:\s|<(?!/td)[^>]{0,200}>){0,200}+([^<\s]*)")
_LONGEST_ROW = 4096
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
    if link["sibling"] in (b"code", b"pre", b"span", b"div"):
        return mention.holds(value, "element", may_be_words=False, place=Place.NEARBY)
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


def read_serialized(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    value = span_value(text, *link.span(link.lastgroup)) if link.lastgroup else read_literal(text, link.end())
    return mention.holds(value, "serialized")


def read_next_reply(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    value = read_literal(text, link.end()) if mention.before.endswith(b') "') else None
    return mention.holds(value, "pair", may_be_words=False)


def read_inserted(text: bytes, mention: Mention, _link: re.Match[bytes]) -> list[Candidate]:
    """The name is a column of an INSERT or a COPY."""
    return [*_inserted(text, mention), *_copied(text, mention)] if b"(" in mention.before else []


def read_html_column(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    row = text.rfind(b"<tr", max(0, mention.start - _LONGEST_ROW), mention.start)
    if row < 0:
        return []
    column, found, position = len(_HTML_HEADING.findall(text, row, mention.start)) - 1, [], link.end()
    may_be_words = lists_logins(mention, text[row : link.end()])
    while (below := _HTML_ROW.search(text, position, position + _LONGEST_ROW)) and b"<th" not in below[0]:
        position = below.end()
        for cell in islice(_HTML_CELL.finditer(text, *below.span()), column, column + 1) if column >= 0 else ():
            value = span_value(text, *cell.span(1))
            found += mention.holds(value, "table", may_be_words=may_be_words, place=Place.CELL)
    return found


def _copied(text: bytes, mention: Mention) -> Iterator[Candidate]:
    """The rows of PostgreSQL's `COPY ... FROM stdin`, as `pg_dump` writes them."""
    copy = _COPY.search(mention.before)
    rest = _FROM_STDIN.match(text, mention.end) if copy else None
    if not copy or not rest:
        return
    column = copy[1].count(b",")
    for row in lines_from(text, rest.end(), has_margin=copy.start() > 0):
        cells = row.content.split(b"\t")
        if len(cells) < 2:
            return
        if column < len(cells) and cells[column] != b"\\N":
            start = row.start + sum(map(len, cells[:column])) + column
            yield from mention.holds(span_value(text, start, start + len(cells[column])), "sql")


def _inserted(text: bytes, mention: Mention) -> Iterator[Candidate]:
    insert = _INSERT.search(mention.before)
    row = _VALUES.match(text, mention.end) if insert else None
    while insert and row:
        starts, column = argument_starts(text, row.end()), insert["columns"].count(b",")
        if column < len(starts):
            hashed = _HASHED.match(text, starts[column])
            start = skip_space(text, hashed.end()) if hashed else starts[column]
            yield from mention.holds(read_literal(text, start), "sql")
        row = _NEXT_ROW.match(text, row.end())
