"""Adding one store to another, which may be in use and hold other people's rows.

Each session, batch of records and task is one transaction, and what is there already is left alone.
So a copy that was cut short is simply run again.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, insert, select

from coatcheck.history import retention
from coatcheck.history.scrubbing.schedule import SCHEDULED, unswept_paths
from coatcheck.history.teammates import own_id
from coatcheck.model.jsonio import JsonObject
from coatcheck.store import counters, texts
from coatcheck.store.database import Store, upsert
from coatcheck.store.owners import Owner
from coatcheck.store.schema import (
    checkouts,
    chunks,
    entries,
    events,
    figures,
    parts,
    records,
    requests,
    sessions,
    transcripts,
    turns,
)
from coatcheck.store.schema import texts as bodies
from coatcheck.store.task_tables import task_events, task_guests, task_links, tasks

_ROWS_AT_ONCE = 200


@dataclass(slots=True)
class Copied:
    sessions: int = 0
    records: int = 0
    tasks: int = 0
    already_there: int = 0


def copy_store(source: Store, target: Store) -> Copied:
    """As the source was at one moment. Its user's rows become the user's there, and teammates' stay theirs."""
    with source.reading() as db:
        copy = _Copy(db, source, target)
        copy.sessions()
        copy.records()
        copy.tasks()
        copy.missing_rows(checkouts)
        copy.missing_rows(figures)
        copy.scheduled_scrubs()
    for _ in retention.index_all(target):
        pass
    return copy.done


class _Copy:
    def __init__(self, db: Connection, source: Store, target: Store) -> None:
        self._db, self._own, self._target = db, source.owner.id, target
        self._chunk_ids: dict[int, int] = {}
        self.done = Copied()

    def sessions(self) -> None:
        for session in self._db.execute(select(sessions).order_by(sessions.c.started_at)).all():
            with self._writing(session.owner) as db:
                new_id = own_id(db, session.id)
                if _has(db, sessions.c.id, new_id):
                    self.done.already_there += 1
                    continue
                parent_id = session.parent_id and own_id(db, session.parent_id)
                db.execute(insert(sessions), _values(session, id=new_id, parent_id=parent_id))
                self._contents(db, session.id, new_id)
                self.done.sessions += 1
        for batch in self._batches(select(transcripts).order_by(transcripts.c.owner)):
            for owner, rows in groupby(batch, lambda row: row.owner):
                with self._writing(owner) as db:
                    values = [_values(row, session_id=own_id(db, row.session_id)) for row in rows]
                    db.execute(upsert(db, transcripts), values)

    def _contents(self, db: Connection, old_id: str, new_id: str) -> None:
        for table in (turns, entries, events, requests):
            for batch in self._rows(table, table.c.session_id == old_id):
                db.execute(insert(table), [_values(row, "id", session_id=new_id) for row in batch])
        with_bodies = select(parts, bodies.c.body).join(bodies, bodies.c.id == parts.c.text_id)
        for batch in self._batches(with_bodies.where(parts.c.session_id == old_id).order_by(parts.c.seq)):
            pairs = zip(batch, texts.put(db, [row.body for row in batch]), strict=True)
            db.execute(insert(parts), [_values(row, "body", session_id=new_id, text_id=new) for row, new in pairs])

    def records(self) -> None:
        for batch in self._batches(select(records).order_by(records.c.number)):
            for (owner, session_id), rows in groupby(batch, lambda row: (row.owner, row.session_id)):
                with self._writing(owner) as db:
                    self._records_of_session(db, list(rows), own_id(db, session_id))

    def _records_of_session(self, db: Connection, rows: list[Row[Any]], session_id: str) -> None:
        there = set(db.scalars(select(records.c.id).where(records.c.id.in_([row.id for row in rows]))))
        # A gateway may have trimmed what an earlier transaction copied.
        alive = set(db.scalars(select(chunks.c.id).where(chunks.c.session_id == session_id)))
        for row in (row for row in rows if row.id not in there):
            for old_id in row.chunk_ids:
                if self._chunk_ids.get(old_id) not in alive:
                    self._chunk_ids[old_id] = self._chunk(db, old_id, session_id)
                    alive.add(self._chunk_ids[old_id])
            chunk_ids = [self._chunk_ids[old_id] for old_id in row.chunk_ids]
            db.execute(insert(records), _values(row, "number", session_id=session_id, chunk_ids=chunk_ids))
            self.done.records += 1
        self.done.already_there += len(there)

    def _chunk(self, db: Connection, old_id: int, session_id: str) -> int:
        chunk = self._db.execute(select(chunks).where(chunks.c.id == old_id)).one()
        same = db.scalar(select(chunks.c.id).filter_by(session_id=session_id, digest=chunk.digest))
        return int(
            same or db.scalar(insert(chunks).returning(chunks.c.id), _values(chunk, "id", session_id=session_id))
        )

    def tasks(self) -> None:
        for task_id, owner in self._db.execute(select(tasks.c.id, tasks.c.owner)).all():
            with self._writing(owner) as db:
                if _has(db, tasks.c.id, task_id):
                    self.done.already_there += 1
                    continue
                for column in (tasks.c.id, task_events.c.task_id, task_links.c.task_id, task_guests.c.task_id):
                    for batch in self._rows(column.table, column == task_id):
                        db.execute(insert(column.table), list(map(self._with_its_owner, batch)))
                self.done.tasks += 1

    def missing_rows(self, table: Table) -> None:
        for batch in self._batches(select(table)):
            with self._target.writing() as db:
                db.execute(upsert(db, table), list(map(self._with_its_owner, batch)))

    def scheduled_scrubs(self) -> None:
        with self._target.writing() as db:
            for path in unswept_paths(self._db):
                counters.add(db, SCHEDULED + path)

    def _writing(self, owner: str) -> AbstractContextManager[Connection]:
        return self._target.writing(None if owner == self._own else Owner(owner))

    def _with_its_owner(self, row: Row[Any]) -> JsonObject:
        """For rows of several owners that are written together."""
        values: JsonObject = row._asdict()
        return values | {"owner": self._target.owner.id} if values.get("owner") == self._own else values

    def _rows(self, table: Table, which: ColumnElement[bool]) -> Iterator[Sequence[Row[Any]]]:
        return self._batches(select(table).where(which).order_by(*table.primary_key))

    def _batches(self, query: Select[Any]) -> Iterator[Sequence[Row[Any]]]:
        with self._db.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
            yield from rows.partitions()


def _has(db: Connection, column: ColumnElement[str], value: str) -> bool:
    return db.scalar(select(column).where(column == value)) is not None


def _values(row: Row[Any], *left_out: str, **changed: Any) -> JsonObject:
    """The target fills in the owner, and what it numbers itself."""
    return {name: value for name, value in row._asdict().items() if name not in ("owner", *left_out)} | changed
