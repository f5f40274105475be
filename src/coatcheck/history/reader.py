"""Reading history. Every read is bounded unless it says `full`, and is masked again on its way out."""

from collections.abc import Iterator
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, select

from coatcheck.history import entries, ids, search, usage
from coatcheck.history.activity import Activity, activity
from coatcheck.history.endings import Endings, is_stop
from coatcheck.history.entries import LARGEST_CHUNK
from coatcheck.history.exposure_marks import ExposureMarks
from coatcheck.history.rows import project_of
from coatcheck.history.search import Match, Query
from coatcheck.history.usage import Grouping, UsageTotal
from coatcheck.history.views import (
    Binding,
    Counts,
    PayloadChunk,
    Request,
    Session,
    SessionFilter,
    StoredEntry,
    StoredEvent,
    Turn,
    turn_id,
)
from coatcheck.model.entries import Usage
from coatcheck.model.errors import NotFoundError
from coatcheck.model.sessions import named_session_id
from coatcheck.model.text import storable
from coatcheck.project.storage import AS_STORED, StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.store.schema import events, requests, sessions, turns


class History:
    """Finds, lists and searches the sessions in the store."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store, self._workspace, self._project = store, workspace, workspace.project

    def find(self, typed: str) -> "SessionReader":
        """By its id, the start of its id, the id that its agent uses, or the name that it has in this project."""
        if self._must_not_send(typed, known_only=True):
            raise NotFoundError("no session has that id. `coatcheck history list` shows them")
        with self._store.reading() as db:
            try:
                session_id = ids.resolve(db, sessions.c.id, typed, "session", "coatcheck history list")
                row = db.execute(select(sessions).where(sessions.c.id == session_id)).one()
            except NotFoundError:
                is_named = sessions.c.id == named_session_id(self._project, typed.strip())
                native = select(sessions).where(is_named | (sessions.c.native_id == storable(typed).strip()))
                if (found := db.execute(native.order_by(sessions.c.updated_at.desc())).first()) is None:
                    raise
                row = found
            [session] = self._described(db, [row])
        protection = self._workspace.protection_of(project_of(row)) if self._store.owns(row) else None
        masker = StorageMasker(protection, row.scope) if protection else AS_STORED
        return SessionReader(self, self._store, session, masker, ExposureMarks(protection, session.id, masker))

    def sessions(self, which: SessionFilter, limit: int, offset: int = 0) -> list[Session]:
        """The most recently used first, sub-agents included. One that only made side calls is left out."""
        with self._store.reading() as db:
            query = select(sessions).where(sessions.c.turn_count > 0, *search.conditions(db, which))
            page = query.order_by(sessions.c.updated_at.desc(), sessions.c.id).limit(limit).offset(offset)
            return self._described(db, list(db.execute(page)))

    def is_among(self, which: SessionFilter, session_id: str) -> bool:
        with self._store.reading() as db:
            query = select(sessions.c.id).where(sessions.c.id == session_id, *search.conditions(db, which))
            return db.scalar(query) is not None

    def children(self, session_id: str, limit: int | None = 200) -> list[Session]:
        query = select(sessions).where(sessions.c.parent_id == session_id, sessions.c.turn_count > 0)
        with self._store.reading() as db:
            return self._described(db, list(db.execute(query.order_by(sessions.c.started_at).limit(limit))))

    def activity(self) -> dict[str, Activity]:
        return activity(self._store, self._workspace.home)

    def search(self, query: Query, limit: int) -> list[Match]:
        is_secret = self._must_not_send(query.text[: search.LONGEST_QUERY], known_only=False)
        with self._store.reading() as db:
            return search.search(db, query, limit, self._listed, is_secret=is_secret)

    def usage(self, by: Grouping, which: SessionFilter, limit: int) -> list[UsageTotal]:
        with self._store.reading() as db:
            return usage.totals(db, by, search.conditions(db, which), limit)

    def _must_not_send(self, typed: str, *, known_only: bool) -> bool:
        """People search for a secret to see that it is not there, and a server may log every query."""
        if not self._store.is_shared:
            return False
        return bool(self._workspace.storage_masker(self._project, "typed").mask(typed, known_only=known_only) != typed)

    def _listed(self, row: Row[Any], text: str) -> str:
        """A list does not wait for the files of every project in it to be searched: only this one's are."""
        if row.project_path != str(self._project.path):
            return text
        return self._workspace.storage_masker(self._project, row.scope).text(text, known_only=True)

    def _described(self, db: Connection, rows: list[Row[Any]]) -> list[Session]:
        tokens = usage.of_sessions(db, [row.id for row in rows])
        return [
            Session(
                id=row.id,
                parent_id=row.parent_id,
                title=row.title and self._listed(row, row.title),
                project=row.project_path,
                user=row.user,
                machine=row.machine,
                adapter=row.adapter,
                instance=row.instance,
                binding=Binding(row.binding_state, row.binding_revision, row.native_id),
                metadata_keys=sorted(row.metadata),
                model=row.model,
                started_at=row.started_at,
                updated_at=row.updated_at,
                counts=Counts(row.turn_count, row.entry_count, row.event_count),
                usage=tokens.get(row.id) or Usage(),
            )
            for row in rows
        ]


class SessionReader:
    """Reads one session. Its entries, turns and events are numbered from 1 without gaps, so a page is a range."""

    def __init__(
        self, history: History, store: Store, session: Session, masker: StorageMasker, exposures: ExposureMarks
    ) -> None:
        self._history, self._store, self._masker = history, store, masker
        self.session, self.exposures = session, exposures

    def entries(self, first: int = 1, last: int | None = None, *, full: bool = False) -> Iterator[StoredEntry]:
        """Only a few are in memory at a time. Without `full`, a payload is a preview."""
        last = self.session.counts.entries if last is None else last
        with self._store.reading() as db:
            for page in entries.pages(db, self.session.id, max(first, 1), last, full=full):
                yield from map(entries.with_previews, self._masker.entries(page, known_only=True))

    def payload_chunk(self, payload_id: str, offset: int = 0, size: int = LARGEST_CHUNK) -> PayloadChunk:
        with self._store.reading() as db:
            chunk = entries.payload_chunk(db, self.session.id, payload_id, offset, size)
        return msgspec.structs.replace(chunk, text=self._masker.text(chunk.text, known_only=True))

    def payload_offset(self, payload_id: str, text: str) -> int | None:
        """Of the chunk in which a search finds this text."""
        with self._store.reading() as db:
            return entries.payload_offset(db, self.session.id, payload_id, text)

    def sub_agents(self) -> Iterator["SessionReader"]:
        """Also those of its sub-agents, each after its parent."""
        waiting, seen = self._history.children(self.session.id, None)[::-1], {self.session.id}
        while waiting:
            if (child := waiting.pop()).id not in seen:
                seen.add(child.id)
                yield self._history.find(child.id)
                waiting += self._history.children(child.id, None)[::-1]

    def endings(self) -> Endings:
        session = self.session
        query = select(events).where(events.c.session_id == session.id, events.c.type == "approval")
        with self._store.reading() as db:
            approvals = {
                (row.turn, row.call_id): row.data.get("status") for row in db.execute(query.order_by(events.c.seq))
            }
        return Endings(
            session.adapter, approvals, session.counts.turns if session.id in self._history.activity() else None
        )

    def turns(self, first: int = 1, last: int | None = None) -> list[Turn]:
        numbers = turns.c.number.between(first, self.session.counts.turns if last is None else last)
        with self._store.reading() as db:
            rows = db.execute(
                select(turns).where(turns.c.session_id == self.session.id, numbers).order_by(turns.c.number)
            )
            return [
                Turn(
                    turn_id(row.session_id, row.number),
                    row.number,
                    row.native_id,
                    row.status,
                    row.started_at,
                    row.finished_at,
                    self._masker.mask(row.error, known_only=True),
                    is_stop(self.session.adapter, row.error),
                )
                for row in rows
            ]

    def events(self, first: int = 1, limit: int | None = None) -> list[StoredEvent]:
        """Also those that came after the session was opened, so polling this follows a live session."""
        query = select(events).where(events.c.session_id == self.session.id, events.c.seq >= first)
        with self._store.reading() as db:
            rows = db.execute(query.order_by(events.c.seq).limit(limit)).all()
        masked = self._masker.mask([[row.call_id, row.data] for row in rows], known_only=True)
        return [
            StoredEvent(row.type, row.time, call_id, data, seq=row.seq, turn=row.turn)
            for row, (call_id, data) in zip(rows, masked, strict=True)
        ]

    def requests(self, limit: int | None = None) -> list[Request]:
        """The latest, oldest first."""
        query = select(requests).where(requests.c.session_id == self.session.id).order_by(requests.c.id.desc())
        with self._store.reading() as db:
            rows = db.execute(query.limit(limit)).all()
        return [
            Request(
                row.time,
                row.purpose,
                row.model,
                Usage(row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens),
                row.http_status,
                row.seconds,
                row.mask_seconds,
                row.restore_seconds,
            )
            for row in reversed(rows)
        ]

    def usage(self, by: Grouping, limit: int = 100) -> list[UsageTotal]:
        with self._store.reading() as db:
            return usage.totals(db, by, [sessions.c.id == self.session.id], limit)
