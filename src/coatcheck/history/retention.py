"""Deleting history, by hand or by the user's caps, and giving the space back."""

import time
from collections.abc import Iterator

from sqlalchemy import Connection, delete, func, select

from coatcheck.model.settings import HistorySettings
from coatcheck.store import counters, index, texts
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import parts, sessions

DAY_SECONDS = 86_400

_FREED = "reclaim"
_REMOVED_TEXT = "rewrite"


def schedule_reclaim(db: Connection, *, rewrite: bool = False) -> None:
    """Asks the next `reclaim`, in any process, to free space. With `rewrite`, no trace of removed text stays."""
    counters.add(db, _REMOVED_TEXT if rewrite else _FREED)


def reclaim(store: Store) -> bool:
    """False if another process was in the way. It stays scheduled then, and is tried again after a later write."""
    with store.reading() as db:
        scheduled = {name: counters.read(db, name) for name in (_FREED, _REMOVED_TEXT)}
    if not any(scheduled.values()):
        return True
    if scheduled[_REMOVED_TEXT]:
        with store.writing() as db:
            index.compact(db)
    if not store.reclaim(rewrite=bool(scheduled[_REMOVED_TEXT])):
        return False
    with store.writing() as db:
        for name, seen in scheduled.items():
            counters.clear_if_unchanged(db, name, seen)
    return True


def index_all(store: Store) -> Iterator[None]:
    """Pauses between steps, so that the caller can do other work."""
    while True:
        with store.writing() as db:
            if not index.catch_up(db):
                return
        yield


def family(db: Connection, session_id: str) -> list[str]:
    """A session and its sub-agents, at any depth."""
    found = [session_id]
    for parent in found:
        found += [
            child
            for child in db.scalars(select(sessions.c.id).where(sessions.c.parent_id == parent, mine(db, sessions)))
            if child not in found
        ]
    return found


def delete_session(db: Connection, session_id: str) -> None:
    text_ids = set(db.scalars(select(parts.c.text_id).where(parts.c.session_id == session_id)))
    db.execute(delete(sessions).where(sessions.c.id == session_id))
    texts.drop_unused(db, text_ids)


def enforce(store: Store, caps: HistorySettings) -> Iterator[None]:
    """Deletes whole sessions, the least recently used first. The size cap spares the latest one."""
    if not (caps.keep_days or caps.keep_bytes):
        return
    cutoff = time.time() - caps.keep_days * DAY_SECONDS if caps.keep_days else 0
    with store.reading() as db:
        newer_size = func.sum(sessions.c.size).over(order_by=(sessions.c.updated_at.desc(), sessions.c.id))
        rows = db.execute(
            select(sessions.c.id, sessions.c.updated_at, sessions.c.size, newer_size.label("total")).where(
                mine(db, sessions)
            )
        ).all()
    for row in rows:
        if row.updated_at < cutoff or (caps.keep_bytes and row.total > max(caps.keep_bytes, row.size)):
            with store.writing() as db:
                if db.scalar(select(sessions.c.updated_at).where(sessions.c.id == row.id)) == row.updated_at:
                    delete_session(db, row.id)
                    schedule_reclaim(db)
            yield
