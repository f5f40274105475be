"""Describing where text sits in a request, and editing it in place.

A shape says what a JSON value is. Whatever a shape does not expect is still searched: only a position that is
declared opaque, and that holds what such a position should, is passed over.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from coatcheck.masking.masker import Mode, Passage
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.limits import MAX_JSON_DEPTH
from coatcheck.wire.attachments import DATA_URL, Attachment, PartPlace

Container: TypeAlias = Any
Shape: TypeAlias = Callable[["Document", Container, Any, Mode], None]
"""Collects the texts of `container[key]`."""

_READABLE_TYPES = ("image/", "application/pdf")
_BINARY_TYPES = (*_READABLE_TYPES, "audio/", "video/")
_BASE64 = re.compile("[A-Za-z0-9+/=_-]*")
_SHORTEST_NUMBER = 4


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
        self._places: dict[tuple[str, Mode, str, str], list[tuple[Container, Any, bool, _Envelope | None]]] = {}
        self._envelopes: list[_Envelope] = []
        self._envelope: _Envelope | None = None
        self.verbatim: set[int] = set()
        """The `id` of each object that holds a call as the model wrote it, or the reason why one was blocked."""
        self.numbers: set[tuple[str, str]] = set()
        """The key and the new text of each number that was replaced."""
        self.masked_encodings: list[str] = []
        """The new text of each string whose encoded content was masked."""
        self.attachments: list[Attachment] = []
        self.credentials: list[str] = []
        """Those that pass unchanged, since the provider must use them."""
        self.producers: dict[int, str] = {}
        """What produced each tool result, by the `id` of the object that holds it."""
        # Where the walk is.
        self.producer = ""
        self.part_place: PartPlace | None = None

    @property
    def passages(self) -> list[Passage]:
        return list(map(Passage._make, self._places))

    def add(self, container: Container, key: Any, text: str, mode: Mode, name: str = "") -> None:
        if text:
            self._places.setdefault((text, mode, name, self.producer), []).append(
                (container, key, False, self._envelope)
            )

    def add_key(self, container: JsonObject, key: str, mode: Mode) -> None:
        self._places.setdefault((key, mode, "", ""), []).append((container, key, True, self._envelope))

    def add_attachment(self, container: Container, key: Any, mode: Mode, media_type: str, type_key: str = "") -> None:
        """Audio and video are opaque, and so are a tool's settings and what the provider's own tools returned."""
        media_type = media_type.partition(";")[0].strip().lower()
        if media_type.startswith(_READABLE_TYPES) and mode in (Mode.INPUT, Mode.REPLY) and not self._envelope:
            self.attachments.append(Attachment(media_type, container, key, type_key, self.part_place))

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
            (_, _, name, _), where = places[position]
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
                self.masked_encodings.append(envelope.container[envelope.key])


def anything(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A field that we do not know: every string and key in it. Its numbers are settings."""
    _walk(document, container, key, mode, key if isinstance(key, str) else "", with_numbers=False)


def data(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A tool's arguments or result: numbers too."""
    _walk(document, container, key, mode, "", with_numbers=True)


def _walk(document: Document, container: Container, key: Any, mode: Mode, name: str, *, with_numbers: bool) -> None:
    value = container[key]
    if isinstance(value, str):
        if value.startswith("data:") and (media_type := _binary_type_of(value)):
            document.add_attachment(container, key, mode, media_type)
        else:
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


def is_binary(media_type: str) -> bool:
    """SVG is an image by its type, but text by its content."""
    return media_type.lower().startswith(_BINARY_TYPES) and "svg" not in media_type.lower()


def _binary_type_of(data_url: str) -> str:
    url = DATA_URL.match(data_url)
    return url["type"] if url and is_binary(url["type"]) and _BASE64.fullmatch(data_url, url.end()) else ""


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


def result(inner: Shape) -> Shape:
    """A member that is a tool's result if the object around it is the site of one."""

    def shape(document: Document, container: Container, key: Any, mode: Mode) -> None:
        outer = document.producer
        document.producer = document.producers.get(id(container), outer)
        inner(document, container, key, Mode.VERBATIM if id(container) in document.verbatim else mode)
        document.producer = outer

    return shape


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
