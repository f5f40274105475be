"""Deleting history, by hand or by the user's caps, and giving the space back."""

from collections.abc import Iterator

from sqlalchemy import Connection, delete, func, select

from coatcheck.history import forgetting
from coatcheck.history.clock import DAY_SECONDS, believed_time
from coatcheck.model.settings import HistorySettings
from coatcheck.store import counters, index, texts
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import parts, sessions

_FREED = "reclaim"
_REMOVED_TEXT = "rewrite"
_TO_COMPACT = "compact"
_COMPACTING = "compacting"


def schedule_reclaim(db: Connection, *, rewrite: bool = False) -> None:
    """Asks the next `reclaim`, in any process, to free space. With `rewrite`, no trace of removed text stays."""
    counters.add(db, _REMOVED_TEXT if rewrite else _FREED)


def schedule_compaction(db: Connection) -> None:
    """The search index keeps the trigrams of a removed text until it is compacted."""
    counters.add(db, _TO_COMPACT)


def is_compaction_due(db: Connection) -> bool:
    return bool(counters.read(db, _TO_COMPACT) or counters.read(db, _COMPACTING))


def compact_some(store: Store) -> int:
    """One step of a compaction that is due. Returns the work done, in bytes, which is 0 when none is left."""
    with store.reading() as db:
        if not is_compaction_due(db):
            return 0
    with store.writing() as db:
        size = index.compact_some(db, is_first=False) if counters.read(db, _COMPACTING) else 0
        if not size and counters.read(db, _TO_COMPACT):
            counters.put(db, _TO_COMPACT, 0)
            size = index.compact_some(db, is_first=True)
        counters.put(db, _COMPACTING, size)
        schedule_reclaim(db)
    return size


def reclaim(store: Store) -> bool:
    """False if another process was in the way. It stays scheduled then, and is tried again after a later write."""
    with store.reading() as db:
        scheduled = {name: counters.read(db, name) for name in (_FREED, _REMOVED_TEXT)}
    if not any(scheduled.values()):
        return True
    if scheduled[_REMOVED_TEXT]:
        with store.writing() as db:
            index.compact(db)
            counters.put(db, _TO_COMPACT, 0)
            counters.put(db, _COMPACTING, 0)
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
    with store.writing() as db:
        cutoff = believed_time(db) - caps.keep_days * DAY_SECONDS if caps.keep_days else 0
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
                    forgetting.list_scopes(db, forgetting.scopes_of(db, row.id))
                    delete_session(db, row.id)
                    schedule_reclaim(db)
            yield
