"""Rebuilding a record's two sides from its snapshot, which holds only the masked one."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import structs

from coatcheck.history.records.snapshot import ChunkHit, FieldHit, Path, strings
from coatcheck.masking.note import note as todays_note
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.text import storable
from coatcheck.project.storage import FLAG

HIDDEN = "••••••••"

_FORGOTTEN = " [was not masked]"
_STRUCTURE = ("role", "type")
_NOTE = re.compile(re.escape(todays_note("\0", False).partition("\0")[0]) + r"[^\n]*\Z")


class Values:
    """What to show for each placeholder: its real value, or `HIDDEN`."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values
        known = "|".join(map(re.escape, values)) or "(?!)"
        self._pattern = re.compile(f"(?P<placeholder>{known})(?P<flag>{FLAG})?|{FLAG}")

    def on_near_side(self, text: str) -> str:
        """The text as this machine had it."""
        return self._pattern.sub(lambda match: self._values.get(match["placeholder"], _FORGOTTEN), text)

    def on_far_side(self, text: str) -> str:
        """The text as the provider had it: a value that was not masked is no placeholder there."""
        return self._pattern.sub(lambda match: self.on_near_side(match[0]) if FLAG in match[0] else match[0], text)

    def placed(self, hits: list[ChunkHit]) -> Iterator[tuple[FieldHit, bool]]:
        """Each hit with its place on the far side, and whether it was not masked."""
        shifts: dict[str, int] = {}
        for hit in hits:
            start = hit.start + shifts.get(hit.path, 0)
            end = start + (len(self._values[hit.placeholder]) if hit.unmasked else hit.end - hit.start)
            shifts[hit.path] = end - hit.end - len(FLAG) * hit.unmasked
            path = storable(self.on_far_side(hit.path))
            yield FieldHit(path, start, end, *structs.astuple(hit)[3:-1]), hit.unmasked


def mapped(value: Json, change: Callable[[str], str]) -> Json:
    """With every text changed, keys included."""
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) else value
    result: JsonObject = {}
    for key, item in value.items():
        name = change(key)
        # Two hidden keys look alike.
        while name in result:
            name += "•"
        result[name] = mapped(item, change)
    return result


def note_in(request: Json) -> str | None:
    """The note that the gateway added. It is known by its opening, since the rest varies with settings and releases."""
    return next((found[0] for _, text in strings(request) if (found := _NOTE.search(text))), None)


def without_note(value: Json, note: str | None) -> Json:
    """A request as the agent sent it: without the note, and without a field or message that was added to hold it."""
    if isinstance(value, dict):
        return {key: without_note(item, note) for key, item in members(value, note)}
    if isinstance(value, list):
        return [without_note(item, note) for _, item in members(value, note)]
    return value.removesuffix(f"\n\n{note}") if note and isinstance(value, str) else value


def members(value: Json, note: str | None) -> list[tuple[Any, Json]]:
    """The keys or numbers, and the items, of an object or a list. With a `note`, not those that hold only that."""
    every = value.items() if isinstance(value, dict) else enumerate(value)
    return [(key, item) for key, item in every if not (note and _is_only(note, item))]


def paired_texts(near: Json, far: Json, note: str | None, path: Path = ()) -> Iterator[tuple[Path, str, str]]:
    """Each text that both sides have, keys included, with its path on the far side."""
    if isinstance(near, str) and isinstance(far, str):
        yield path, near, far
    elif isinstance(near, dict | list) and type(near) is type(far):
        for (near_key, near_item), (key, item) in zip(members(near, None), members(far, note), strict=False):
            if isinstance(key, str):
                yield (*path, key, "(key)"), near_key, key
            yield from paired_texts(near_item, item, note, (*path, key))


def _is_only(note: str, value: Json) -> bool:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _STRUCTURE]
    return bool(value) and all(_is_only(note, item) for item in value) if isinstance(value, list) else value == note
