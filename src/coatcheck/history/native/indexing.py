"""Indexing what an import has written on a second core, while the next batch is masked."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Self

from sqlalchemy import Connection

from coatcheck.history import retention
from coatcheck.store.database import Store

# SQLite lets go of the interpreter for each row, and would wait the usual 5 ms each time to get it back.
_SWITCH_SECONDS = 1e-5


class Indexer:
    def __init__(self, store: Store) -> None:
        self._store, self._thread = store, ThreadPoolExecutor(1)
        self._running: Future[list[None]] | None = None
        self._usual_switch = sys.getswitchinterval()

    def __enter__(self) -> Self:
        sys.setswitchinterval(_SWITCH_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        sys.setswitchinterval(self._usual_switch)

    def start(self) -> None:
        """Before a stretch of work that writes nothing."""
        self._running = self._thread.submit(list, retention.index_all(self._store))

    def wait(self) -> None:
        """Before any write, since the store takes one writer at a time."""
        if self._running:
            self._running.result()

    def writing(self) -> AbstractContextManager[Connection]:
        self.wait()
        return self._store.writing()
