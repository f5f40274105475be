"""The images of a request, which its record keeps beside the snapshot, each in a chunk of its own.

They are kept as they were sent, so with their secrets painted over. One that shows a known value is dropped.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from coatcheck.history.records import snapshot
from coatcheck.history.records.snapshot import Chunk, Piece
from coatcheck.project.storage import StorageMasker
from coatcheck.wire.attachments import DATA_URL, decode

PATH = ("(images)",)

# How PNG, JPEG, GIF and WebP begin in base64.
_START = "data:image/(?!svg)|iVBORw0KGgo|/9j/|_9j_|R0lGOD|UklGR.{7}RUJQ"
_IMAGE, _IN_JSON = re.compile(_START), re.compile(f'"(?:{_START})'.encode())


class RecordImage(Struct):
    """An image that was in a request."""

    path: str
    kept: bool
    """False if it shows a secret that was not painted over, or could not be checked for one."""


def pieces(body: list[Piece]) -> Iterator[Piece]:
    """One for each image in these pieces of a request."""
    found = (
        (snapshot.path_text(path), text)
        for piece in body
        if _IN_JSON.search(piece.source)
        for path, text in snapshot.strings(piece.value, piece.path, piece.start or 0)
        if _IMAGE.match(text)
    )
    for number, (path, encoded) in enumerate(found):
        url = DATA_URL.match(encoded)
        letters = encoded[url.end() :] if url else encoded
        yield Piece(PATH, number, [{"path": path, "data": letters}], f"{path}\0{letters}".encode(errors="replace"))


def checked(chunk: Chunk, masker: StorageMasker) -> Chunk:
    """An image's chunk, without the image if that shows a known value."""
    [image] = chunk.value
    try:
        is_safe = image["data"] is not None and not masker.shows_known_value(decode(image["data"]))
    except ValueError:
        is_safe = False
    value = [{"path": masker.mask(image["path"], known_only=True), "data": image["data"] if is_safe else None}]
    return chunk if value == chunk.value else chunk._replace(value=value)


def remasked(chunk: Chunk, masker: StorageMasker, *, known_only: bool) -> Chunk:
    """Any chunk of a record, with what is known now. It is the same object if nothing changes."""
    return checked(chunk, masker) if chunk.path == PATH else snapshot.remasked(chunk, masker, known_only=known_only)


def described(chunk: Chunk) -> RecordImage:
    return RecordImage(chunk.value[0]["path"], chunk.value[0]["data"] is not None)


def content(chunk: Chunk) -> bytes:
    """Empty if it was dropped."""
    return decode(chunk.value[0]["data"] or "")
