"""Copying one transcript into its session. Each batch is kept with its progress, so an import can stop anywhere."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, dropwhile, islice
from typing import Any

from sqlalchemy import Connection, Row, select

from coatcheck.agents.transcripts.discovery import READER_VERSION
from coatcheck.history.native import bindings, links
from coatcheck.history.native.indexing import Indexer
from coatcheck.history.native.links import Checkpoint, TranscriptLink
from coatcheck.history.native.long_texts import take_masked
from coatcheck.history.native.rewinding import imported_requests, rewind
from coatcheck.history.turns import typed_text
from coatcheck.history.views import Counts, Request
from coatcheck.history.writer import SessionWriter, write_session
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, ToolCallPart
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.limits import MIB
from coatcheck.model.native import HistoryProvider, HistoryStream, Transcript
from coatcheck.model.sessions import Purpose, SessionRef, stable_id
from coatcheck.project.storage import StorageMasker
from coatcheck.store import schema, texts
from coatcheck.store.database import Store

_BATCH_CHARACTERS = 2 * MIB
_ENTRY_CHARACTERS = 500
_EMPTY = Counts(0, 0, 0)

_Numbered = tuple[int, Entry]


class BusyError(CoatcheckError):
    """Another process is writing the session."""


class Copy:
    def __init__(
        self, store: Store, session: SessionRef, row: Row[Any] | None, link: TranscriptLink, masker: StorageMasker
    ) -> None:
        self._store, self._session, self._link, self._masker = store, session, link, masker
        self._counts = _counts(row)
        self._recorded_until = row.updated_at if row else 0.0
        self._rewind_to: Checkpoint | None = None
        self._answered_at: float | None = None
        if self._counts != link.progress.written:
            link.progress.checkpoint = None
            link.progress.shared = self._counts.entries > 0

    def run(
        self, provider: HistoryProvider, transcript: Transcript, indexer: Indexer, on_batch: Callable[[float], None]
    ) -> int:
        """Returns how many entries the session has now. `on_batch` hears what share is masked, before it is written."""
        progress = self._link.progress
        stream, wanted = self._wanted(provider, transcript)
        progress.fingerprint, started_at = "", stream.inspection.started_at or time.time()
        for batch in _batches(wanted):
            positions = [at for at, _ in batch]
            masked = take_masked([entry for _, entry in batch], self._masker)
            on_batch((positions[-1] + 1) / stream.inspection.entry_count)
            indexer.wait()
            self._write(list(zip(positions, masked, strict=True)), stream, started_at)
            del masked
            if positions[-1] + 1 < stream.inspection.entry_count:
                indexer.start()
        progress.resume = stream.resume
        if (title := stream.inspection.given_title) and self._counts.entries:
            with indexer.writing() as db, write_session(db, self._session, self._masker, started_at) as writer:
                writer.set_title(title)
        return self._counts.entries

    def _wanted(self, provider: HistoryProvider, transcript: Transcript) -> tuple[HistoryStream, Iterator[_Numbered]]:
        progress = self._link.progress
        is_outdated, progress.reader_version = progress.reader_version != READER_VERSION, READER_VERSION
        if (checkpoint := progress.checkpoint) and not (is_outdated and not progress.shared):
            stream = provider.stream_history(transcript, progress.resume)
            numbered = enumerate(stream.entries, stream.order_offset)
            rest = dropwhile(lambda each: each[0] < checkpoint.position, numbered)
            for position, entry in islice(rest, 1):
                if (position, _mark(self._masker.name(entry.native_id))) == (checkpoint.position, checkpoint.mark):
                    self._rewind_to = checkpoint
                    return stream, chain([(position, entry)], rest)
        progress.checkpoint = progress.resume = None
        stream = provider.stream_history(transcript)
        if progress.shared:
            return stream, _unrecorded(enumerate(stream.entries), self._recorded_until)
        self._rewind_to = Checkpoint(0, "", _EMPTY, 0) if self._counts != _EMPTY else None
        return stream, enumerate(stream.entries)

    def _write(self, batch: list[_Numbered], stream: HistoryStream, started_at: float) -> None:
        session_id, progress = self._session.id, self._link.progress
        with self._store.writing() as db:
            stored = links.read(db, self._link.id)
            if _counts(bindings.session_row(db, session_id)) != self._counts or (stored and stored.deleted):
                raise BusyError("another process is writing this session. The next import takes it up")
            loose = rewind(db, session_id, self._rewind_to) if self._rewind_to else set()
            with write_session(db, self._session, self._masker, started_at) as writer:
                if self._rewind_to and not progress.shared:
                    _follow_branches(db, writer, session_id, stream.abandoned_ids)
                self._append(db, writer, batch, started_at)
                if batch[-1][0] + 1 == stream.inspection.entry_count:
                    self._settle(writer)
            texts.drop_unused(db, loose)
            if not progress.shared and not progress.fallback_declined:
                bindings.set_fallback(db, session_id, True)
            progress.written = writer.counts
            links.save(db, self._link)
        self._counts, self._rewind_to = writer.counts, None

    def _append(self, db: Connection, writer: SessionWriter, batch: list[_Numbered], started_at: float) -> None:
        requests, seqs = imported_requests(db, self._session.id), dict[str | None, int]()
        for position, entry in batch:
            if entry.role == "assistant":
                self._link.progress.checkpoint = Checkpoint(position, _mark(entry.native_id), writer.counts, requests)
            elif typed_text(entry):
                self._settle(writer)
            parent = entry.native_parent_id
            parent_seq = parent and (seqs.get(parent) or _seq_of(db, self._session.id, parent))
            writer.append_masked(entry, parent_seq or writer.last_seq or None)
            seqs[entry.native_id] = writer.last_seq
            if entry.usage:
                purpose = Purpose.COMPACTION if entry.compaction else Purpose.TURN
                request = Request(entry.time or started_at, purpose.value, entry.model, entry.usage)
                writer.add_request(request, entry.reply_id, entry.side_usage)
                requests += 1 + len(entry.side_usage)
            if entry.error:
                writer.fail_turn(entry.error, entry.time)
                self._answered_at = None
            elif entry.role == "assistant" and not entry.compaction:
                has_called = any(isinstance(part, ToolCallPart) for part in entry.parts)
                self._answered_at = None if has_called else entry.time or 0.0

    def _settle(self, writer: SessionWriter) -> None:
        """Only the next prompt, or the end, tells that a reply was the last of its turn."""
        if self._answered_at is not None:
            writer.settle_turn(self._answered_at, called=False)
            self._answered_at = None


def _counts(row: Row[Any] | None) -> Counts:
    return Counts(row.turn_count, row.entry_count, row.event_count) if row else _EMPTY


def _mark(native_id: str | None) -> str:
    return stable_id(native_id or "")


def _unrecorded(numbered: Iterator[_Numbered], recorded_until: float) -> Iterator[_Numbered]:
    """The turns that were taken without the gateway since. A prompt alone may be on its way to the gateway now."""
    opening: list[_Numbered] = []
    for position, entry in numbered:
        if opening or (typed_text(entry) and (entry.time or 0) > recorded_until):
            opening.append((position, entry))
            if entry.role == "assistant":
                return chain(opening, numbered)
    return iter(())


def _batches(numbered: Iterable[_Numbered]) -> Iterator[list[_Numbered]]:
    batch, size = [], 0
    for each in numbered:
        batch.append(each)
        size += _size(each[1])
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(entry: Entry) -> int:
    return _ENTRY_CHARACTERS + sum(
        len(part.result or part.error or jsonio.dumps(part.arguments))
        if isinstance(part, ToolCallPart)
        else len(part.text)
        for part in entry.parts
    )


def _seq_of(db: Connection, session_id: str, native_id: str) -> int | None:
    rows = schema.entries.c
    query = select(rows.seq).where(rows.session_id == session_id, rows.native_id == native_id)
    seq: int | None = db.scalar(query.order_by(rows.seq.desc()).limit(1))
    return seq


def _follow_branches(db: Connection, writer: SessionWriter, session_id: str, abandoned_ids: frozenset[str]) -> None:
    """A new branch abandons entries that were imported before, or takes them up again."""
    rows = schema.entries.c
    for row in db.execute(select(rows.seq, rows.native_id, rows.abandoned).where(rows.session_id == session_id)):
        if (row.native_id in abandoned_ids) != row.abandoned:
            writer.set_abandoned([row.seq], not row.abandoned)
