"""What the recording thread does with an exchange, and the upkeep that it does in between."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy import Connection, delete, insert, select

from coatcheck.history import exposures, forgetting, retention
from coatcheck.history.activity import Presence
from coatcheck.history.clock import DAY_SECONDS, believed_time
from coatcheck.history.figures import FigureWriter, trim_figures
from coatcheck.history.recording import delegation
from coatcheck.history.recording.annotations import Annotation
from coatcheck.history.recording.items import Answered, Asked, Item, Learned, session_of, without_flags
from coatcheck.history.recording.journal import Journal, is_conversation
from coatcheck.history.records import trimming
from coatcheck.history.records.writer import LOST, RecordingStep, RecordWriter
from coatcheck.history.scrubbing.due import DueScrubs
from coatcheck.history.scrubbing.guesses import LateGuesses
from coatcheck.history.scrubbing.schedule import schedule_scrub
from coatcheck.history.teammates import own_session
from coatcheck.masking.note import note
from coatcheck.model.entries import Entry
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import Exchange
from coatcheck.model.findings import Secret
from coatcheck.model.jsonio import Json
from coatcheck.model.limits import MIB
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
_DELIVERY_KEPT_SECONDS = 30 * DAY_SECONDS
_SWEPT_AT_EXIT_BYTES = 16 * MIB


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
    record_ids: Sequence[str] = ()


def request_of(exchange: Exchange) -> list[Entry]:
    return normalize.read_request(exchange.api, exchange.request) if is_conversation(exchange) else []


class Recorder:
    """Writes exchanges and annotations to the store. It is for one thread; a method that raises has written nothing."""

    def __init__(self, store: Store, workspace: Workspace, presence: Presence | None = None) -> None:
        """A gateway's has a `presence`, by which the sessions that it records count as running."""
        self._presence = presence
        settings = workspace.settings
        self._store, self._settings, self._workspace = store, settings, workspace
        self._note = note(settings.placeholder_prefix, settings.one_way)
        self._journal, self._records, self._figures = Journal(), RecordWriter(settings), FigureWriter()
        self._begun, self._in_clear = InFlight[_Begun](), InFlight[list[Secret]]()
        self._latest_sessions: deque[str] = deque()
        self._upkeep_left: Generator[None, None, None] | None = None
        self._scrubs, self._guesses = DueScrubs(store, workspace), LateGuesses()
        self._is_upkeep_stale = self._has_read_clock = False
        self._next_trim = 0.0

    def begin(self, exchange: Exchange) -> None:
        request = Asked(exchange, request_of(exchange), is_flagged=True)
        with self._writing(exchange.session) as (db, masker):
            begun = self._add_request(db, masker, request, request)
        self._begun.put(exchange, begun)
        self._in_clear.put(exchange, list(masker.newly_masked.values()))

    def finish(self, exchange: Exchange) -> None:
        begun, reply = self._begun.take(exchange), normalize.read_reply(exchange.api, exchange.reply)
        answer = Answered(exchange, reply, "", had_placeholders=True, is_flagged=True)
        with self._writing(exchange.session) as (db, masker):
            if not begun:
                request = Asked(exchange, request_of(exchange), is_flagged=True)
                begun = self._add_request(db, masker, request, request)
            in_clear = self._in_clear.take(exchange) or list(masker.newly_masked.values())
            self._add_reply(db, masker, answer, answer, begun)
        exposures.add_from_request(self._workspace.protection_of(exchange.session.project), exchange, in_clear)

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
                outcome = list(self._add_request(db, masker, item, without_flags(item)))
                protection = self._workspace.protection_of(item.exchange.session.project)
                exposures.add_from_request(protection, item.exchange, masker.newly_masked.values())
            elif not isinstance(item, Answered):
                self._add_annotation(db, item.session, item.annotation, masker)
            elif begun := _delivered(db, item.asked):
                self._add_reply(db, masker, item, without_flags(item), _Begun(*begun))
            else:
                raise RejectedError("a reply came without its request")
            db.execute(insert(deliveries), {"name": name, "time": time.time(), "outcome": outcome})

    def _add_request(self, db: Connection, masker: StorageMasker, flagged: Asked, plain: Asked) -> _Begun:
        """The two differ only for an item of the spool, in which some masking was done already."""
        session = delegation.session_of(db, own_session(db, plain.exchange.session), plain.entries)
        self._release_quiet_session(session.id)
        if self._presence and self._settings.history.enabled:
            self._presence.add(session.id)
        record_ids, reply_follows = [], 0
        if self._settings.record.enabled:
            step = RecordingStep(db, replace(flagged.exchange, session=session), masker, flagged.is_flagged)
            record_ids = self._records.add_request(step, flagged.entries)
        if self._settings.history.enabled and plain.entries:
            own = normalize.without_note(plain.entries, self._note)
            reply_follows = self._journal.add_request(db, replace(plain.exchange, session=session), own, masker)
        return _Begun(session.id, session.parent_id, reply_follows, record_ids)

    def _release_quiet_session(self, active_id: str) -> None:
        """What is remembered of a session only saves work, and is read again if it goes on."""
        self._latest_sessions.append(active_id)
        if len(self._latest_sessions) > _KEPT_REQUESTS:
            oldest = self._latest_sessions.popleft()
            if oldest not in self._latest_sessions:
                self._journal.release(oldest)
                self._records.release(oldest)

    def _add_reply(
        self, db: Connection, masker: StorageMasker, flagged: Answered, plain: Answered, begun: _Begun
    ) -> None:
        session = replace(plain.exchange.session, id=begun.session_id, parent_id=begun.parent_id)
        self._figures.add(db, plain.exchange)
        if self._settings.history.enabled:
            exchange = replace(plain.exchange, session=session)
            self._journal.add_reply(db, exchange, plain.reply, begun.reply_follows, masker)
            index.catch_up(db)
        if self._settings.record.enabled:
            step = RecordingStep(db, replace(flagged.exchange, session=session), masker, flagged.is_flagged)
            self._records.add_outcome(step, begun.record_ids)
            self._records.add_reply(step, flagged.reply if flagged.had_placeholders else Reply())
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
                if not self._has_read_clock:
                    # Before anything is written with a time that may be wrong.
                    believed_time(db)
                with self._guesses.watching(db, session.scope, masker):
                    yield db, masker
            self._has_read_clock = True
            self._is_upkeep_stale = True
        except Exception:
            self._guesses.forget()
            self._journal.forget()
            self._records.forget()
            self._figures.forget()
            raise

    def schedule_scrub(self, project: Project) -> None:
        self._records.forget_unkept()
        with self._store.writing() as db:
            schedule_scrub(db, project)
        self._is_upkeep_stale = self._scrubs.is_pending = True

    def count_lost(self, exchanges: int) -> None:
        with self._store.writing() as db:
            counters.add(db, LOST, exchanges)

    def upkeep_step(self) -> bool:
        """One short step of scrubbing, trimming or indexing. False when none is left for now."""
        steps, self._upkeep_left = self._upkeep_left or self._upkeep(), None
        for _ in steps:
            self._upkeep_left = steps
            return True
        # What was written since this round began may need a scrub.
        return self._is_upkeep_stale

    @property
    def is_scrub_pending(self) -> bool:
        """If so, upkeep has more to do after a rest."""
        return self._scrubs.is_pending

    def _upkeep(self) -> Generator[None, None, None]:
        self._is_upkeep_stale = False
        for _ in self._scrubs.background_steps():
            self._records.forget_unkept()
            yield
        with self._store.writing() as db:
            trimming.trim(db, self._settings.record)
            trim_figures(db)
        if time.monotonic() >= self._next_trim:
            yield from retention.enforce(self._store, self._settings.history)
            forgetting.forget_unused(self._store, self._workspace)
            with self._store.writing() as db:
                old = deliveries.c.time < believed_time(db) - _DELIVERY_KEPT_SECONDS
                db.execute(delete(deliveries).where(mine(db, deliveries), old))
            self._next_trim = time.monotonic() + _UPKEEP_SECONDS
        retention.reclaim(self._store)
        yield from retention.index_all(self._store)
        self._store.free_cache()

    def prepare_to_close(self) -> None:
        """The upkeep that follows gets a larger share of the sweep, so that short runs finish it between them."""
        self._scrubs.allow(_SWEPT_AT_EXIT_BYTES)
        self._is_upkeep_stale |= self.is_scrub_pending

    def close(self) -> None:
        if self._presence:
            self._presence.close()
        if self._upkeep_left:
            self._upkeep_left.close()
        self._store.close()


def _delivered(db: Connection, name: str) -> Json:
    """What came of a spool item, or None if it has not been delivered."""
    return db.scalar(select(deliveries.c.outcome).where(mine(db, deliveries), deliveries.c.name == name))
