"""What the recording thread does with an exchange, and the upkeep that it does in between."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from coatcheck.history import retention, scrub
from coatcheck.history.boundary import Boundary, Redactors
from coatcheck.history.recording import delegation
from coatcheck.history.recording.journal import Journal, is_conversation
from coatcheck.history.records import trimming
from coatcheck.history.records.writer import LOST, RecordWriter
from coatcheck.history.writer import SessionWriter
from coatcheck.masking.note import note
from coatcheck.model.entries import Entry, TextPart
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.model.settings import Settings
from coatcheck.store import counters, index
from coatcheck.store.database import Store
from coatcheck.wire import normalize

_MOST_IN_FLIGHT = 256
_UPKEEP_SECONDS = 30.0


@dataclass(slots=True)
class _Begun:
    started_at: float
    session: SessionRef
    reply_follows: int = 0


class Recorder:
    """For one thread. A method that raises has written nothing."""

    def __init__(self, store: Store, settings: Settings, redactors: Redactors) -> None:
        self._store, self._settings, self._redactors = store, settings, redactors
        self._note = note(settings.placeholder_prefix, settings.one_way)
        self._journal, self._records = Journal(), RecordWriter(settings)
        self._begun: dict[int, _Begun] = {}
        self._chores: Iterator[None] | None = None
        self._next_trim = 0.0

    def begin(self, exchange: Exchange) -> None:
        with self._writing(exchange.session) as (db, boundary):
            begun = self._add_request(db, exchange, boundary)
        self._begun[id(exchange)] = begun
        if len(self._begun) > _MOST_IN_FLIGHT:
            del self._begun[next(iter(self._begun))]

    def finish(self, exchange: Exchange) -> None:
        begun = self._begun.pop(id(exchange), None)
        reply = normalize.read_reply(exchange.api, exchange.reply)
        with self._writing(exchange.session) as (db, boundary):
            if begun is None or begun.started_at != exchange.started_at:
                begun = self._add_request(db, exchange, boundary)
            exchange = replace(exchange, session=begun.session)
            if self._settings.history.enabled:
                self._journal.add_reply(db, exchange, reply, begun.reply_follows, boundary)
                index.catch_up(db)
            if self._settings.record.enabled:
                self._records.add_reply(db, exchange, reply, boundary)
                if self._records.is_due_for_trimming():
                    trimming.trim(db, self._settings.record)

    def annotate(self, session: SessionRef, change: Callable[[SessionWriter], None]) -> None:
        if self._settings.history.enabled:
            with self._writing(session) as (db, boundary):
                self._journal.annotate(db, session, change, boundary)

    def _add_request(self, db: Connection, exchange: Exchange, boundary: Boundary) -> _Begun:
        request = normalize.read_request(exchange.api, exchange.request) if is_conversation(exchange) else []
        begun = _Begun(exchange.started_at, delegation.session_of(db, exchange.session, request))
        exchange = replace(exchange, session=begun.session)
        if self._settings.record.enabled:
            self._records.add_request(db, exchange, request, boundary)
        if self._settings.history.enabled and request:
            own = [self._without_note(entry) for entry in request]
            begun.reply_follows = self._journal.add_request(db, exchange, own, boundary)
        return begun

    def _without_note(self, entry: Entry) -> Entry:
        if entry.role != "system":
            return entry
        texts = (part.text.replace(self._note, "").rstrip() for part in entry.parts if isinstance(part, TextPart))
        return Entry("system", [TextPart(text) for text in texts if text])

    @contextmanager
    def _writing(self, session: SessionRef) -> Iterator[tuple[Connection, Boundary]]:
        boundary = Boundary(self._redactors(session.project, session.scope))
        try:
            with self._store.writing() as db:
                yield db, boundary
        except Exception:
            self._journal.forget()
            self._records.forget()
            raise

    def owe_scrub(self, project: Project) -> None:
        with self._store.writing() as db:
            scrub.owe(db, project)

    def count_lost(self, exchanges: int) -> None:
        with self._store.writing() as db:
            counters.add(db, LOST, exchanges)

    def do_chore(self) -> bool:
        """One short step. False when none is left."""
        chores, self._chores = self._chores or self._upkeep(), None
        for _ in chores:
            self._chores = chores
            return True
        with self._store.reading() as db:
            return scrub.is_owed(db)

    def _upkeep(self) -> Iterator[None]:
        yield from scrub.pay(self._store, self._redactors)
        with self._store.writing() as db:
            trimming.trim(db, self._settings.record)
        if time.monotonic() >= self._next_trim:
            yield from retention.enforce(self._store, self._settings.history)
            self._next_trim = time.monotonic() + _UPKEEP_SECONDS
        retention.reclaim(self._store)
        yield from retention.index_all(self._store)

    def close(self) -> None:
        self._store.close()
