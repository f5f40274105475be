"""Scrubbing one session's records. What is masked here had been sent in clear, and its record says so from now on."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select, update

from coatcheck.history.records.images import remasked
from coatcheck.history.records.snapshot import Chunk, HitCounts, count_columns, count_hits
from coatcheck.history.records.trimming import disk_size
from coatcheck.history.scrubbing.erasing import Eraser, count_change
from coatcheck.history.scrubbing.sessions import scrub_columns
from coatcheck.project.storage import StorageMasker
from coatcheck.store.database import Store
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches, digest_of

RECORD_TEXTS = ("subject", "reason", "block")
_CHUNKS_A_STEP = 20


def steps(store: Store, session_id: str, masker: StorageMasker, known_only: bool, eraser: Eraser) -> Iterator[int]:
    """Yields how many chunks each step changed."""
    with store.reading() as db:
        ids = db.scalars(select(chunks.c.id).where(chunks.c.session_id == session_id)).all()
    for batch in batches(ids, _CHUNKS_A_STEP):
        yield _scrub_chunks(store, session_id, batch, masker, known_only, eraser)
    yield scrub_columns(store, session_id, records, RECORD_TEXTS, masker)


def _scrub_chunks(
    store: Store, session_id: str, ids: Sequence[int], masker: StorageMasker, known_only: bool, eraser: Eraser
) -> int:
    def read(db: Connection) -> dict[int, bytes]:
        query = select(chunks.c.id, chunks.c.data).where(chunks.c.id.in_(ids), chunks.c.session_id == session_id)
        return {row.id: row.data for row in db.execute(query)}

    while True:
        with store.reading() as db:
            stored = read(db)
        changes = {}
        for chunk_id, data in stored.items():
            old = Chunk.unpack(data)
            if (new := remasked(old, masker, known_only=known_only)) is not old:
                changes[chunk_id] = old, new
                eraser.add_compressed(data)
        if not changes:
            return 0
        with store.writing() as db:
            if read(db) == stored:
                _replace(db, session_id, changes)
                return len(changes)


def _replace(db: Connection, session_id: str, changes: dict[int, tuple[Chunk, Chunk]]) -> None:
    for chunk_id, (_, new) in changes.items():
        data = new.pack()
        values = {"data": data, "digest": digest_of(data), "size": disk_size(len(data))}
        db.execute(update(chunks).where(chunks.c.id == chunk_id), values)
    for row in db.execute(select(records).where(records.c.session_id == session_id)).all():
        if changed := [changes[chunk_id] for chunk_id in row.chunk_ids if chunk_id in changes]:
            counts = HitCounts({(False, kind): count for kind, count in row.hit_counts.items()})
            counts.update({(True, kind): count for kind, count in (row.unmasked_counts or {}).items()})
            counts.update(count_hits(hit for _, new in changed for hit in new.hits))
            counts.subtract(count_hits(hit for old, _ in changed for hit in old.hits))
            columns = count_columns(counts)
            columns["scrubbed"] = row.scrubbed or columns["unmasked_counts"] != (row.unmasked_counts or {})
            db.execute(update(records).where(records.c.number == row.number), columns)
    count_change(db)
