"""Layers for the small languages that many programs share: regular expressions, replacements and formats."""

import re

from coatcheck.masking.syntax.holes import Holes
from coatcheck.masking.syntax.layers import AFTER_BACKSLASH, Layer, backslashed, escaping, unknown

_ONE_LINE = "search for a single line of the value"
BASIC = escaping("a basic regular expression", backslashed(".[\\*^$"), "\n", _ONE_LINE)
EXTENDED = escaping("an extended regular expression", backslashed(".[\\*^$()+?{|"), "\n", _ONE_LINE)
PERL = escaping("a regular expression", backslashed(".[]\\*^$()+?{}|") | {"\n": "\\n", "\r": "\\r"})

PERCENT_FORMAT = escaping("a % format", {"%": "%%"})
BRACE_FORMAT = escaping("a {} format", {"{": "{{", "}": "}}"})
BACKSLASH_REPLACEMENT = escaping("a replacement", backslashed("\\"))
DOLLAR_REPLACEMENT = escaping("a replacement", {"$": "$$"})
JAVA_REPLACEMENT = escaping("a replacement", backslashed("\\$"))

_IN_BRACKETS = unknown("the brackets of a pattern", "@%=:,/", "take the placeholder out of the brackets")
_PIECE = re.compile(r"\\(.)|(\[\^?\]?(?:\[:\w+:\]|[^\]])*+\])|([^\\\[]+)", re.DOTALL)


def without_doubled_braces(text: str) -> str:
    return text.replace("{{", "{").replace("}}", "}")


def read_pattern(pattern: str, holes: Holes, flavour: Layer) -> None:
    for hole in holes.within(pattern):
        hole.keep_percent_encoding()
    for after_backslash, brackets, literal in _PIECE.findall(pattern):
        holes.push(after_backslash, AFTER_BACKSLASH)
        holes.push(brackets, _IN_BRACKETS)
        holes.push(literal, flavour)
