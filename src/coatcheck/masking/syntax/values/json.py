"""JSON, with or without comments, as a file or inside a string, and GraphQL."""

import json
import re
from collections.abc import Iterator

from coatcheck.masking.syntax.escapes import json_escaped, unescape
from coatcheck.masking.syntax.holes import HOLE, Holes, is_plain
from coatcheck.masking.syntax.layers import COMMENT, Layer, Unwritable, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

JSON_STRING = Layer("a JSON string", json_escaped)

_TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\\n]|\\.)*+)"?'
    r'|(?P<comment>(?<![^\s,])(?://[^\n]*|/\*.*?(?:\*/|\Z)))|(?P<outside>[^"/]+|/)',
    re.DOTALL,
)
_BEGINNING = re.compile(r'\s*(?:\[\s*)*+(?:\{\s*"[^"\n]*"\s*:|(?<=[\[\s])"[^"\n]*"\s*[,\]])')
_GRAPHQL = re.compile(r"\s*(?:(?:query|mutation|subscription)\b[^{}]*)?\{\s*\w+\s*[({][^\"]*\"")
_CELL_SOURCE = re.compile(r'"source"\s*:\s*(?:\[(?:[^"\]]|"(?:[^"\\]|\\.)*+")*+|"(?:[^"\\]|\\.)*+")')
_SCRIPTS = re.compile(r'"scripts"\s*:\s*\{(?:[^"}]|"(?:[^"\\]|\\.)*+")*+')


def _whole_value(text: str) -> str:
    try:
        if not is_plain(text):
            json.loads(text)
    except (ValueError, RecursionError):
        raise Unwritable("put double quotes around the placeholder; in an edit, include the whole line") from None
    return text


_OUTSIDE = Layer("JSON, outside a string", _whole_value)


def is_json(text: str) -> bool:
    return bool(_BEGINNING.match(text)) and text.rstrip().endswith(("}", "]"))


def read_json(text: str, reader: TextReader) -> None:
    for _, string in json_strings(text, reader.holes):
        reader.value(string)


def read_package_json(text: str, reader: TextReader) -> None:
    scripts = range(*match.span()) if (match := _SCRIPTS.search(text)) else range(0)
    for position, string in json_strings(text, reader.holes):
        reader.read(Syntax.SHELL if position in scripts else Syntax.VALUE, string)


def read_editor_tasks(text: str, reader: TextReader) -> None:
    """In VS Code's `tasks.json`, a task's `command` goes to a shell."""
    for position, string in json_strings(text, reader.holes):
        is_command = re.search(r'"command"\s*:\s*\Z', text[max(0, position - 40) : position])
        reader.read(Syntax.SHELL if is_command else Syntax.VALUE, string)


def read_notebook(text: str, reader: TextReader) -> None:
    sources = [range(*match.span()) for match in _CELL_SOURCE.finditer(text)]
    for position, string in json_strings(text, reader.holes):
        if not any(position in source for source in sources):
            reader.value(string)
        elif string.lstrip().startswith(("!", "%")):
            reader.read(Syntax.SHELL, string.lstrip()[1:])
        else:
            reader.read(Syntax.PYTHON, string.lstrip())


def is_graphql(text: str) -> bool:
    return bool(_GRAPHQL.match(text))


def read_graphql(text: str, reader: TextReader) -> None:
    """Its strings are those of JSON."""
    if '"""' in text:
        reader.holes.push(text, unknown("GraphQL with block strings", advice="pass the placeholder as a variable"))
    else:
        read_json(text, reader)


def json_strings(text: str, holes: Holes) -> Iterator[tuple[int, str]]:
    """Push JSON's own layers, and yield the position and the text of each string that holds a hole."""
    for token in _TOKEN.finditer(text):
        if not HOLE.search(token[0]):
            continue
        if token["string"] is None:
            holes.push(token[0], COMMENT if token["comment"] else _OUTSIDE)
        else:
            yield token.start(), unescape(holes.push(token["string"], JSON_STRING), holes)
