"""Reading and writing the text of JavaScript's string and template literals."""

import json
import re

from coatcheck.masking.quoting.holes import UNKNOWN, Hole, Holes

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\}|(\r\n|.))", re.DOTALL)
_NAMED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_BREAKS_A_RAW_TEMPLATE = re.compile(r"[`\r]|\$\{|[$\\]\Z|\A\{")
_LINE_BREAKS = {"\n": "\\n", "\r": "\\r", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def unescape(source: str, holes: Holes) -> str:
    def character(match: re.Match[str]) -> str:
        if (named := match[4]) is None:
            code = int(match[1] or match[2] or match[3], 16)
            return chr(code) if code < 0x10000 else UNKNOWN
        for hole in holes.within(named):
            hole.refuse("the value follows a backslash in a JavaScript string")
        return _NAMED.get(named, named)

    return _ESCAPE.sub(character, source)


def escape(hole: Hole, quote: str, before: str) -> str:
    """`quote` is the literal's own, or "raw" for `String.raw`. `before` is the character of source before the hole."""
    text = hole.text
    if quote == "raw":
        if not _BREAKS_A_RAW_TEMPLATE.search(text) and not (before == "\\" and text.startswith("\\")):
            return text
        if before == "\\":
            hole.refuse("the value follows a backslash in String.raw")
        return "${" + json.dumps(text) + "}"
    text = text.translate(str.maketrans({"\\": "\\\\", quote: "\\" + quote, **_LINE_BREAKS}))
    return re.sub(r"\$(?=\{|\Z)|\A\{", r"\\\g<0>", text) if quote == "`" else text
