"""Entries as rows, and back. A body over 16 KiB is a payload: a bounded read gives a preview of it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, case, func, select

from coatcheck.history.search import first_match
from coatcheck.history.views import Payload, PayloadChunk, StoredEntry, entry_id, turn_id
from coatcheck.model import jsonio
from coatcheck.model.entries import Part, ReasoningPart, TextPart, ToolCallPart
from coatcheck.model.errors import CoatcheckError, NotFoundError, StoreError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB
from coatcheck.model.text import between_words, storable, to_bytes
from coatcheck.store.database import counts_characters
from coatcheck.store.schema import entries, parts, texts, turns
from coatcheck.store.texts import digest_of

LARGEST_INLINE = 16 * KIB
LARGEST_CHUNK = 256 * KIB
_PREVIEW_CHARACTERS = 1000
_HEAD_CHARACTERS = 5000
"""What a bounded read takes of a payload. The preview is cut from it after masking, so no secret is halved."""
_LONGEST_CHARACTER = 4
_PAGE_ENTRIES = 100
_CHARACTERS_BEFORE_MATCH = 4000


def part_rows(part: Part) -> Iterator[tuple[JsonObject, str]]:
    """The columns and the text of each body that a part has. It has at least one."""
    if not isinstance(part, ToolCallPart):
        kind, injected = ("text", part.injected) if isinstance(part, TextPart) else ("reasoning", False)
        no_call = {"call_id": None, "name": None, "status": None}
        yield {"type": kind, "field": "text", "injected": injected, **no_call}, part.text
        return
    bodies = {name: body for name, body in (("result", part.result), ("error", part.error)) if body is not None}
    if part.arguments is not None or not bodies:
        bodies["arguments"] = jsonio.dumps_text(part.arguments)
    call = {"type": "tool_call", "injected": False, "call_id": part.id, "name": part.name, "status": part.status}
    for name, body in bodies.items():
        yield {**call, "field": name}, body


def load(
    db: Connection, session_id: str, first: int, last: int, *, full: bool, validate: bool = True
) -> list[StoredEntry]:
    """The entries whose `seq` lies between the two, both included."""
    turn = (turns.c.session_id == entries.c.session_id) & (turns.c.number == entries.c.turn)
    rows = db.execute(
        select(entries, turns.c.native_id.label("native_turn_id"))
        .outerjoin(turns, turn)
        .where(entries.c.session_id == session_id, entries.c.seq.between(first, last))
        .order_by(entries.c.seq)
    )
    loaded = {row.seq: _entry(row) for row in rows}
    preview = case(
        (texts.c.length > LARGEST_INLINE, func.substr(texts.c.body, 1, _HEAD_CHARACTERS)), else_=texts.c.body
    )
    bodies = db.execute(
        select(
            parts,
            texts.c.digest,
            texts.c.length,
            (preview if not full and counts_characters(db) else texts.c.body).label("body"),
        )
        .join(texts, texts.c.id == parts.c.text_id)
        .where(parts.c.session_id == session_id, parts.c.seq.between(first, last))
        .order_by(parts.c.seq, parts.c.position)
    )
    for row in bodies:
        if row.seq in loaded:
            if full and validate and row.length > LARGEST_INLINE:
                _validated(row)
            _add_body(loaded[row.seq], row, full)
    return list(loaded.values())


def pages(
    db: Connection, session_id: str, first: int, last: int, *, full: bool, validate: bool = True
) -> Iterator[list[StoredEntry]]:
    """Like `load`, with only a few in memory at a time."""
    for start in range(first, last + 1, _PAGE_ENTRIES):
        yield load(db, session_id, start, min(start + _PAGE_ENTRIES - 1, last), full=full, validate=validate)


def with_previews(entry: StoredEntry) -> StoredEntry:
    for payload in entry.payloads:
        part = entry.parts[payload.position]
        setattr(part, payload.field, getattr(part, payload.field)[:_PREVIEW_CHARACTERS])
    return entry


def _entry(row: Row[Any]) -> StoredEntry:
    return StoredEntry(
        role=row.role,
        parts=[],
        time=row.time,
        native_id=row.native_id,
        native_parent_id=row.native_parent_id,
        native_turn_id=row.native_turn_id,
        model=row.model,
        error=row.error,
        compaction=row.compaction,
        abandoned=row.abandoned,
        id=entry_id(row.session_id, row.seq),
        seq=row.seq,
        turn=row.turn,
        turn_id=turn_id(row.session_id, row.turn),
        parent_seq=row.parent_seq,
    )


def _add_body(entry: StoredEntry, row: Row[Any], full: bool) -> None:
    is_json, is_preview = row.field == "arguments", row.length > LARGEST_INLINE and not full
    if is_preview:
        content_type = "application/json" if is_json else "text/plain"
        entry.payloads.append(Payload(row.digest.hex(), row.position, row.field, content_type, "utf-8", row.length))
    body = row.body[:_HEAD_CHARACTERS] if is_preview else row.body
    if row.type == "text":
        entry.parts.append(TextPart(body, row.injected))
    elif row.type == "reasoning":
        entry.parts.append(ReasoningPart(body))
    else:
        if len(entry.parts) <= row.position:
            entry.parts.append(ToolCallPart(row.call_id, row.name, row.status))
        setattr(entry.parts[-1], row.field, jsonio.loads(body) if is_json and not is_preview else body)


def _validated(row: Row[Any]) -> bytes:
    data = to_bytes(row.body)
    if len(data) != row.length or digest_of(data) != row.digest:
        raise StoreError(f"payload {row.digest.hex()} is damaged: it is not what was stored")
    return data


def _payload(db: Connection, session_id: str, payload_id: str) -> bytes:
    try:
        digest = bytes.fromhex(payload_id)
    except ValueError:
        digest = b""
    owned = select(parts.c.seq).where(parts.c.text_id == texts.c.id, parts.c.session_id == session_id).exists()
    row = db.execute(select(texts).where(texts.c.digest == digest, owned)).first()
    if row is None:
        raise NotFoundError("this session has no such payload")
    return _validated(row)


def payload_offset(db: Connection, session_id: str, payload_id: str, text: str) -> int | None:
    """Where a chunk should begin to hold the first match of `text`: at the start if it can, else between words."""
    body = _payload(db, session_id, payload_id).decode()
    if (start := first_match(body, storable(text))) is None:
        return None
    offset = len(between_words(body[: max(start - _CHARACTERS_BEFORE_MATCH, 0)]).encode())
    return offset if offset > LARGEST_CHUNK // 2 else 0


def payload_chunk(db: Connection, session_id: str, payload_id: str, offset: int, size: int) -> PayloadChunk:
    """At most `size` bytes from `offset`, ending between words, or else between characters."""
    data = _payload(db, session_id, payload_id)
    if not 0 <= offset <= len(data) or _inside_character(data, offset):
        raise CoatcheckError("the offset must be 0, or the next_offset of another chunk")
    end = min(offset + max(min(size, LARGEST_CHUNK), _LONGEST_CHARACTER), len(data))
    while _inside_character(data, end):
        end -= 1
    if end == len(data):
        return PayloadChunk(data[offset:].decode(), offset, None, len(data))
    text = between_words(data[offset:end].decode())
    return PayloadChunk(text, offset, offset + len(text.encode()), len(data))


def _inside_character(data: bytes, offset: int) -> bool:
    return offset < len(data) and data[offset] & 0xC0 == 0x80
