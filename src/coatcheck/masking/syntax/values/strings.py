"""Telling from its look what a string is that some program receives."""

import re

from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.values.connections import read_connection_string
from coatcheck.masking.syntax.values.json import is_json
from coatcheck.masking.syntax.values.sql import is_statement
from coatcheck.masking.syntax.values.urls import is_form, read_urls

# As in `docker run -e DSN=…` and `--data=…`.
_NAME = re.compile(r"(?:--?[\w-]+|[A-Za-z_][\w.]*)=")


def read_value(text: str, reader: TextReader) -> None:
    if HOLE.fullmatch(text) or _read_whole(text, reader):
        return
    name = _NAME.match(text)
    if not (name and _read_whole(text[name.end() :], reader)):
        read_urls(text, reader.holes)


def _read_whole(text: str, reader: TextReader) -> bool:
    if is_json(text):
        reader.read(Syntax.JSON, text)
    elif is_statement(text):
        reader.read(Syntax.SQL, text)
    elif is_form(text):
        reader.read(Syntax.FORM, text)
    else:
        return read_connection_string(text, reader.holes)
    return True
