"""The kinds of string literal: those with escapes, and raw ones."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import Holes, Spot
from coatcheck.masking.syntax.layers import HARMLESS, Layer, Quoted, Unwritable, backslashed, unknown
from coatcheck.masking.syntax.patterns import without_doubled_braces
from coatcheck.model.text import to_bytes

Escape: TypeAlias = Callable[[str], str]

_NAMED = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(frozen=True, slots=True, repr=False)
class StringStyle:
    opening: str
    closing: str
    layer_for: Callable[[Spot], Layer]
    decode: Callable[[str, Holes], str] = unescape
    doubles_braces: bool = False

    def read(self, source: str, holes: Holes) -> str:
        """Push its layer onto the holes of a literal, and return the literal's text."""
        body = source[len(self.opening) : len(source) - len(self.closing)]
        holes.push_each(body, self.layer_for)
        text = self.decode(body, holes)
        return without_doubled_braces(text) if self.doubles_braces else text


def escape_with(
    special: str,
    unprintable: Escape,
    *,
    also: str = "(?!)",
    doubled: str = "",
    ascii_only: bool = False,
) -> Escape:
    """A backslash before each `special` character and before what `also` matches, and codes for the unprintable."""
    table: Mapping[str, str] = backslashed(special) | _NAMED | {character: character * 2 for character in doubled}
    pattern = re.compile(rf"(?P<also>{also})|[^ -~]|[{re.escape(''.join(table))}]")

    def written(match: re.Match[str]) -> str:
        character = match[0]
        if character in table or match["also"]:
            return table.get(character, "\\" + character)
        return character if character.isprintable() and not ascii_only else unprintable(character)

    return lambda text: pattern.sub(written, text)


def as_hex_bytes(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in to_bytes(character))


def as_octal_bytes(character: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in to_bytes(character))


def as_long_escape(character: str) -> str:
    return f"\\U{ord(character):08x}"


def as_braced_escape(character: str) -> str:
    return f"\\u{{{ord(character):x}}}"


def verbatim(body: str, _holes: Holes) -> str:
    return body


def escaped_style(
    language: str, opening: str, closing: str, escape: Escape, decode: Callable[[str, Holes], str] = unescape
) -> StringStyle:
    layer = Layer(f"{language}'s {opening}…{closing} string", escape)
    return StringStyle(opening, closing, lambda _: layer, decode)


def raw_style(
    language: str, opening: str, closing: str, breaks: str, instead: tuple[str, Escape] | None = None
) -> StringStyle:
    """For a value that `breaks` the literal, it becomes an ordinary one with the opening and escapes of `instead`."""

    def layer_for(spot: Spot) -> Layer:
        def encode(text: str) -> str | Quoted:
            if not re.search(breaks, text) and text.replace("\n", "").isprintable():
                return text
            if instead is None:
                raise Unwritable("use an ordinary string in double quotes")
            return spot.requoted(text, (opening, closing), (instead[0], '"'), instead[1])

        return Layer(f"{language}'s {opening.strip()}…{closing.strip()} string", encode)

    return StringStyle(opening, closing, layer_for, verbatim)


def unknown_style(what: str) -> StringStyle:
    layer = unknown(what, HARMLESS.replace("/", ""), "use an ordinary string in double quotes")
    return StringStyle("", "", lambda _: layer, verbatim)
