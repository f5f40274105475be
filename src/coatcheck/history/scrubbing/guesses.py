"""Noticing a session's late guesses: a value that it recognizes now may stand, unrecognized, in its earlier text."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from coatcheck.history.scrubbing.schedule import queue_scope
from coatcheck.project.storage import StorageMasker

_REMEMBERED_SCOPES = 1000


class LateGuesses:
    """Remembers how many guesses each of the latest scopes had when it was last written."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def forget(self) -> None:
        """After a transaction that failed, what is in memory is ahead of the store."""
        self._counts.clear()

    @contextmanager
    def watching(self, db: Connection, scope: str, masker: StorageMasker) -> Iterator[None]:
        """Around a write. What the gateway has guessed is masked in it, but masking for the store may guess more."""
        if (before := masker.guess_count()) != self._counts.pop(scope, 0):
            queue_scope(db, scope)
        yield
        if (after := masker.guess_count()) != before:
            queue_scope(db, scope)
        if after:
            self._counts[scope] = after
        if len(self._counts) > _REMEMBERED_SCOPES:
            del self._counts[next(iter(self._counts))]
