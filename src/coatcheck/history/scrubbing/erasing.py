"""Erasing: after a scrub, no old byte may stay in the store's file.

SQLite zeroes what it deletes, but now and then a page keeps a stale copy of a row that once moved. Only rewriting the
whole file ends those. So the file is searched for samples of what was removed, and rewritten only if one is there.
"""

from collections.abc import Iterable

from sqlalchemy import Connection

from coatcheck.history import retention
from coatcheck.model import jsonio
from coatcheck.model.text import to_bytes
from coatcheck.store import counters
from coatcheck.store.database import Store

_UNERASED = "unerased"
_SAMPLE_BYTES = 12
_COMPRESSED_SAMPLE_BYTES = 32
_MOST_SAMPLES = 20_000


def count_change(db: Connection) -> None:
    """In the transaction of each scrub, so that it is erased even if this process ends first."""
    counters.add(db, _UNERASED)


class Eraser:
    """Samples of what one scrubber has removed. They are pieces of secrets, so they are kept in memory alone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._samples: set[bytes] = set()
        self._has_all = True

    def begin(self) -> None:
        """Before scrubbing. What another process has left unerased, this one has no samples of."""
        with self._store.reading() as db:
            if counters.read(db, _UNERASED):
                self.add_unknown()

    def add_spellings(self, spellings: Iterable[str]) -> None:
        for spelling in spellings:
            for data in {to_bytes(spelling), jsonio.dumps(spelling)[1:-1]}:
                last = max(len(data) - _SAMPLE_BYTES, 0)
                self._add(data[at : at + _SAMPLE_BYTES] for at in (*range(0, last, _SAMPLE_BYTES), last))

    def add_compressed(self, data: bytes) -> None:
        """Without its start, the rest cannot be read."""
        self._add([data[:_COMPRESSED_SAMPLE_BYTES]])

    def add_unknown(self) -> None:
        self._has_all = False

    def _add(self, samples: Iterable[bytes]) -> None:
        if len(self._samples) < _MOST_SAMPLES:
            self._samples.update(samples)
        else:
            self.add_unknown()

    def erase(self) -> None:
        """Schedules what `retention.reclaim` is to do."""
        if self._has_all and not self._samples:
            return
        with self._store.reading() as db:
            changes = counters.read(db, _UNERASED)
        is_gone = self._has_all and not self._store.may_keep(self._samples)
        with self._store.writing() as db:
            retention.schedule_reclaim(db, rewrite=not is_gone)
            retention.schedule_compaction(db)
            counters.clear_if_unchanged(db, _UNERASED, changes)
        self._samples, self._has_all = set(), True
