"""Encoding, editing and shortening text. Agents send lone surrogates, which plain UTF-8 rejects."""

import re
from collections.abc import Iterable

_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_WORD = 300
TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[78=>M])")
"""In a syntax that JavaScript reads too."""


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace spans, which are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += text[position:start], replacement
        position = end
    return "".join([*pieces, text[position:]])


def storable(text: str) -> str:
    """A database takes no lone surrogate, and ends a text at NUL. Each becomes a visible mark."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\N{SYMBOL FOR NULL}")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else between_words(text[:most]) + "…"


def without_escapes(text: str) -> str:
    """Without the sequences by which a program colours a terminal, moves its cursor or makes a link."""
    return TERMINAL_ESCAPE.sub("", text)


def between_words(head: str) -> str:
    """Drops a word that was cut, since half of a secret that is learned later could not be found."""
    space = max(head.rfind(character, -_LONGEST_WORD) for character in " \t\n")
    return head[:space] if space > 0 else head
