"""Layers: how a value is written in one context, such as between a shell's double quotes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

READ_IT_INSTEAD = "have the tool read the value from its file or environment variable instead"
HARMLESS = "@%+=:,/"
"""Punctuation that means nothing to a shell or inside a string."""
CONTROL = r"\x00-\x08\x0a-\x1f\x7f"
"""The control characters but the tab, for use in a character class."""

_PUNCTUATION = re.compile(r"[^\w.\-]")


class Unwritable(Exception):
    """A layer cannot write the value. Its message is advice for the model, and tells nothing of the value."""

    def __init__(self, advice: str = READ_IT_INSTEAD) -> None:
        super().__init__(advice)


class Quoted(NamedTuple):
    """An encoded value, with the quotes that a layer puts around it."""

    text: str
    opening: str = ""
    closing: str = ""
    replaces: tuple[str, str] = ("", "")
    """The model's own text before and after the hole that `opening` and `closing` take the place of."""

    @property
    def whole(self) -> str:
        return self.opening + self.text + self.closing


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    """Completes "the value cannot be written in …". Layers of the same name stand for the same context."""
    encode: Callable[[str], str | Quoted] = field(compare=False, repr=False)
    percent_encodes: bool = False

    def apply(self, text: str) -> Quoted:
        encoded = self.encode(text)
        return Quoted(encoded) if isinstance(encoded, str) else encoded


def backslashed(characters: str) -> dict[str, str]:
    return {character: "\\" + character for character in characters}


def escaped(text: str, table: Mapping[str, str]) -> str:
    return text.translate({ord(character): written for character, written in table.items()})


def escaping(name: str, table: Mapping[str, str], unwritable: str = "", advice: str = READ_IT_INSTEAD) -> Layer:
    """Replaces characters by the table, and refuses a value in which the pattern `unwritable` is found."""

    def encode(text: str) -> str:
        if unwritable and re.search(unwritable, text):
            raise Unwritable(advice)
        return escaped(text, table)

    return Layer(name, encode)


def refusing(name: str, unwritable: str, advice: str = READ_IT_INSTEAD) -> Layer:
    """For a context without escapes."""
    return escaping(name, {}, unwritable, advice)


def unknown(name: str, punctuation: str = HARMLESS, advice: str = READ_IT_INSTEAD) -> Layer:
    """For a context whose rules are not known: only letters, digits, `._-` and the given punctuation pass."""

    def encode(text: str) -> str:
        if set(_PUNCTUATION.findall(text)).difference(punctuation):
            raise Unwritable(advice)
        return text

    return Layer(name, encode)


def impossible(name: str, advice: str) -> Layer:
    return refusing(name, r"\A", advice)


AFTER_BACKSLASH = impossible("an escape sequence", "remove or double the backslash before the placeholder")
COMMENT = refusing("a comment", r"[\r\n\u2028\u2029]|\*/|\?>|\\u|\\\Z", "leave the value out of the comment")
