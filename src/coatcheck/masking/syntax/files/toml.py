"""TOML, or a fragment of it."""

import re
from functools import partial

from coatcheck.masking.syntax.escapes import json_escaped, unescape
from coatcheck.masking.syntax.holes import HOLE, Spot
from coatcheck.masking.syntax.layers import CONTROL, Layer, Quoted, Unwritable, refusing, unknown
from coatcheck.masking.syntax.reader import TextReader

_TOKEN = re.compile(
    r'"""(?P<long_basic>(?:[^"\\]|\\.|"(?!""))*+)"{3,5}'
    r"|'''(?P<long_literal>(?:[^']|'(?!''))*+)'{3,5}"
    r"""|"(?P<basic>(?:[^"\\\n]|\\.)*+)"|'(?P<literal>[^'\n]*+)'|(?P<comment>#[^\n]*)|(?P<outside>\w+|.)""",
    re.DOTALL,
)
_BASIC = Layer("a TOML string", json_escaped)
_COMMENT = refusing("a comment", f"[{CONTROL}]", "leave the value out of the comment")
_OUTSIDE = unknown("TOML, outside a string", "", "put double quotes around it; in an edit, include the whole line")
_BREAKS = {"'": re.compile(f"['{CONTROL}]"), "'''": re.compile(rf"'''|\A['\n]|'\Z|(?!\n)[{CONTROL}]")}


def read_toml(text: str, reader: TextReader) -> None:
    holes = reader.holes
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup or ""
        if not HOLE.search(body := token[kind]):
            continue
        if kind.endswith("basic"):
            reader.value(unescape(holes.push(body, _BASIC), holes))
        elif kind.endswith("literal"):
            holes.push_each(body, partial(_in_literal, "'" if kind == "literal" else "'''"))
            reader.value(body)
        else:
            holes.push(body, _COMMENT if kind == "comment" else _OUTSIDE)


def _in_literal(quote: str, spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not _BREAKS[quote].search(text):
            return text
        if spot.before.startswith("\n"):
            raise Unwritable("use double quotes")
        return spot.requoted(text, (quote, quote), '""', json_escaped)

    return Layer(f"TOML's {quote} quotes", encode)
