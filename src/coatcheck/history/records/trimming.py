"""Keeping records within their age and their share of the disk. History is never touched."""

import time

from sqlalchemy import ColumnElement, Connection, delete, func, select, true

from coatcheck.history.clock import DAY_SECONDS, believed_time
from coatcheck.history.retention import schedule_reclaim
from coatcheck.model.settings import RecordSettings
from coatcheck.store.owners import mine
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches

_PAGE_BYTES = 4096
_ROW_BYTES = 60
_INDEX_BYTES = 100


def disk_size(length: int) -> int:
    """What a row takes at most: its share of whole pages, and its entries in the indexes."""
    length += _ROW_BYTES
    pages = _PAGE_BYTES // (_PAGE_BYTES // length) if length < _PAGE_BYTES else -(-length // _PAGE_BYTES) * _PAGE_BYTES
    return pages + _INDEX_BYTES


def disk_use(db: Connection) -> int:
    return sum(db.scalar(select(func.sum(table.c.size)).where(mine(db, table))) or 0 for table in (records, chunks))


def slack(limits: RecordSettings) -> int:
    """How much may be written between one trimming and the next."""
    return limits.keep_bytes // 16


def expired(limits: RecordSettings) -> ColumnElement[bool]:
    """For hiding, which a wrong clock does not make final."""
    return records.c.time < time.time() - limits.keep_days * DAY_SECONDS


def trim(db: Connection, limits: RecordSettings) -> None:
    remove(db, records.c.time < believed_time(db) - limits.keep_days * DAY_SECONDS)
    if disk_use(db) <= limits.keep_bytes - slack(limits):
        return
    # Going well below the cap leaves room for many writes before the next trimming.
    room, counted = limits.keep_bytes - 2 * slack(limits), set[int]()
    sizes = {row.id: row.size for row in db.execute(select(chunks.c.id, chunks.c.size).where(mine(db, chunks)))}
    newest_first = select(records.c.number, records.c.size, records.c.chunk_ids).order_by(records.c.number.desc())
    for number, size, chunk_ids in db.execute(newest_first.where(mine(db, records))).all():
        room -= size + sum(sizes.get(chunk_id, 0) for chunk_id in set(chunk_ids) - counted)
        counted.update(chunk_ids)
        if room < 0:
            remove(db, records.c.number <= number)
            return


def clear(db: Connection, session_id: str | None) -> int:
    return remove(db, records.c.session_id == session_id if session_id else true())


def remove(db: Connection, which: ColumnElement[bool]) -> int:
    """Deletes the owner's records, and the chunks that only they used. Returns how many."""
    owners = db.scalars(delete(records).where(which, mine(db, records)).returning(records.c.session_id)).all()
    for session_id in set(owners):
        unused = set(db.scalars(select(chunks.c.id).where(chunks.c.session_id == session_id)))
        unused.difference_update(*db.scalars(select(records.c.chunk_ids).where(records.c.session_id == session_id)))
        for batch in batches(sorted(unused)):
            db.execute(delete(chunks).where(chunks.c.id.in_(batch)))
    if owners:
        schedule_reclaim(db)
    return len(owners)
