"""Masking stored text again, with what has been learned since it was written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Table, select, update

from coatcheck.history import entries as stored_entries
from coatcheck.history import retention
from coatcheck.history.boundary import Boundary, Redactors
from coatcheck.history.records import scrubbing
from coatcheck.history.turns import typed_text
from coatcheck.history.writer import title_from
from coatcheck.model import jsonio
from coatcheck.model.sessions import Project
from coatcheck.store import counters, texts
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import entries, events, parts, records, requests, sessions, turns
from coatcheck.store.schema import texts as bodies

OWED = "scrub:"
_ENTRIES_A_STEP = 100
_SHORT_TEXTS = {
    sessions: ("title", "instance", "native_id", "model", "metadata"),
    turns: ("native_id", "error"),
    entries: ("native_id", "native_parent_id", "model", "error"),
    parts: ("call_id", "name"),
    events: ("call_id", "data"),
    requests: ("model",),
}


@dataclass(slots=True)
class Scrubbed:
    sessions: int = 0
    """How many were read."""
    texts: int = 0
    """How many changed."""


def owe(db: Connection, project: Project) -> None:
    """The debt is stored, so that another process finishes what this one leaves undone."""
    counters.add(db, OWED + texts.storable(str(project.path)))


def is_owed(db: Connection) -> bool:
    return bool(counters.starting_with(db, OWED))


def pay(store: Store, redactors: Redactors) -> Iterator[None]:
    with store.reading() as db:
        owed = counters.starting_with(db, OWED)
    for path, seen in owed.items():
        yield from steps(store, redactors, Scrubbed(), project_path=path, known_only=True)
        with store.writing() as db:
            counters.settle(db, OWED + path, seen)


def steps(
    store: Store,
    redactors: Redactors,
    tally: Scrubbed,
    *,
    project_path: str | None = None,
    session_ids: list[str] | None = None,
    known_only: bool = False,
) -> Iterator[None]:
    """Scrubs in short steps, pausing between them. `retention.reclaim` then removes the old bytes."""
    with store.reading() as db:
        found = {row.id: row for table in (records, sessions) for row in _owners(db, table, project_path, session_ids)}
    for session_id, owner in found.items():
        boundary = Boundary.of(redactors, owner)
        with store.reading() as db:
            last = db.scalar(select(sessions.c.entry_count).where(sessions.c.id == session_id)) or 0
        for first in range(1, last + 1, _ENTRIES_A_STEP):
            tally.texts += _scrub_bodies(store, session_id, first, boundary, known_only)
            yield
        for table, names in _SHORT_TEXTS.items():
            tally.texts += _scrub_columns(store, session_id, table, names, boundary)
        for changed in scrubbing.steps(store, session_id, boundary, known_only):
            tally.texts += changed
            yield
        tally.texts += _scrub_columns(store, session_id, records, ("subject", "reason"), boundary)
        tally.sessions += 1
        yield


def _owners(db: Connection, table: Table, project_path: str | None, session_ids: list[str] | None) -> list[Row[Any]]:
    session_id = _session_column(table)
    query = select(session_id.label("id"), table.c.scope, table.c.project_root, table.c.project_path).distinct()
    query = query.where(mine(db, table))
    if project_path is not None:
        query = query.where(table.c.project_path == project_path)
    return list(db.execute(query if session_ids is None else query.where(session_id.in_(session_ids))))


def _session_column(table: Table) -> Any:
    return table.c.id if table is sessions else table.c.session_id


def _scrub_bodies(store: Store, session_id: str, first: int, boundary: Boundary, known_only: bool) -> int:
    """Texts are shared, also with projects that know other secrets, so a changed one is stored anew."""
    span = (parts.c.session_id == session_id) & parts.c.seq.between(first, first + _ENTRIES_A_STEP - 1)
    with store.reading() as db:
        query = select(parts.c.text_id, parts.c.field, bodies.c.body).join(bodies, bodies.c.id == parts.c.text_id)
        rows = db.execute(query.where(span)).all()
    values = [jsonio.loads(row.body) if row.field == "arguments" else row.body for row in rows]
    changes = {
        (row.text_id, row.field): jsonio.dumps_text(new) if row.field == "arguments" else new
        for row, old, new in zip(rows, values, boundary.value(values, scanned=known_only), strict=True)
        if new != old
    }
    if changes:
        with store.writing() as db:
            for (text_id, name), new_id in zip(changes, texts.put(db, list(changes.values())), strict=True):
                db.execute(
                    update(parts).where(span, parts.c.text_id == text_id, parts.c.field == name), {"text_id": new_id}
                )
            texts.drop_unused(db, {text_id for text_id, _ in changes})
            _retitle(db, session_id)
            _note_change(db, session_id)
    return len(changes)


def _retitle(db: Connection, session_id: str) -> None:
    """A title that was cut from a prompt may end in half a secret, which masking it again would not find."""
    if seq := db.scalar(select(sessions.c.title_seq).where(sessions.c.id == session_id)):
        prompt = "".join(map(typed_text, stored_entries.load(db, session_id, seq, seq, full=False)))
        db.execute(update(sessions).where(sessions.c.id == session_id), {"title": title_from(prompt)})


def _scrub_columns(store: Store, session_id: str, table: Table, names: tuple[str, ...], boundary: Boundary) -> int:
    keys = list(table.primary_key)
    with store.reading() as db:
        rows = db.execute(select(*keys, *(table.c[name] for name in names)).where(_session_column(table) == session_id))
        found = [(row[: len(keys)], list(row[len(keys) :])) for row in rows]
    # Most values repeat, so each is searched once.
    distinct = {repr(value): value for _, values in found for value in values}
    masked = dict(zip(distinct, boundary.value(list(distinct.values()), scanned=True), strict=True))
    changes = [(key, new) for key, old in found if (new := [masked[repr(value)] for value in old]) != old]
    if changes:
        with store.writing() as db:
            for key, new in changes:
                same = (column == value for column, value in zip(keys, key, strict=True))
                db.execute(update(table).where(*same), dict(zip(names, new, strict=True)))
            _note_change(db, session_id)
    return len(changes)


def _note_change(db: Connection, session_id: str) -> None:
    db.execute(update(sessions).where(sessions.c.id == session_id).values(revision=sessions.c.revision + 1))
    retention.owe_reclaim(db, rewrite=True)
