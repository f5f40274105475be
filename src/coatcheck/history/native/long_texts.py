"""Masking entries without holding a huge text twice. One emoji makes Python spend four bytes on each character."""

from collections.abc import Iterator

from coatcheck.model.entries import Entry, Part, ToolCallPart
from coatcheck.model.text import storable, to_bytes, to_text
from coatcheck.project.storage import PIECE_CHARACTERS, StorageMasker

_LONG_CHARACTERS = 2 * PIECE_CHARACTERS


def take_masked(entries: list[Entry], masker: StorageMasker) -> list[Entry]:
    """Empties the entries, since their provider may hold on to them."""
    for part, name in _bodies(entries):
        if len(getattr(part, name)) > _LONG_CHARACTERS:
            # By way of UTF-8, here and below, so that the text is gone before its pieces are there.
            setattr(part, name, list(map(to_bytes, masker.cut(getattr(part, name)))))
            setattr(part, name, list(map(to_text, getattr(part, name))))
    masked = masker.entries(entries)
    for part, name in _bodies(entries):
        setattr(part, name, "")
    for entry in entries:
        entry.parts = []
    for part, name in _bodies(masked):
        if isinstance(getattr(part, name), list):
            setattr(part, name, b"".join(to_bytes(storable(piece)) for piece in getattr(part, name)))
            setattr(part, name, to_text(getattr(part, name)))
    return masked


def _bodies(entries: list[Entry]) -> Iterator[tuple[Part, str]]:
    for entry in entries:
        for part in entry.parts:
            for name in ("result", "error") if isinstance(part, ToolCallPart) else ("text",):
                if getattr(part, name):
                    yield part, name
