"""Masking a session's snapshots again. A record that changes says so, since it no longer shows what was sent."""

from collections import Counter
from collections.abc import Iterator

from sqlalchemy import Connection, select, update

from coatcheck.history.records.snapshot import Chunk, remasked
from coatcheck.history.records.trimming import disk_size
from coatcheck.history.retention import schedule_reclaim
from coatcheck.history.scrubbing.sessions import scrub_columns
from coatcheck.project.storage import StorageMasker
from coatcheck.store.database import Store
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches, digest_of

_CHUNKS_A_STEP = 20


def steps(store: Store, session_id: str, masker: StorageMasker, known_only: bool) -> Iterator[int]:
    """Yields how many chunks each step changed."""
    with store.reading() as db:
        ids = db.scalars(select(chunks.c.id).where(chunks.c.session_id == session_id)).all()
    for batch in batches(ids, _CHUNKS_A_STEP):
        with store.reading() as db:
            rows = db.execute(select(chunks.c.id, chunks.c.data).where(chunks.c.id.in_(batch))).all()
        changes = {}
        for chunk_id, data in rows:
            old = Chunk.unpack(data)
            if (new := remasked(old, masker, known_only=known_only)) is not old:
                changes[chunk_id] = old, new
        if changes:
            with store.writing() as db:
                _replace(db, session_id, changes)
        yield len(changes)
    yield scrub_columns(store, session_id, records, ("subject", "reason"), masker)


def _replace(db: Connection, session_id: str, changes: dict[int, tuple[Chunk, Chunk]]) -> None:
    for chunk_id, (_, new) in changes.items():
        data = new.pack()
        values = {"data": data, "digest": digest_of(data), "size": disk_size(len(data))}
        db.execute(update(chunks).where(chunks.c.id == chunk_id), values)
    for row in db.execute(select(records).where(records.c.session_id == session_id)).all():
        if changed := [changes[chunk_id] for chunk_id in row.chunk_ids if chunk_id in changes]:
            counts = Counter[str](row.hit_counts)
            counts.update(hit.type for _, new in changed for hit in new.hits)
            counts.subtract(hit.type for old, _ in changed for hit in old.hits)
            db.execute(
                update(records).where(records.c.number == row.number), {"scrubbed": True, "hit_counts": dict(+counts)}
            )
    schedule_reclaim(db, rewrite=True)
