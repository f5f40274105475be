"""Writing a PDF anew from only what its pages draw. The same input gives the same bytes."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    ByteStringObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    StreamObject,
    TextStringObject,
)

from coatcheck.media.worker.pdf_objects import text_of

_PAGE_KEYS = ("/Type", "/Contents", "/Resources", "/MediaBox", "/CropBox", "/Rotate", "/UserUnit", "/Group")
_SIDE_DATA = ("/Metadata", "/PieceInfo", "/AF", "/Alternates", "/OPI")
_DRAWING_RESOURCES = ("/XObject", "/Pattern", "/ExtGState", "/Properties", "/Font")
_NAME = re.compile(rb"/[^\s/<>\[\]()%{}\0]*")
_NAME_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")


class DrawnPage(NamedTuple):
    points: tuple[float, float]
    pixels: tuple[int, int]
    picture: bytes
    """A JPEG, or deflated indexes into the palette if there is one."""
    palette: bytes
    text: str


def rewritten(data: bytes, drawn: Mapping[int, DrawnPage], secrets: Sequence[str]) -> bytes:
    """With the drawn pages in place of theirs, and without metadata, outline, links or attachments."""
    writer = PdfWriter()
    seen: set[int] = set()
    for number, page in enumerate(PdfReader(io.BytesIO(data)).pages):
        if number in drawn:
            _add_drawn(writer, drawn[number])
            continue
        for key in set(page) - set(_PAGE_KEYS):
            del page[key]
        contents = page.get_contents()
        _keep_used_resources(page, b"" if contents is None else contents.get_data(), seen)
        _remove_side_data(page, secrets, set())
        writer.add_page(page)
    # pypdf also copies what a stream referred to when it was decoded. A copy of the copy has only what is in use.
    return _written(PdfWriter(clone_from=io.BytesIO(_written(writer))))


def _written(writer: PdfWriter) -> bytes:
    writer.metadata = None
    writer.write(output := io.BytesIO())
    return output.getvalue()


def _keep_used_resources(owner: Any, content: bytes, seen: set[int]) -> None:
    """Pages often share one list of resources, which would bring along the pictures of a replaced page."""
    if "/Resources" not in owner:
        return
    resources: Any = DictionaryObject(owner["/Resources"])
    names = _names_in(content)
    forms = resources.get("/XObject", DictionaryObject()).get_object()
    for name in forms:
        # A form without resources of its own uses those of its page.
        if _plain(name) in names and _is_drawing(forms[name]) and "/Resources" not in forms[name]:
            names |= _names_in(forms[name].get_data())
    for kind in _DRAWING_RESOURCES:
        if kind in resources:
            used: Any = DictionaryObject(
                {name: each for name, each in resources[kind].items() if _plain(name) in names}
            )
            resources[NameObject(kind)] = used
            for each in map(used.__getitem__, used):
                _keep_used_within(each, seen)
    owner[NameObject("/Resources")] = resources


def _keep_used_within(resource: Any, seen: set[int]) -> None:
    """Forms, patterns, soft masks and Type 3 fonts have lists of resources too."""
    if not isinstance(resource, DictionaryObject) or id(resource) in seen:
        return
    seen.add(id(resource))
    if _is_drawing(resource):
        _keep_used_resources(resource, resource.get_data(), seen)  # type: ignore[attr-defined]
    elif "/CharProcs" in resource:
        glyphs: Any = resource["/CharProcs"]
        _keep_used_resources(resource, b" ".join(glyphs[name].get_data() for name in glyphs), seen)
    for key in ("/ExtGState", "/SMask", "/G"):
        if key in resource:
            _keep_used_within(resource[key], seen)


def _is_drawing(resource: Any) -> bool:
    return isinstance(resource, StreamObject) and resource.get("/Subtype") != "/Image"


def _names_in(content: bytes) -> set[bytes]:
    return set(map(_unescaped, set(_NAME.findall(content))))


def _plain(name: NameObject) -> bytes:
    return _unescaped(name.renumber())


def _unescaped(name: bytes) -> bytes:
    return _NAME_ESCAPE.sub(lambda escape: bytes.fromhex(escape[1].decode()), name)


def _remove_side_data(holder: Any, secrets: Sequence[str], seen: set[int]) -> None:
    """Pictures, fonts and layers carry metadata and names of their own."""
    if id(holder) in seen or not isinstance(holder, DictionaryObject | ArrayObject):
        return
    seen.add(id(holder))
    for key in list(holder) if isinstance(holder, DictionaryObject) else range(len(holder)):
        value = holder[key].get_object()
        if key in _SIDE_DATA:
            del holder[key]
        elif (text := text_of(value)) and any(secret in text for secret in secrets):
            holder[key] = TextStringObject("")
        else:
            _remove_side_data(value, secrets, seen)


def _add_drawn(writer: PdfWriter, drawn: DrawnPage) -> None:
    """The picture fills the page. Behind it is the masked text, unseen, for providers that only extract text."""
    (width, height), lines = drawn.points, drawn.text.splitlines()
    picture = StreamObject()
    picture.set_data(drawn.picture)
    picture.update(_names(Subtype="Image", Filter="DCTDecode", ColorSpace="DeviceRGB"))
    if drawn.palette:
        last = NumberObject(len(drawn.palette) // 3 - 1)
        colours = [NameObject("/Indexed"), NameObject("/DeviceRGB"), last, ByteStringObject(drawn.palette)]
        picture.update({**_names(Filter="FlateDecode"), NameObject("/ColorSpace"): ArrayObject(colours)})
    sizes = {"/Width": drawn.pixels[0], "/Height": drawn.pixels[1], "/BitsPerComponent": 8}
    picture.update({NameObject(key): NumberObject(size) for key, size in sizes.items()})
    font = _names(Type="Font", Subtype="Type1", BaseFont="Courier", Encoding="WinAnsiEncoding")

    size = min(10, height / (len(lines) + 2) / 1.2, width / (max(map(len, lines), default=0) + 2) / 0.6)
    shown = " ".join(f"<{line.encode('cp1252', 'replace').hex()}> '" for line in lines)
    text = f"BT 3 Tr /Text {size:.2f} Tf {size * 1.2:.2f} TL 0 {height:.2f} Td {shown} ET"
    content = StreamObject()
    content.set_data(f"{text} {width:.2f} 0 0 {height:.2f} 0 0 cm /Picture Do".encode())

    page: PageObject = writer.add_blank_page(width, height)
    # pypdf has no public way to add a stream that is not a page's content.
    pictures = DictionaryObject({NameObject("/Picture"): writer._add_object(picture)})
    page[NameObject("/Resources")] = DictionaryObject(
        {NameObject("/XObject"): pictures, NameObject("/Font"): DictionaryObject({NameObject("/Text"): font})}
    )
    page[NameObject("/Contents")] = writer._add_object(content.flate_encode())


def _names(**members: str) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{key}"): NameObject(f"/{name}") for key, name in members.items()})
