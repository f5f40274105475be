"""`.env` files, written so that a shell, Node, python-dotenv and Compose read the same value.

They share no escape at all. So a value gets the quotes in which it needs none, or is refused.
"""

import re
from functools import partial

from coatcheck.masking.syntax.escapes import DOUBLE_QUOTED
from coatcheck.masking.syntax.holes import HOLE, Spot
from coatcheck.masking.syntax.layers import COMMENT, Layer, Quoted, Unwritable, unknown
from coatcheck.masking.syntax.reader import TextReader

_TOKEN = re.compile(
    r"^[ \t]*+(?:export[ \t]+)?[\w.-]++[ \t]*+=[ \t]*+"
    rf"(?:(?P<quoted>{DOUBLE_QUOTED}|'(?:[^']|(?<=\\)'(?![ \t]*$))*+')"
    r"""|(?P<bare>(?!["'])(?:\S|[ \t]++(?![#\n]|\Z))++))"""
    r"|(?P<comment>(?<![^ \t\n])#[^\n]*)|(?P<outside>\w+|.)",
    re.DOTALL | re.MULTILINE,
)
# What at least one of the four does not read as it stands, by the quote around it.
_MISREAD = {
    "": re.compile(r"[^\w@%+=:,./!*?\[\]^-]|(?:\A|:)="),
    "'": re.compile(r"['\r\0]|\\\\|\\\Z|\$\{[^}]*\}"),
    '"': re.compile(r"""["$`\r\0]|\\(?:[\\'abcfnrtv0\n]|\Z)"""),
}
_NAMES = {"": "a .env value", "'": "a .env value's single quotes", '"': "a .env value's double quotes"}
_OUTSIDE = unknown("a .env file, outside a value", advice="include the whole line, from NAME= on")
_NO_QUOTES_DO = (
    "shells and .env loaders would read it differently in any quotes; "
    "copy its line from the file that has it, or use a format such as JSON"
)


def read_dotenv(text: str, reader: TextReader) -> None:
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if not HOLE.search(value := token[kind]):
            continue
        if kind in ("comment", "outside"):
            reader.holes.push(value, COMMENT if kind == "comment" else _OUTSIDE)
            continue
        quote = value[0] if kind == "quoted" else ""
        value = value[1:-1] if quote else value
        reader.holes.push_each(value, partial(_in_value, quote))
        reader.value(value.replace('\\"', '"') if quote == '"' else value)


def _in_value(quote: str, spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not _MISREAD[quote].search(text):
            return text
        own = spot.before + spot.after
        for other in "'\"":
            # The model's own text must mean the same in the new quotes, as a `$NAME` does in double ones.
            kept = own.replace("$", "") if not quote and other == '"' else own
            if not _MISREAD[other].search(text) and not re.search(rf"[\\$`{other}]", kept):
                return spot.requoted(text, quote * 2, other * 2)
        raise Unwritable(_NO_QUOTES_DO if spot.is_alone else "give the placeholder a variable of its own")

    return Layer(_NAMES[quote], encode)
