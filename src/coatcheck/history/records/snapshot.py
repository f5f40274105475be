"""A record's document, in chunks. A conversation grows at its end, so a turn's snapshot shares most with the last."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import zstandard
from msgspec import Struct, structs

from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.limits import KIB
from coatcheck.model.text import between_words, storable
from coatcheck.project.storage import FLAG, StorageMasker

Path = tuple[str | int, ...]
HitCounts = Counter[tuple[bool, str]]
"""By whether the value was there in clear, and by type."""

CUT_MARK = " … [cut]"
HEAD = "(head)"
"""The key, beside those of a request's body, of its masked path, query parameters and headers."""

_CHUNK_BYTES = 16 * KIB
_SMALL_BYTES = KIB
_OPAQUE_KEYS = frozenset({"signature", "thoughtSignature", "thought_signature", "encrypted_content"})
_MEDIA_SIGNS = ("mimeType", "mime_type", "media_type", "format")
_REASONING_KEYS = ("reasoning", "reasoning_content", "reasoning_details")
_NAME_KEYS = frozenset({"id", "name", "model", "prompt_cache_key"})
_ENCODED = re.compile(r"[\w+/=.:#\r\n-]{1,200}\Z|[\w+/=.:#\r\n-]{200}", re.ASCII)
_DATA_URL = re.compile(r"data:[\w.+-]+/[\w.+-]+(?:;[\w=.+-]+)*;base64,(?=[A-Za-z0-9+/=\s]*\Z)")


class FieldHit(Struct):
    """A placeholder in the text at `path`. Offsets count the characters of that masked text."""

    path: str
    start: int
    end: int
    placeholder: str
    type: str
    detector: str
    length: int
    """Of the text that it stands for."""


class ChunkHit(FieldHit, omit_defaults=True):
    """A hit as it is stored."""

    unmasked: bool = False
    """The value was there in clear, and was masked only for the store. `FLAG` follows its placeholder."""


@dataclass(slots=True)
class Piece:
    """Some fields of the object at `path`; or, with a `start`, some items of the list there."""

    path: Path
    start: int | None
    value: Json
    source: bytes


class Chunk(NamedTuple):
    path: Path
    start: int | None
    value: Json
    """None if only the hits are kept."""
    hits: list[ChunkHit]

    def pack(self) -> bytes:
        return zstandard.compress(jsonio.dumps(tuple(self)))

    @classmethod
    def unpack(cls, data: bytes) -> "Chunk":
        path, start, value, hits = jsonio.loads(zstandard.decompress(data))
        return cls(tuple(path), start, value, [ChunkHit(**hit) for hit in hits])


def pieces(document: JsonObject, apart: Callable[[str], bool], path: Path = ()) -> Iterator[Piece]:
    """In the document's order. A field that is set `apart` shares no piece with another."""
    small: JsonObject = {}
    for key, value in document.items():
        items = [jsonio.dumps(item) for item in value] if isinstance(value, list) else []
        is_envelope = isinstance(value, dict) and "contents" in value and not path
        if not (apart(key) or is_envelope) and sum(map(len, items or [jsonio.dumps(value)])) < _SMALL_BYTES:
            small[key] = value
            continue
        if small:
            yield Piece(path, None, small, jsonio.dumps(small))
            small = {}
        if is_envelope:
            yield from pieces(value, apart, (key,))
        elif items:
            yield from _runs((*path, key), value, items)
        else:
            yield Piece(path, None, {key: value}, jsonio.dumps({key: value}))
    if small:
        yield Piece(path, None, small, jsonio.dumps(small))


def _runs(path: Path, values: list[Json], sources: list[bytes]) -> Iterator[Piece]:
    start = size = 0
    for end, source in enumerate(sources, 1):
        size += len(source)
        if size >= _CHUNK_BYTES or end == len(sources) or len(sources[end]) >= _CHUNK_BYTES:
            yield Piece(path, start, values[start:end], b",".join(sources[start:end]))
            start, size = end, 0


def assemble(chunks: list[Chunk]) -> JsonObject:
    """Items that were not kept are null, so that the others keep their places."""
    document: JsonObject = {}
    for chunk in (chunk for chunk in chunks if chunk.value is not None):
        holder = document
        for key in chunk.path if chunk.start is None else chunk.path[:-1]:
            holder = holder.setdefault(str(key), {})
        if chunk.start is None:
            holder |= chunk.value
        else:
            items = holder.setdefault(str(chunk.path[-1]), [])
            items += [None] * (chunk.start - len(items)) + chunk.value
    return document


def without_opaque(value: Json, masker: StorageMasker) -> Json:
    """Drops media and signatures, and masks reasoning, ids and names. The gateway passes all of them unread."""
    unread: list[tuple[JsonObject, str]] = []
    kept = _without_media(value, unread)
    # In one pass, which is much quicker than one for each id.
    for (holder, key), masked in zip(unread, masker.mask([holder[key] for holder, key in unread]), strict=True):
        holder[key] = masked
    return kept


def _without_media(value: Json, unread: list[tuple[JsonObject, str]]) -> Json:
    """A copy. `unread` gets the places in it that are still to be masked, none of them inside another."""
    if isinstance(value, list):
        return [_without_media(item, unread) for item in value]
    if isinstance(value, str):
        url = _DATA_URL.match(value) if value.startswith("data:") else None
        return url[0] + _dropped(value[url.end() :]) if url else value
    if not isinstance(value, dict):
        return value
    kind = value.get("type")
    is_opaque = kind in ("base64", "redacted_thinking", "reasoning.encrypted") or any(
        key in value for key in _MEDIA_SIGNS
    )
    is_reasoning = kind in ("thinking", "reasoning") or value.get("thought")
    kept: JsonObject = {}
    for key, item in value.items():
        is_bytes = key in ("file_data", "audio") or (key, kind) == ("result", "image_generation_call")
        is_dropped = key in _OPAQUE_KEYS or is_bytes or (key == "data" and is_opaque)
        if is_dropped and isinstance(item, str) and _ENCODED.match(item):
            kept[key] = _dropped(item)
        else:
            is_name = isinstance(item, str) and (key in _NAME_KEYS or key.endswith("_id"))
            is_unread = is_name or is_reasoning or key in _REASONING_KEYS
            kept[key] = _without_media(item, [] if is_unread else unread)
            if is_unread:
                unread.append((kept, key))
    return kept


def _dropped(text: str) -> str:
    return f"[{len(text):,} characters not kept]"


def strings(value: Json, path: Path = (), start: int = 0) -> Iterator[tuple[Path, str]]:
    """Every text in a value, keys included. The items of a list at the top are numbered from `start`."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for number, item in enumerate(value, start):
            yield from strings(item, (*path, number))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key, "(key)"), key
            yield from strings(item, (*path, key))


def path_text(path: Path) -> str:
    return storable("".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix("."))


def find_hits(path: Path, start: int | None, value: Json, masker: StorageMasker) -> list[ChunkHit]:
    return [
        ChunkHit(
            written_path,
            hit.start,
            hit.end,
            hit.placeholder,
            hit.kind,
            hit.detector,
            hit.length,
            text.startswith(FLAG, hit.end),
        )
        for place, text in strings(value, path, start or 0)
        if "_" in text and (hits := masker.hits(text))
        for written_path in [path_text(place)]
        for hit in hits
    ]


def is_second_copy(hit: FieldHit) -> bool:
    """A call's record holds its arguments again, as `delivered`, where restoring changed their quoting."""
    return hit.path.startswith("delivered")


def count_hits(hits: Iterable[ChunkHit]) -> HitCounts:
    return Counter((hit.unmasked, hit.type) for hit in hits if not is_second_copy(hit))


def count_columns(counts: HitCounts) -> JsonObject:
    """As a record keeps them."""
    return {
        column: {kind: count for (unmasked, kind), count in counts.items() if unmasked is flag and count > 0}
        for column, flag in (("hit_counts", False), ("unmasked_counts", True))
    }


def remasked(chunk: Chunk, masker: StorageMasker, *, known_only: bool) -> Chunk:
    """Whatever is masked now was there in clear when the snapshot was taken, so it is flagged."""
    # As at the gateway, no guess is made about a tool's declaration.
    declares_tools = "tools" in chunk.path or (isinstance(chunk.value, dict) and "tools" in chunk.value)
    value = masker.flagging().mask(chunk.value, known_only=known_only or declares_tools)
    in_text, cut_off = chunk.hits, []
    if value != chunk.value:
        lengths = {path_text(path): len(text) for path, text in strings(chunk.value, chunk.path, chunk.start or 0)}
        cut_off = [hit for hit in chunk.hits if hit.end > lengths.get(hit.path, 0)]
        in_text = find_hits(chunk.path, chunk.start, value, masker)
    # A former label must also leave the hits that stand in no text.
    hits = [*in_text, *cut_off]
    placeholders = masker.texts([hit.placeholder for hit in hits], known_only=True)
    hits = [structs.replace(hit, placeholder=text) for hit, text in zip(hits, placeholders, strict=True)]
    return chunk if (value, hits) == (chunk.value, chunk.hits) else chunk._replace(value=value, hits=hits)


def cut(value: Json, room: int) -> tuple[Json, int]:
    """The start of a value that takes about `room` bytes at most, and the room that is left."""
    size = len(jsonio.dumps(value))
    if size <= room:
        return value, room - size - 1
    if isinstance(value, str):
        head = value[: max(room, 0)]
        while head and (excess := len(jsonio.dumps(head)) - room) > 0:
            head = head[: len(head) * room // (room + excess)]
        return between_words(head) + CUT_MARK, 0
    if not isinstance(value, list | dict):
        return None, 0
    kept = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (room := room - len(jsonio.dumps(key)) - 1) <= 0:
            break
        kept[key], room = cut(item, room)
    return kept if isinstance(value, dict) else list(kept.values()), 0
