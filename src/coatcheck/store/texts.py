"""Bodies of messages, each stored once however many entries hold it."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import Connection, delete, exists, select

from coatcheck.model.text import storable, to_bytes
from coatcheck.store import index
from coatcheck.store.database import insert_rows
from coatcheck.store.owners import mine, owner_of
from coatcheck.store.schema import parts, texts

T = TypeVar("T")


def digest_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """A statement takes only so many parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


def put(db: Connection, bodies: Sequence[str]) -> list[int]:
    """The id of each body. Search finds a new one at once, and quickly after `index.catch_up`."""
    ids: list[int] = []
    owner = owner_of(db)
    for batch in batches(bodies):
        cleaned = [storable(body) for body in batch]
        measures = [(digest_of(data), len(data)) for data in map(to_bytes, cleaned)]
        digests = [digest for digest, _ in measures]
        known = _ids(db, digests)
        new = {
            digest: {"owner": owner, "digest": digest, "length": length, "body": body}
            for (digest, length), body in zip(measures, cleaned, strict=True)
            if digest not in known
        }
        if new:
            # With RETURNING, SQLite would copy each body twice more.
            insert_rows(db, texts, list(new.values()))
            known |= _ids(db, list(new))
        ids += [known[digest] for digest in digests]
    return ids


def _ids(db: Connection, digests: list[bytes]) -> dict[bytes, int]:
    rows = db.execute(select(texts.c.digest, texts.c.id).where(texts.c.digest.in_(digests), mine(db, texts)))
    return {row.digest: row.id for row in rows}


def drop_unused(db: Connection, candidates: Iterable[int]) -> None:
    for batch in batches(sorted(candidates)):
        unused = texts.c.id.in_(batch) & ~exists().where(parts.c.text_id == texts.c.id)
        index.remove(db, unused)
        db.execute(delete(texts).where(unused))
