"""Telling from its look what a string is that some program receives."""

import re

from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.values.connections import read_connection_string
from coatcheck.masking.syntax.values.json import is_graphql, is_json
from coatcheck.masking.syntax.values.sql import is_statement
from coatcheck.masking.syntax.values.urls import is_form, read_urls

# As in `docker run -e DSN=…` and `--data=…`.
_NAME = re.compile(r"(?:--?[\w-]+|[A-Za-z_][\w.]*)=")
_XML = re.compile(r"\s*<(?:\?xml |[A-Za-z][\w:.-]*(?:>|\s+[\w:.-]+=[\"']))")


def read_value(text: str, reader: TextReader) -> None:
    if HOLE.fullmatch(text) or _read_whole(text, reader):
        return
    name = _NAME.match(text)
    if not (name and _read_whole(text[name.end() :], reader)):
        read_urls(text, reader.holes)


def read_http_requests(text: str, reader: TextReader) -> None:
    """An editor's `.http` file: each request is a head, an empty line and a body."""
    for request in re.split(r"(?m)^###.*", text):
        for paragraph in request.split("\n\n"):
            is_form_body = "x-www-form-urlencoded" in request and _NAME.match(paragraph)
            reader.read(Syntax.FORM if is_form_body else Syntax.VALUE, paragraph.strip())


def _read_whole(text: str, reader: TextReader) -> bool:
    if is_json(text):
        reader.read(Syntax.JSON, text)
    elif is_graphql(text):
        reader.read(Syntax.GRAPHQL, text)
    elif _XML.match(text) and text.rstrip().endswith(">"):
        reader.read(Syntax.XML, text)
    elif is_statement(text):
        reader.read(Syntax.SQL, text)
    elif is_form(text):
        reader.read(Syntax.FORM, text)
    else:
        return read_connection_string(text, reader.holes)
    return True
