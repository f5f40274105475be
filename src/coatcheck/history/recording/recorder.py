"""What the recording thread does with an exchange, and the upkeep that it does in between."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import Connection, delete, insert, select

from coatcheck.history import retention
from coatcheck.history.recording import delegation
from coatcheck.history.recording.annotations import Annotation
from coatcheck.history.recording.items import Answered, Asked, Item, Learned, session_of
from coatcheck.history.recording.journal import Journal, is_conversation
from coatcheck.history.records import trimming
from coatcheck.history.records.writer import LOST, RecordWriter
from coatcheck.history.scrubbing.scrubber import Scrubber, schedule_scrub, scheduled_scrubs
from coatcheck.history.teammates import own_session
from coatcheck.masking.note import note
from coatcheck.model.entries import Entry
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import Exchange
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters, index
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import deliveries
from coatcheck.wire import normalize
from coatcheck.wire.normalize import Reply

_MOST_IN_FLIGHT = 256
_KEPT_REQUESTS = 256
_UPKEEP_SECONDS = 30.0
_DELIVERY_KEPT_SECONDS = 30 * retention.DAY_SECONDS


T = TypeVar("T")


class InFlight(Generic[T]):
    """What was made of each request that has no reply yet."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, float], T] = {}

    def put(self, exchange: Exchange, made: T) -> None:
        self._made[id(exchange), exchange.started_at] = made
        if len(self._made) > _MOST_IN_FLIGHT:
            del self._made[next(iter(self._made))]

    def take(self, exchange: Exchange) -> T | None:
        return self._made.pop((id(exchange), exchange.started_at), None)


class _Begun(NamedTuple):
    session_id: str
    parent_id: str | None
    reply_follows: int


def request_of(exchange: Exchange) -> list[Entry]:
    return normalize.read_request(exchange.api, exchange.request) if is_conversation(exchange) else []


class Recorder:
    """Writes exchanges and annotations to the store. It is for one thread; a method that raises has written nothing."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        settings = workspace.settings
        self._store, self._settings, self._workspace = store, settings, workspace
        self._note = note(settings.placeholder_prefix, settings.one_way)
        self._journal, self._records = Journal(), RecordWriter(settings)
        self._begun = InFlight[_Begun]()
        self._latest_sessions: deque[str] = deque()
        self._upkeep_left: Iterator[None] | None = None
        self._next_trim = 0.0

    def begin(self, exchange: Exchange) -> None:
        request = request_of(exchange)
        with self._writing(exchange.session) as (db, masker):
            begun = self._add_request(db, exchange, request, masker)
        self._begun.put(exchange, begun)

    def finish(self, exchange: Exchange) -> None:
        begun, reply = self._begun.take(exchange), normalize.read_reply(exchange.api, exchange.reply)
        with self._writing(exchange.session) as (db, masker):
            begun = begun or self._add_request(db, exchange, request_of(exchange), masker)
            self._add_reply(db, exchange, reply, begun, masker)

    def annotate(self, session: SessionRef, annotation: Annotation) -> None:
        with self._writing(session) as (db, masker):
            self._add_annotation(db, session, annotation, masker)

    def deliver(self, name: str, item: Item) -> None:
        """An item of the spool. Its name is stored in the same transaction, so a second delivery does nothing."""
        if isinstance(item, Learned):
            self.schedule_scrub(item.project)
            return
        with self._writing(session_of(item)) as (db, masker):
            if _delivered(db, name) is not None:
                return
            outcome: list[Json] = []
            if isinstance(item, Asked):
                outcome = list(self._add_request(db, item.exchange, item.entries, masker))
            elif not isinstance(item, Answered):
                self._add_annotation(db, item.session, item.annotation, masker)
            elif begun := _delivered(db, item.asked):
                self._add_reply(
                    db, item.exchange, item.reply, _Begun(*begun), masker, is_restored=item.had_placeholders
                )
            else:
                raise RejectedError("a reply came without its request")
            db.execute(insert(deliveries), {"name": name, "time": time.time(), "outcome": outcome})

    def _add_request(self, db: Connection, exchange: Exchange, request: list[Entry], masker: StorageMasker) -> _Begun:
        session, reply_follows = delegation.session_of(db, own_session(db, exchange.session), request), 0
        exchange = replace(exchange, session=session)
        self._release_quiet_session(session.id)
        if self._settings.record.enabled:
            self._records.add_request(db, exchange, request, masker)
        if self._settings.history.enabled and request:
            own = normalize.without_note(request, self._note)
            reply_follows = self._journal.add_request(db, exchange, own, masker)
        return _Begun(session.id, session.parent_id, reply_follows)

    def _release_quiet_session(self, active_id: str) -> None:
        """What is remembered of a session only saves work, and is read again if it goes on."""
        self._latest_sessions.append(active_id)
        if len(self._latest_sessions) > _KEPT_REQUESTS:
            oldest = self._latest_sessions.popleft()
            if oldest not in self._latest_sessions:
                self._journal.release(oldest)
                self._records.release(oldest)

    def _add_reply(
        self,
        db: Connection,
        exchange: Exchange,
        reply: Reply,
        begun: _Begun,
        masker: StorageMasker,
        *,
        is_restored: bool = True,
    ) -> None:
        exchange = replace(exchange, session=replace(exchange.session, id=begun.session_id, parent_id=begun.parent_id))
        if self._settings.history.enabled:
            self._journal.add_reply(db, exchange, reply, begun.reply_follows, masker)
            index.catch_up(db)
        if self._settings.record.enabled:
            self._records.add_reply(db, exchange, reply if is_restored else Reply(), masker)
            if self._records.is_due_for_trimming():
                trimming.trim(db, self._settings.record)

    def _add_annotation(
        self, db: Connection, session: SessionRef, annotation: Annotation, masker: StorageMasker
    ) -> None:
        if self._settings.history.enabled:
            self._journal.add_annotation(db, own_session(db, session), annotation, masker)

    @contextmanager
    def _writing(self, session: SessionRef) -> Iterator[tuple[Connection, StorageMasker]]:
        masker = self._workspace.storage_masker(session.project, session.scope)
        try:
            with self._store.writing() as db:
                yield db, masker
        except Exception:
            self._journal.forget()
            self._records.forget()
            raise

    def schedule_scrub(self, project: Project) -> None:
        with self._store.writing() as db:
            schedule_scrub(db, project)

    def count_lost(self, exchanges: int) -> None:
        with self._store.writing() as db:
            counters.add(db, LOST, exchanges)

    def upkeep_step(self) -> bool:
        """One short step of scrubbing, trimming or indexing. False when none is left."""
        steps, self._upkeep_left = self._upkeep_left or self._upkeep(), None
        for _ in steps:
            self._upkeep_left = steps
            return True
        with self._store.reading() as db:
            return bool(scheduled_scrubs(db))

    def _upkeep(self) -> Iterator[None]:
        yield from Scrubber(self._store, self._workspace).scheduled_steps()
        with self._store.writing() as db:
            trimming.trim(db, self._settings.record)
        if time.monotonic() >= self._next_trim:
            yield from retention.enforce(self._store, self._settings.history)
            with self._store.writing() as db:
                old = deliveries.c.time < time.time() - _DELIVERY_KEPT_SECONDS
                db.execute(delete(deliveries).where(mine(db, deliveries), old))
            self._next_trim = time.monotonic() + _UPKEEP_SECONDS
        retention.reclaim(self._store)
        yield from retention.index_all(self._store)

    def close(self) -> None:
        self._store.close()


def _delivered(db: Connection, name: str) -> Json:
    """What came of a spool item, or None if it has not been delivered."""
    return db.scalar(select(deliveries.c.outcome).where(mine(db, deliveries), deliveries.c.name == name))
