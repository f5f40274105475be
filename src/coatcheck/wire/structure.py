"""Describing where text sits in a request, and editing it in place.

A shape says what a JSON value is. Whatever a shape does not expect is still searched: only a position that is
declared opaque, and that holds what such a position should, is passed over.
"""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from coatcheck.masking.masker import Mode, Passage
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.limits import MAX_JSON_DEPTH

Container: TypeAlias = Any
Shape: TypeAlias = Callable[["Document", Container, Any, Mode], None]
"""Collects the texts of `container[key]`."""

_DATA_URL = re.compile(r"data:(?P<type>[^,]{0,200});base64,")
_BINARY_TYPES = ("image/", "audio/", "video/", "application/pdf")
_BASE64 = re.compile("[A-Za-z0-9+/=_-]*")
_SHORTEST_NUMBER = 4
_ANY_BYTES = "surrogateescape"


@dataclass(slots=True)
class _Envelope:
    """A string that holds encoded content. It is written anew only if that content changes."""

    container: Container
    key: Any
    content: list[Json]
    encode: Callable[[Json], str]
    outer: "_Envelope | None"
    changed: bool = False


class Document:
    """The distinct passages of a JSON value, and the places where each stands."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, Mode, str], list[tuple[Container, Any, bool, _Envelope | None]]] = {}
        self._envelopes: list[_Envelope] = []
        self._envelope: _Envelope | None = None
        self.verbatim: set[int] = set()
        """The `id` of each object whose arguments have been put back as the model wrote them."""
        self.numbers: set[tuple[str, str]] = set()
        """The key and the new text of each number that was replaced."""

    @property
    def passages(self) -> list[Passage]:
        return list(map(Passage._make, self._places))

    def add(self, container: Container, key: Any, text: str, mode: Mode, name: str = "") -> None:
        if text:
            self._places.setdefault((text, mode, name), []).append((container, key, False, self._envelope))

    def add_key(self, container: JsonObject, key: str, mode: Mode) -> None:
        self._places.setdefault((key, mode, ""), []).append((container, key, True, self._envelope))

    def add_encoded(
        self, container: Container, key: Any, content: Json, encode: Callable[[Json], str], mode: Mode
    ) -> None:
        envelope = _Envelope(container, key, [content], encode, self._envelope)
        self._envelopes.append(envelope)
        self._envelope = envelope
        data(self, envelope.content, 0, mode)
        self._envelope = envelope.outer

    def replace(self, changed: Mapping[int, str]) -> None:
        """Write new texts, given by the position of their passage."""
        places = list(self._places.items())
        renamed: dict[int, tuple[JsonObject, dict[str, str]]] = {}
        for position, text in changed.items():
            (_, _, name), where = places[position]
            for container, key, is_key, envelope in where:
                if is_key:
                    renamed.setdefault(id(container), (container, {}))[1][key] = text
                else:
                    if not isinstance(container[key], str):
                        self.numbers.add((name, text))
                    container[key] = text
                while envelope:
                    envelope.changed, envelope = True, envelope.outer
        for container, names in renamed.values():
            members = [(names.get(key, key), value) for key, value in container.items()]
            container.clear()
            container.update(members)
        for envelope in reversed(self._envelopes):
            if envelope.changed:
                envelope.container[envelope.key] = envelope.encode(envelope.content[0])


def anything(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A field that we do not know: every string and key in it. Its numbers are settings."""
    _walk(document, container, key, mode, key if isinstance(key, str) else "", with_numbers=False)


def data(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A tool's arguments or result: numbers too."""
    _walk(document, container, key, mode, "", with_numbers=True)


def _walk(document: Document, container: Container, key: Any, mode: Mode, name: str, *, with_numbers: bool) -> None:
    value = container[key]
    if isinstance(value, str):
        if not (value.startswith("data:") and _is_binary_data_url(value)):
            document.add(container, key, value, mode, "" if mode is Mode.DECLARATION else name)
    elif isinstance(value, dict):
        for inner in value:
            document.add_key(value, inner, mode)
            _walk(document, value, inner, mode, inner, with_numbers=with_numbers)
    elif isinstance(value, list):
        for index in range(len(value)):
            _walk(document, value, index, mode, name, with_numbers=with_numbers)
    elif with_numbers and isinstance(value, int | float) and not isinstance(value, bool):
        digits = jsonio.dumps_text(value)
        if len(digits) >= _SHORTEST_NUMBER:
            document.add(container, key, digits, mode, name)


def _is_binary_data_url(value: str) -> bool:
    url = _DATA_URL.match(value)
    return bool(url and url["type"].startswith(_BINARY_TYPES) and _BASE64.fullmatch(value, url.end()))


def text(document: Document, container: Container, key: Any, mode: Mode) -> None:
    if isinstance(container[key], str):
        document.add(container, key, container[key], mode)
    else:
        anything(document, container, key, mode)


def opaque(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """An id, an enum, a name or a signature; or a list of such."""
    value = container[key]
    if isinstance(value, dict) or (isinstance(value, list) and not all(isinstance(item, str) for item in value)):
        anything(document, container, key, mode)


def arguments(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A tool call's arguments: an object, JSON in a string, or free-form text."""
    mode = Mode.VERBATIM if id(container) in document.verbatim else mode
    value = container[key]
    if isinstance(value, str) and (parsed := parse_arguments(value)) is not None:
        # Parsing drops the first value of a repeated key, so a text that has one must not go out as it is.
        if value.count(":") != jsonio.dumps(parsed).count(b":"):
            container[key] = jsonio.dumps_text(parsed)
        document.add_encoded(container, key, parsed, jsonio.dumps_text, mode)
    else:
        data(document, container, key, mode)


def parse_arguments(source: str) -> JsonObject | None:
    parsed = jsonio.loads_or_none(source) if source.lstrip().startswith("{") else None
    return parsed if isinstance(parsed, dict) and not jsonio.is_deeper_than(parsed, MAX_JSON_DEPTH) else None


def media(type_key: str) -> Shape:
    """Base64 beside its media type. A text file is read; other bytes are opaque."""

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        if isinstance(container[key], str):
            _add_file(document, container, key, str(container.get(type_key, "")), "", mode)
        else:
            anything(document, container, key, mode)

    return shape


def media_url(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A `data:` URL holds a file; any other is text."""
    value = container[key]
    if isinstance(value, str) and (url := _DATA_URL.match(value)):
        _add_file(document, container, key, url["type"], url[0], mode)
    else:
        text(document, container, key, mode)


def file_data(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A file as a `data:` URL, or as bare base64."""
    if isinstance(container[key], str) and not container[key].startswith("data:"):
        _add_file(document, container, key, "", "", mode)
    else:
        media_url(document, container, key, mode)


def _add_file(document: Document, container: Container, key: Any, media_type: str, head: str, mode: Mode) -> None:
    if media_type.startswith(_BINARY_TYPES):
        return
    # Google's SDK uses the URL-safe alphabet, and `base64` wraps its lines.
    letters = "".join(container[key][len(head) :].split()).rstrip("=")
    try:
        raw = base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        text(document, container, key, mode)
        return
    try:
        content = raw.decode()
    except UnicodeDecodeError:
        if b"\0" in raw or raw.startswith(b"%PDF-"):
            return
        # Text in an older encoding, or a word that was never base64.
        content = raw.decode(errors=_ANY_BYTES)
        document.add(container, key, container[key], Mode.DECLARATION)

    def encode(masked: str) -> str:
        return head + base64.b64encode(masked.encode(errors=_ANY_BYTES)).decode()

    document.add_encoded(container, key, content, encode, mode)


def fields(known: Mapping[str, Shape], *, plain: str = "", rest: Shape = anything, bare: Shape = text) -> Shape:
    """An object. `plain` names its opaque members, separated by spaces. `bare` is what may stand in its place."""
    shapes = {**dict.fromkeys(plain.split(), opaque), **known}

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        value = container[key]
        if not isinstance(value, dict):
            bare(document, container, key, mode)
            return
        for name in value:
            if name not in shapes:
                document.add_key(value, name, mode)
            shapes.get(name, rest)(document, value, name, mode)

    return shape


def each(item: Shape) -> Shape:
    """A list of items, or one by itself."""

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        value = container[key]
        if isinstance(value, list):
            for index in range(len(value)):
                item(document, value, index, mode)
        else:
            item(document, container, key, mode)

    return shape


def chosen(choose: Callable[[JsonObject], Shape]) -> Shape:
    """An object whose members say what it is."""

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        value = container[key]
        (choose(value) if isinstance(value, dict) else text)(document, container, key, mode)

    return shape


def by(tag: str, shapes: Mapping[str, Shape], otherwise: Shape) -> Shape:
    return chosen(lambda value: shapes.get(kind, otherwise) if isinstance(kind := value.get(tag), str) else otherwise)


def in_mode(mode: Mode, inner: Shape) -> Shape:
    return lambda document, container, key, _: inner(document, container, key, mode)


declaration = in_mode(Mode.DECLARATION, anything)
own_words = in_mode(Mode.VERBATIM, text)
