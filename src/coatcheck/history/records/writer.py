"""Writing the records of an exchange."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

import msgspec
from sqlalchemy import Connection, bindparam, insert, select, update

from coatcheck.history.records import images, snapshot
from coatcheck.history.records.snapshot import Chunk, HitCounts, Piece
from coatcheck.history.records.trimming import disk_size, slack
from coatcheck.model import jsonio
from coatcheck.model.destinations import CallBlock
from coatcheck.model.entries import Entry, TextPart, ToolCallPart
from coatcheck.model.exchange import Exchange, Status
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.settings import Settings
from coatcheck.model.text import storable
from coatcheck.project.storage import FLAG, StorageMasker
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches, digest_of
from coatcheck.wire import normalize
from coatcheck.wire.normalize import Reply

Source = Literal["context", "tool_result", "request", "reply", "tool_call"]

LOST = "lost"
"""The counter of exchanges that could not be written."""

_REMEMBERED_PIECES = 8192
# Building a statement costs more than running it.
_SAME_CHUNK = select(chunks.c.id).filter_by(session_id=bindparam("session_id"), digest=bindparam("digest"))
_ADD_CHUNK = insert(chunks).returning(chunks.c.id)

_Key = tuple[str, snapshot.Path, int | None, bytes]
"""A piece's session, place and digest."""


@dataclass(slots=True)
class _Stored:
    """What became of a piece."""

    size: int
    is_cut: bool
    hit_counts: HitCounts
    chunks: dict[bool, tuple[int, bytes]] = field(default_factory=dict)
    """The id and digest of its chunk with the value, and of the one without."""


@dataclass(slots=True)
class _Snapshot:
    chunk_ids: list[int] = field(default_factory=list)
    hit_counts: HitCounts = field(default_factory=HitCounts)
    truncated: bool = False
    size: int = 0


@dataclass(frozen=True, slots=True)
class RecordingStep:
    """An exchange that is being recorded, in one transaction."""

    db: Connection
    exchange: Exchange
    masker: StorageMasker
    verified: bool = True
    """False for what an earlier release spooled, in which masking for the store is not flagged."""


class RecordWriter:
    """Adds records. It remembers the pieces that it has stored, since each request repeats most of the last."""

    def __init__(self, settings: Settings) -> None:
        self._limits, self._restores = settings.record, not settings.one_way
        self._stored: dict[_Key, _Stored] = {}
        # An image that passes unread may show anything.
        self._keeps_images = settings.media == "mask"
        self._untrimmed = 0

    def forget(self) -> None:
        """For when what is remembered may be out of date, since a transaction has failed."""
        self._stored.clear()

    def forget_unkept(self) -> None:
        """For when a secret was learned. No scrub can find it in a piece whose text was not stored."""
        self._stored = {key: each for key, each in self._stored.items() if True in each.chunks and not each.is_cut}

    def release(self, session_id: str) -> None:
        self._stored = {key: stored for key, stored in self._stored.items() if key[0] != session_id}

    def is_due_for_trimming(self) -> bool:
        """Once for each stretch of writing."""
        if is_due := self._untrimmed > slack(self._limits):
            self._untrimmed = 0
        return is_due

    def add_request(self, step: RecordingStep, entries: list[Entry]) -> list[str]:
        """Returns the ids of the new records, for `add_outcome`."""
        exchange, keep = step.exchange, self._limits.include_original
        body, route, status = exchange.request, exchange.route, exchange.status
        if body is None and not exchange.head:
            is_refused = status in ("failed", "blocked")
            return [self._insert(step, "request", route, _Snapshot(), status, exchange.error)] if is_refused else []
        context = normalize.conversation_fields(exchange.api, body)
        pieces = list(snapshot.pieces(_document(exchange, body), context.__contains__))
        stored, ids = self._store(step, pieces, keep=keep), []
        if context:
            in_context = [one for piece, one in zip(pieces, stored, strict=True) if _field_name(piece) in context]
            ids.append(self._insert(step, "context", route, _joined(in_context), status))
        if results := _new_results(entries):
            document = {"results": [{"id": r.id, "name": r.name, "text": r.result or r.error} for r in results]}
            names = ", ".join(dict.fromkeys(result.name for result in results))
            ids.append(self._insert(step, "tool_result", names, self._take(step, document, keep=keep), status))
        if keep and self._keeps_images:
            stored += self._store(step, list(images.pieces(pieces)), keep=True, taken_bytes=_joined(stored).size)
        return [*ids, self._insert(step, "request", route, _joined(stored), status)]

    def add_outcome(self, step: RecordingStep, record_ids: Sequence[str]) -> None:
        """A request's records are written as it leaves. This adds what is known only afterwards."""
        exchange = step.exchange
        if exchange.second_request is not None:
            taken = self._take(step, _document(exchange, exchange.second_request), keep=self._limits.include_original)
            record_ids = [self._insert(step, "request", exchange.route, taken, exchange.status)]
        if exchange.never_left or (exchange.error and not (exchange.streamed or exchange.reply)):
            outcome = {
                "reason": step.masker.error(exchange.error),
                **({"status": "failed"} if exchange.never_left else {}),
            }
            step.db.execute(update(records).where(records.c.id.in_(record_ids)).values(outcome))

    def add_reply(self, step: RecordingStep, reply: Reply) -> None:
        exchange, flagging = step.exchange, step.masker.flagging()
        text = "\n".join(part.text for part in reply.parts if isinstance(part, TextPart))
        if self._restores and step.masker.hits(text):
            taken = self._take(step, {"text": flagging.mask(text)}, keep=True)
            self._insert(step, "reply", exchange.route, taken, "ok")
        for outcome in (outcome for outcome in exchange.calls if outcome.status != "kept"):
            call, is_blocked = outcome.call, outcome.status == "blocked"
            document = {"id": call.id, "name": call.name, "arguments": call.arguments}
            if not is_blocked and outcome.delivered not in (None, call.arguments):
                document["delivered"] = outcome.delivered
            taken = self._take(step, flagging.mask(document), keep=True)
            status: Status = "blocked" if is_blocked else "ok"
            self._insert(step, "tool_call", call.name, taken, status, outcome.reason, outcome.block)

    def _take(self, step: RecordingStep, document: JsonObject, *, keep: bool) -> _Snapshot:
        return _joined(self._store(step, list(snapshot.pieces(document, lambda _: False)), keep=keep))

    def _store(self, step: RecordingStep, pieces: list[Piece], *, keep: bool, taken_bytes: int = 0) -> list[_Snapshot]:
        """A snapshot of each piece. Room goes first to the longest list, from its end: the newest messages."""
        session_id, room = step.exchange.session.id, self._limits.max_record_bytes - taken_bytes
        keys = [(session_id, piece.path, piece.start, digest_of(piece.source)) for piece in pieces]
        self._forget_changed(step.db, keys)
        taken = {}
        for number in sorted(range(len(pieces)), key=lambda n: _urgency(pieces[n]), reverse=True):
            piece, chunk = pieces[number], None
            if (stored := self._stored.pop(keys[number], None)) is None:
                chunk, stored = self._prepare(piece, step.masker)
            fits = keep and stored.size <= room
            room -= stored.size * fits
            if (fits or stored.hit_counts) and fits not in stored.chunks:
                if chunk is None:
                    chunk, stored = self._prepare(piece, step.masker)
                stored.chunks[fits] = self._put(step.db, session_id, chunk if fits else chunk._replace(value=None))
            ids = [stored.chunks[fits][0]] if fits in stored.chunks else []
            taken[number] = _Snapshot(ids, stored.hit_counts, keep and (stored.is_cut or not fits), stored.size * fits)
            self._stored[keys[number]] = stored
        while len(self._stored) > _REMEMBERED_PIECES:
            del self._stored[next(iter(self._stored))]
        return [taken[number] for number in range(len(pieces))]

    def _forget_changed(self, db: Connection, keys: list[_Key]) -> None:
        """Any process may have trimmed or scrubbed a chunk since it was remembered."""
        remembered = {key: set(self._stored[key].chunks.values()) for key in keys if key in self._stored}
        present = {
            (row.id, row.digest)
            for batch in batches([chunk_id for each in remembered.values() for chunk_id, _ in each])
            for row in db.execute(select(chunks.c.id, chunks.c.digest).where(chunks.c.id.in_(batch)))
        }
        for key, stored_chunks in remembered.items():
            if not stored_chunks <= present:
                del self._stored[key]

    def _prepare(self, piece: Piece, masker: StorageMasker) -> tuple[Chunk, _Stored]:
        if piece.path == images.PATH:
            chunk = images.checked(Chunk(piece.path, piece.start, piece.value, []), masker)
            return chunk, _Stored(len(jsonio.dumps(chunk.value)), False, HitCounts())
        flagging = masker.flagging()
        value = flagging.mask(snapshot.without_opaque(piece.value, flagging), known_only=True)
        hits = snapshot.find_hits(piece.path, piece.start, value, masker)
        size, most = len(jsonio.dumps(value)), self._limits.max_record_bytes * 15 // 16
        if is_cut := size > self._limits.max_record_bytes:
            value, size = snapshot.cut(value, most)[0], most
        return Chunk(piece.path, piece.start, value, hits), _Stored(size, is_cut, snapshot.count_hits(hits))

    def _put(self, db: Connection, session_id: str, chunk: Chunk) -> tuple[int, bytes]:
        data = chunk.pack()
        row = {"session_id": session_id, "digest": (digest := digest_of(data))}
        if (chunk_id := db.scalar(_SAME_CHUNK, row)) is None:
            self._untrimmed += (size := disk_size(len(data)))
            chunk_id = db.scalar(_ADD_CHUNK, {**row, "data": data, "size": size})
        return int(chunk_id), digest

    def _insert(
        self,
        step: RecordingStep,
        source: Source,
        subject: str,
        taken: _Snapshot,
        status: Status,
        reason: str = "",
        block: CallBlock | None = None,
    ) -> str:
        exchange, masker, is_restoring = step.exchange, step.masker, source in ("reply", "tool_call")
        session, record_id = exchange.session, secrets.token_hex(8)
        row = {
            "id": record_id,
            "session_id": session.id,
            "scope": session.scope,
            "project_root": storable(str(session.project.root)),
            "project_path": storable(str(session.project.path)),
            "time": exchange.finished_at if is_restoring else exchange.started_at,
            "source": source,
            "subject": masker.name(subject.replace(FLAG, "")),
            "status": status,
            "reason": masker.error(reason),
            "seconds": exchange.restore_seconds if is_restoring else exchange.mask_seconds,
            **snapshot.count_columns(taken.hit_counts),
            "adapter": session.adapter,
            "block": masker.mask(msgspec.to_builtins(block), known_only=True),
            "verified": step.verified,
            "revealable": self._limits.include_original,
            "truncated": taken.truncated,
            "scrubbed": False,
            "chunk_ids": taken.chunk_ids,
        }
        self._untrimmed += (size := disk_size(len(jsonio.dumps(list(row.values())))))
        step.db.execute(insert(records), {**row, "size": size})
        return record_id


def _document(exchange: Exchange, body: Json) -> JsonObject:
    head = {snapshot.HEAD: exchange.head} if exchange.head else {}
    return head | (body if isinstance(body, dict) else {} if body is None else {"body": body})


def _field_name(piece: Piece) -> str | int:
    return piece.path[-1] if piece.start is not None else next(iter(piece.value))


def _urgency(piece: Piece) -> int:
    return -1 if piece.start is None else piece.start + len(piece.value) * (piece.path[-1] != "tools")


def _joined(snapshots: list[_Snapshot]) -> _Snapshot:
    whole = _Snapshot()
    for one in snapshots:
        whole.chunk_ids += one.chunk_ids
        whole.hit_counts.update(one.hit_counts)
        whole.truncated |= one.truncated
        whole.size += one.size
    return whole


def _new_results(entries: list[Entry]) -> list[ToolCallPart]:
    """The results that follow the model's last message, with the names of their calls."""
    recent = list(takewhile(lambda entry: entry.role != "assistant", reversed(entries)))
    reply = entries[-len(recent) - 1].parts if len(recent) < len(entries) else []
    names = {part.id: part.name for part in reply if isinstance(part, ToolCallPart)}
    return [
        ToolCallPart(part.id, part.name or names.get(part.id, ""), part.status, None, part.result, part.error)
        for entry in reversed(recent)
        for part in entry.parts
        if isinstance(part, ToolCallPart)
    ]
