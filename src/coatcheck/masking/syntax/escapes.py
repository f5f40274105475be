"""The backslash escapes that most languages share with C and JSON."""

import json
import re

from coatcheck.masking.syntax.holes import UNKNOWN, Holes, without_markers
from coatcheck.masking.syntax.layers import AFTER_BACKSLASH

DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"'
"""A pattern, for use with `re.DOTALL`."""

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}|(\r\n|.))", re.DOTALL)
_NAMED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_NOT_IN_YAML_OR_TOML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def unescape(source: str, holes: Holes, *, keeps_unknown: bool = False) -> str:
    """The text of a string literal. Python and PHP keep the backslash of an escape that they do not know."""

    def character(match: re.Match[str]) -> str:
        if (named := match[4]) is None:
            code = int(match[1] or match[2] or match[3], 16)
            return without_markers(chr(code)) if code < 0x110000 else UNKNOWN
        holes.push(named, AFTER_BACKSLASH)
        return _NAMED.get(named, match[0] if keeps_unknown and named not in "\\'\"$" else named)

    return _ESCAPE.sub(character, source)


def json_escaped(text: str) -> str:
    """For double quotes in JSON, and in YAML and TOML, which read the same escapes but forbid more characters."""
    escaped = json.dumps(text, ensure_ascii=False)[1:-1]
    return _NOT_IN_YAML_OR_TOML.sub(lambda match: f"\\u{ord(match[0]):04x}", escaped)


def as_utf16_escapes(character: str) -> str:
    digits = character.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in digits.split())
