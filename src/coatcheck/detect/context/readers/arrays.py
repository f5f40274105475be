"""Tables written as arrays, as databases' APIs return them: `"columns": ["user", "password"], "rows": [[...]]`."""

import re

from coatcheck.detect.context.candidates import Candidate, Place
from coatcheck.detect.context.literals import argument_starts, read_literal
from coatcheck.detect.context.mention import Mention
from coatcheck.detect.context.readers.tables import lists_logins

# The rest of the header, and any short fields between it and the first row.
TO_FIRST_ROW = (
    rb"""["'][\w\s,"':{}]{0,600}+\](?:,\s{0,80}(?P<same_array>)"""
    rb"""|(?:[\w\s,"':=]{1,200}+\[[\w\s,"']{0,2000}+\]){0,2}[\w\s,"':=]{1,200}+\[\s{0,80})(?=\[)"""
)

_ROW = re.compile(rb"""\[(?:"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|[^\[\]"']++)*+\],?\s*""")
_OPENS_TABLE = re.compile(rb"\[\s*\Z")
_NAMES_COLUMNS = re.compile(rb"(?i)(?:col(?:umn)?s|fields|head(?:er|ing)?s?|names|keys|meta|schema)\W{1,6}\Z")
_LONGEST_HEADER = 600
_LONGEST_ROW = 4096


def read_array_column(text: bytes, mention: Mention, link: re.Match[bytes]) -> list[Candidate]:
    header = text.rfind(b"[", max(0, mention.start - _LONGEST_HEADER), mention.start)
    if header < 0 or not _introduces_header(text[max(0, header - 80) : header], link):
        return []
    headings = argument_starts(text, header + 1)
    column = sum(start <= mention.start for start in headings) - 1
    # In a list of pairs, the first is a name and its value like all the others.
    if link["same_array"] is not None and not column:
        return []
    found, position = [], link.end()
    may_be_words = lists_logins(mention, text[header : link.end()])
    while row := _ROW.match(text, position, position + _LONGEST_ROW):
        cells, position = argument_starts(text, position + 1), row.end()
        if column < len(cells) <= len(headings):
            value = read_literal(text, cells[column])
            found += mention.holds(value, "table", may_be_words=may_be_words, place=Place.CELL)
    return found


def _introduces_header(before: bytes, link: re.Match[bytes]) -> bool:
    return (_NAMES_COLUMNS if link["same_array"] is None else _OPENS_TABLE).search(before) is not None
