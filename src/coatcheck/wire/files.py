"""Shapes for attached files. A text file is masked, an image or a PDF is an attachment, and other bytes are opaque."""

import base64
import re
from collections.abc import Callable
from typing import Any

from coatcheck.masking.masker import Mode
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire.attachments import DATA_URL, PartPlace, decode
from coatcheck.wire.credentials import provider_url
from coatcheck.wire.messages import text_part
from coatcheck.wire.structure import Container, Document, Shape, anything, each, is_binary, text

_ANY_BYTES = "surrogateescape"
_TYPE_KEYS = ("media_type", "mimeType", "mime_type")
_FILE_BLOCKS = ("image", "document", "image_url")
_SIGNATURES = {
    "application/pdf": re.compile(rb"%PDF-"),
    "image/png": re.compile(rb"\x89PNG"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def parts(item: Shape, make_text: Callable[[str], JsonObject], *, is_file_alone: bool = True) -> Shape:
    """A list in which a text, as `make_text` makes it, may follow a file or take its place."""
    single = files_only(item)

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        value, outer = container[key], document.part_place
        if not isinstance(value, list):
            single(document, container, key, mode)
            return
        for index, part in enumerate(value):
            document.part_place = PartPlace(value, part, make_text, is_file_alone and isinstance(part, dict))
            item(document, value, index, mode)
        document.part_place = outer

    return shape


def files_only(item: Shape) -> Shape:
    """A file or a list of files where no text may stand. A text about one follows the part around them."""
    items = each(item)

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        outer = document.part_place
        if outer and outer.is_file_alone and not isinstance(container[key], str):
            document.part_place = outer._replace(is_file_alone=False)
        items(document, container, key, mode)
        document.part_place = outer

    return shape


def media(type_key: str) -> Shape:
    """Base64 beside its media type."""

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        if isinstance(container[key], str):
            _add_file(document, container, key, mode, str(container.get(type_key, "")), type_key=type_key)
        else:
            anything(document, container, key, mode)

    return shape


def media_url(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A `data:` URL that holds a file, or an address from which the provider fetches one."""
    value = container[key]
    if isinstance(value, str) and (url := DATA_URL.match(value)):
        _add_file(document, container, key, mode, url["type"], head=url[0])
    else:
        provider_url(document, container, key, mode)


def file_data(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A file as `media_url` takes it, or as bare base64."""
    if isinstance(container[key], str) and ":" not in container[key][:8]:
        _add_file(document, container, key, mode, "")
    else:
        media_url(document, container, key, mode)


def _add_file(
    document: Document,
    container: Container,
    key: Any,
    mode: Mode,
    media_type: str,
    *,
    head: str = "",
    type_key: str = "",
) -> None:
    if is_binary(media_type):
        document.add_attachment(container, key, mode, media_type, type_key)
        return
    try:
        raw = decode(container[key][len(head) :])
    except ValueError:
        text(document, container, key, mode)
        return
    if true_type := next((name for name, signature in _SIGNATURES.items() if signature.match(raw)), ""):
        document.add_attachment(container, key, mode, true_type, type_key)
        return
    try:
        content = raw.decode()
    except UnicodeDecodeError:
        if b"\0" in raw:
            return
        # Text in an older encoding, or a word that was never base64.
        content = raw.decode(errors=_ANY_BYTES)
        document.add(container, key, container[key], Mode.DECLARATION)

    def encode(masked: str) -> str:
        return head + base64.b64encode(masked.encode(errors=_ANY_BYTES)).decode()

    document.add_encoded(container, key, content, encode, mode)


def unknown(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """The body on a route that no API has. Other APIs copy the known ways of attaching a file, so those still count."""
    value = container[key]
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        _UNKNOWN_PARTS(document, container, key, mode)
    elif not isinstance(value, dict):
        anything(document, container, key, mode)
    else:
        type_key = next((name for name in _TYPE_KEYS if is_binary(str(value.get(name)))), "")
        for name, member in value.items():
            document.add_key(value, name, mode)
            is_file = name == "data" and type_key and isinstance(member, str) and _is_base64(member)
            (media(type_key) if is_file else unknown)(document, value, name, mode)


def _is_base64(letters: str) -> bool:
    try:
        decode(letters)
    except ValueError:
        return False
    return True


def _unknown_part(document: Document, container: Container, key: Any, mode: Mode) -> None:
    if container[key].get("type") not in _FILE_BLOCKS:
        document.part_place = None
    unknown(document, container, key, mode)


_UNKNOWN_PARTS = parts(_unknown_part, text_part)
