"""The text of a PDF that no page shows: metadata, comments, links, form values, scripts and attachments."""

import io
import re
from collections.abc import Iterator

from pypdf import PdfReader
from pypdf.generic import (
    ArrayObject,
    ByteStringObject,
    DictionaryObject,
    IndirectObject,
    PdfObject,
    StreamObject,
    TextStringObject,
)

_SHORTEST_TEXT = 4
_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1f\ufffd]{8,}")
# Identifiers, palettes and the values that unlock the file: random by design, and no secret of the user's.
_NOT_TEXT = ("/ID", "/O", "/U", "/OE", "/UE", "/Perms", "/CheckSum", "/ColorSpace", "/CharSet")


def hidden_contents(data: bytes) -> tuple[list[tuple[str, str]], list[bytes]]:
    """Each string after the name of its field, and each embedded file. Objects that nothing refers to count too."""
    reader = PdfReader(io.BytesIO(data))
    numbers = [(number, generation) for generation, table in reader.xref.items() for number in table]
    numbers += [(number, 0) for number in reader.xref_objStm]
    texts: dict[tuple[str, str], None] = {}
    files: dict[bytes, None] = {}
    for number, generation in numbers:
        value = reader.get_object(IndirectObject(number, generation, reader))
        texts.update(dict.fromkeys(_strings("", value)))
        files.update(dict.fromkeys(_files(value)))
    return list(texts), list(files)


def text_of(value: PdfObject | None) -> str:
    """Empty for what is no string. pypdf leaves one as bytes if it is not in PDF's own encodings, as UTF-8 often is."""
    if isinstance(value, ByteStringObject):
        return "\n".join(_READABLE.findall(value.decode(errors="replace")))
    return value.encode(errors="replace").decode() if isinstance(value, TextStringObject) else ""


def _strings(name: str, value: PdfObject | None) -> Iterator[tuple[str, str]]:
    if len(text := text_of(value)) >= _SHORTEST_TEXT:
        yield name, text
    elif isinstance(value, DictionaryObject):
        for key, member in value.items():
            if key not in _NOT_TEXT:
                # A form field has its name in /T and its value in /V.
                yield from _strings(str(value.get("/T", "")) if key == "/V" else key[1:], member)
    elif isinstance(value, ArrayObject):
        for item in value:
            yield from _strings("", item)


def _files(value: PdfObject | None) -> Iterator[bytes]:
    if isinstance(value, StreamObject) and value.get("/Type") in ("/Metadata", "/EmbeddedFile"):
        yield value.get_data()
    if isinstance(value, DictionaryObject):
        for key, member in value.items():
            yield from _streams(member) if key in ("/EF", "/JS", "/XFA", "/Metadata") else _files(member)
    elif isinstance(value, ArrayObject):
        for item in value:
            yield from _files(item)


def _streams(reference: PdfObject) -> Iterator[bytes]:
    """A stream, or those in a dictionary or an array."""
    value = reference.get_object()
    is_group = isinstance(value, DictionaryObject) and not isinstance(value, StreamObject)
    members = value.values() if is_group else value if isinstance(value, ArrayObject) else [reference]  # type: ignore[union-attr]
    yield from (stream.get_data() for each in members if isinstance(stream := each.get_object(), StreamObject))
