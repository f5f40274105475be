"""An image or a PDF inside a request, and how to put something else in its place."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from coatcheck.model.jsonio import Json, JsonObject

DATA_URL = re.compile(r"data:(?P<type>[^,]{0,200});base64,")
BLANK_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
"""One white pixel in base64, for where an API takes nothing but an image."""

_CACHE_MARKERS = ("cache_control", "prompt_cache_breakpoint")


class PartPlace(NamedTuple):
    """A part in a list that also takes text."""

    parts: list[Json]
    part: Json
    text_part: Callable[[str], JsonObject]
    is_file_alone: bool = True
    """False if the part is more than the file, as a tool's result is."""


def decode(letters: str) -> bytes:
    """Raises `ValueError` for what is not base64. Google's SDK uses the URL-safe alphabet, and `base64` wraps lines."""
    letters = "".join(letters.split()).rstrip("=")
    return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)


@dataclass(slots=True, repr=False, eq=False)
class Attachment:
    """An inline image or PDF. Change it only once the document's texts have been replaced."""

    media_type: str
    container: Any
    key: Any
    type_key: str
    """The member beside it that names its type, if one does."""
    place: PartPlace | None

    @property
    def encoded(self) -> str:
        """Its base64 or `data:` URL, which tells it from other files without being decoded."""
        return str(self.container[self.key])

    def read(self) -> bytes:
        """Raises `ValueError` if it is not base64."""
        url = DATA_URL.match(self.encoded)
        return decode(self.encoded[url.end() if url else 0 :])

    def replace(self, data: bytes, media_type: str) -> None:
        head = f"data:{media_type};base64," if DATA_URL.match(self.encoded) else ""
        self.container[self.key] = head + base64.b64encode(data).decode()
        self.media_type = media_type
        if self.type_key:
            self.container[self.type_key] = media_type

    def add_text_after(self, text: str) -> None:
        """At the nearest place that takes text. A file in a field that no API has is followed by none."""
        if self.place:
            self.place.parts.insert(_index(self.place) + 1, self.place.text_part(text))

    def replace_with_text(self, text: str) -> None:
        """Nothing of the file is sent. Where the API insists on an image, a blank one comes before the text."""
        if self.place and self.place.is_file_alone:
            part = self.place.part
            markers = {key: part[key] for key in _CACHE_MARKERS if key in part}
            part.clear()
            part.update(self.place.text_part(text), **markers)
        else:
            self.replace(decode(BLANK_PNG), "image/png")
            self.add_text_after(text)


def _index(place: PartPlace) -> int:
    return next(at for at, part in enumerate(place.parts) if part is place.part)
