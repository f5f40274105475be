"""Writing the records of an exchange."""

import secrets
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from sqlalchemy import Connection, insert, select

from coatcheck.history.records import snapshot
from coatcheck.history.records.snapshot import Chunk, Piece
from coatcheck.history.records.trimming import disk_size, slack
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, TextPart, ToolCallPart
from coatcheck.model.exchange import Exchange, Status
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.settings import Settings
from coatcheck.model.text import storable
from coatcheck.project.storage import StorageMasker
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches, digest_of
from coatcheck.wire import normalize
from coatcheck.wire.normalize import Reply

Source = Literal["context", "tool_result", "request", "reply", "tool_call"]

LOST = "lost"
"""The counter of exchanges that could not be written."""

_REMEMBERED_PIECES = 8192


@dataclass(slots=True)
class _Stored:
    """What became of a piece."""

    size: int
    is_cut: bool
    hit_counts: Counter[str]
    chunk_ids: dict[bool, int] = field(default_factory=dict)
    """With its value, and without."""


@dataclass(slots=True)
class _Snapshot:
    chunk_ids: list[int] = field(default_factory=list)
    hit_counts: Counter[str] = field(default_factory=Counter)
    truncated: bool = False


class RecordWriter:
    """Adds records. It remembers the pieces that it has stored, since each request repeats most of the last."""

    def __init__(self, settings: Settings) -> None:
        self._limits, self._restores = settings.record, not settings.one_way
        self._stored: dict[tuple[str, snapshot.Path, int | None, bytes], _Stored] = {}
        self._untrimmed = 0

    def forget(self) -> None:
        """After a transaction that failed, what is in memory is ahead of the store."""
        self._stored.clear()

    def release(self, session_id: str) -> None:
        self._stored = {key: stored for key, stored in self._stored.items() if key[0] != session_id}

    def is_due_for_trimming(self) -> bool:
        """Once for each stretch of writing."""
        if is_due := self._untrimmed > slack(self._limits):
            self._untrimmed = 0
        return is_due

    def add_request(self, db: Connection, exchange: Exchange, entries: list[Entry], masker: StorageMasker) -> None:
        def add(source: Source, subject: str, taken: _Snapshot, reason: str = "") -> None:
            self._insert(db, exchange, masker, source, subject, taken, exchange.status, reason)

        body, keep = exchange.request, self._limits.include_original
        if body is None:
            if exchange.status in ("failed", "blocked"):
                add("request", exchange.route, _Snapshot(), exchange.error)
            return
        context = normalize.conversation_fields(exchange.api, body)
        pieces = list(snapshot.pieces(body if isinstance(body, dict) else {"body": body}, context.__contains__))
        stored = self._store(db, exchange, masker, pieces, keep=keep)
        if context:
            in_context = [one for piece, one in zip(pieces, stored, strict=True) if _field_name(piece) in context]
            add("context", exchange.route, _joined(in_context))
        if results := _new_results(entries):
            document = {"results": [{"id": r.id, "name": r.name, "text": r.result or r.error} for r in results]}
            names = ", ".join(dict.fromkeys(result.name for result in results))
            add("tool_result", names, self._take(db, exchange, masker, document, keep=keep))
        add("request", exchange.route, _joined(stored))

    def add_reply(self, db: Connection, exchange: Exchange, reply: Reply, masker: StorageMasker) -> None:
        text = "\n".join(part.text for part in reply.parts if isinstance(part, TextPart))
        if self._restores and masker.hits(text):
            taken = self._take(db, exchange, masker, {"text": masker.mask(text)}, keep=True)
            self._insert(db, exchange, masker, "reply", exchange.route, taken, "ok", "")
        for outcome in (outcome for outcome in exchange.calls if outcome.status != "kept"):
            call, is_blocked = outcome.call, outcome.status == "blocked"
            document = {"id": call.id, "name": call.name, "arguments": call.arguments}
            if not is_blocked and outcome.delivered not in (None, call.arguments):
                document["delivered"] = outcome.delivered
            taken = self._take(db, exchange, masker, masker.mask(document), keep=True)
            status: Status = "blocked" if is_blocked else "ok"
            self._insert(db, exchange, masker, "tool_call", call.name, taken, status, outcome.reason)

    def _take(
        self, db: Connection, exchange: Exchange, masker: StorageMasker, document: JsonObject, *, keep: bool
    ) -> _Snapshot:
        return _joined(self._store(db, exchange, masker, list(snapshot.pieces(document, lambda _: False)), keep=keep))

    def _store(
        self, db: Connection, exchange: Exchange, masker: StorageMasker, pieces: list[Piece], *, keep: bool
    ) -> list[_Snapshot]:
        """A snapshot of each piece. Room goes first to the longest list, from its end: the newest messages."""
        session_id, room = exchange.session.id, self._limits.max_record_bytes
        keys = [(session_id, piece.path, piece.start, digest_of(piece.source)) for piece in pieces]
        remembered = [i for key in keys if key in self._stored for i in self._stored[key].chunk_ids.values()]
        alive = {
            i for batch in batches(remembered) for i in db.scalars(select(chunks.c.id).where(chunks.c.id.in_(batch)))
        }
        taken = {}
        for number in sorted(range(len(pieces)), key=lambda n: _urgency(pieces[n]), reverse=True):
            piece, chunk = pieces[number], None
            if (stored := self._stored.pop(keys[number], None)) is None:
                chunk, stored = self._prepare(piece, masker)
            fits = keep and stored.size <= room
            room -= stored.size * fits
            if (fits or stored.hit_counts) and stored.chunk_ids.get(fits) not in alive:
                chunk = chunk or self._prepare(piece, masker)[0]
                stored.chunk_ids[fits] = self._put(db, session_id, chunk if fits else chunk._replace(value=None))
            ids = [stored.chunk_ids[fits]] if fits or stored.hit_counts else []
            taken[number] = _Snapshot(ids, stored.hit_counts, keep and (stored.is_cut or not fits))
            self._stored[keys[number]] = stored
        while len(self._stored) > _REMEMBERED_PIECES:
            del self._stored[next(iter(self._stored))]
        return [taken[number] for number in range(len(pieces))]

    def _prepare(self, piece: Piece, masker: StorageMasker) -> tuple[Chunk, _Stored]:
        value = masker.mask(snapshot.without_opaque(piece.value, masker), known_only=True)
        hits = snapshot.find_hits(piece.path, piece.start, value, masker)
        counts = Counter(hit.type for hit in hits if not snapshot.is_second_copy(hit))
        size, most = len(jsonio.dumps(value)), self._limits.max_record_bytes * 15 // 16
        if is_cut := size > self._limits.max_record_bytes:
            value, size = snapshot.cut(value, most)[0], most
        return Chunk(piece.path, piece.start, value, hits), _Stored(size, is_cut, counts)

    def _put(self, db: Connection, session_id: str, chunk: Chunk) -> int:
        data = chunk.pack()
        row = {"session_id": session_id, "digest": digest_of(data)}
        if (chunk_id := db.scalar(select(chunks.c.id).filter_by(**row))) is None:
            self._untrimmed += (size := disk_size(len(data)))
            chunk_id = db.scalar(insert(chunks).returning(chunks.c.id), {**row, "data": data, "size": size})
        return int(chunk_id)

    def _insert(
        self,
        db: Connection,
        exchange: Exchange,
        masker: StorageMasker,
        source: Source,
        subject: str,
        taken: _Snapshot,
        status: Status,
        reason: str,
    ) -> None:
        session, is_restoring = exchange.session, source in ("reply", "tool_call")
        row = {
            "id": secrets.token_hex(8),
            "session_id": session.id,
            "scope": session.scope,
            "project_root": storable(str(session.project.root)),
            "project_path": storable(str(session.project.path)),
            "time": exchange.finished_at if is_restoring else exchange.started_at,
            "source": source,
            "subject": masker.name(subject),
            "status": status,
            "reason": masker.error(reason),
            "seconds": exchange.restore_seconds if is_restoring else exchange.mask_seconds,
            "hit_counts": dict(taken.hit_counts),
            "revealable": self._limits.include_original,
            "truncated": taken.truncated,
            "scrubbed": False,
            "chunk_ids": taken.chunk_ids,
        }
        self._untrimmed += (size := disk_size(len(jsonio.dumps(list(row.values())))))
        db.execute(insert(records), {**row, "size": size})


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
