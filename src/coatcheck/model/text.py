"""Text as bytes for the scanners. Agents send lone surrogates, which plain UTF-8 rejects."""

from collections.abc import Iterable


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
