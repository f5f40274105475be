"""Files of records with fields: `.pgpass`, `.netrc` and CSV."""

import re

from coatcheck.masking.syntax.holes import Spot
from coatcheck.masking.syntax.layers import COMMENT, Layer, Quoted, Unwritable, backslashed, escaped, escaping
from coatcheck.masking.syntax.reader import TextReader

_PGPASS = escaping("a .pgpass file", backslashed("\\:"), r"[\r\n\0]")
_NETRC_ESCAPES = backslashed('\\"')
_NETRC_WORD = re.compile(r'"((?:[^"\\]|\\.)*+)"|(\S+)')
_NETRC_QUOTED = escaping("a .netrc file's quotes", _NETRC_ESCAPES, r"[\r\n\0]")
_CSV_FIELD = re.compile(r'"((?:[^"]|"")*+)"|([^,\n]+)')
_CSV_QUOTED = escaping("a quoted CSV field", {'"': '""'})


def read_pgpass(text: str, reader: TextReader) -> None:
    for line in text.split("\n"):
        reader.holes.push(line, COMMENT if line.startswith("#") else _PGPASS)


def read_netrc(text: str, reader: TextReader) -> None:
    for quoted, bare in _NETRC_WORD.findall(text):
        reader.holes.push(quoted, _NETRC_QUOTED)
        reader.holes.push_each(bare, _in_netrc_word)


def read_csv(text: str, reader: TextReader) -> None:
    for quoted, bare in _CSV_FIELD.findall(text):
        reader.holes.push(quoted, _CSV_QUOTED)
        reader.holes.push_each(bare, _in_csv_field)


def _in_netrc_word(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if re.search(r"[\r\n\0]", text):
            raise Unwritable
        if not re.search(r'[\s"\\]|\A#', text):
            return text
        return spot.requoted(text, "", '""', lambda piece: escaped(piece, _NETRC_ESCAPES))

    return Layer("a .netrc file", encode)


def _in_csv_field(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not re.search(r'[,"\r\n]', text):
            return text
        return spot.requoted(text, "", '""', lambda piece: piece.replace('"', '""'))

    return Layer("a CSV field", encode)
