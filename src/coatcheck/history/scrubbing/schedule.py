"""The scrubbing that is still to be done, as counters in the store."""

from collections.abc import Iterable

from sqlalchemy import Connection, select, union

from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.store import counters
from coatcheck.store.owners import mine
from coatcheck.store.schema import records, sessions

SCHEDULED = "scrub:"
"""With a project's path: it needs a sweep that has not begun."""
SWEEPING = "sweeping:"
"""With a project's path: the position of its sweep."""
QUEUED = "queued:"
"""With a session's id: it may hold a known value in clear."""


def path_of(project: Project) -> str:
    return storable(str(project.path))


def schedule_scrub(db: Connection, project: Project) -> None:
    counters.add(db, SCHEDULED + path_of(project))


def unswept_paths(db: Connection) -> list[str]:
    """The projects whose sweep is scheduled or under way."""
    return list(counters.starting_with(db, SWEEPING) | counters.starting_with(db, SCHEDULED))


def cancel_sweeps(db: Connection, paths: Iterable[str]) -> None:
    for path in paths:
        counters.put(db, SCHEDULED + path, 0)
        counters.put(db, SWEEPING + path, 0)


def queue_sessions(db: Connection, session_ids: Iterable[str]) -> None:
    for session_id in session_ids:
        counters.add(db, QUEUED + session_id)


def queue_scope(db: Connection, scope: str) -> None:
    """All that share a session's guesses: it, its parent and its sub-agents."""
    with_history = select(sessions.c.id).where(sessions.c.scope == scope, mine(db, sessions))
    with_records = select(records.c.session_id).where(records.c.scope == scope, mine(db, records))
    queue_sessions(db, db.scalars(union(with_history, with_records)).all())


def is_pending(db: Connection) -> bool:
    return bool(unswept_paths(db) or counters.starting_with(db, QUEUED))
