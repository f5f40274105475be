"""The sweep: reading all that a project has stored, a slice at a time, from the position that the store keeps."""

from sqlalchemy import Connection

from coatcheck.history.scrubbing.schedule import SCHEDULED, SWEEPING, path_of, queue_sessions
from coatcheck.history.scrubbing.sieve import END, START, TextSieve
from coatcheck.model.sessions import Project
from coatcheck.project.protection import Protection
from coatcheck.store import counters
from coatcheck.store.database import Store

_SWEEPING_UNSTORED = "sweeping unstored:"
_SWEPT = "swept:"
_DIGEST_CHARACTERS = 16


def value_digest(protection: Protection, value: str) -> str:
    """How the store names a secret that the vault does not hold."""
    return protection.vault.digest("scrubbed", value)[:_DIGEST_CHARACTERS]


class Sweep:
    """For the secrets in a project's vault, which every process knows.

    One that is learned meanwhile does not start it over, which could keep it from ever reaching the oldest rows. It
    schedules the next.
    """

    def __init__(self, store: Store, sieve: TextSieve, project: Project) -> None:
        self._store, self._sieve, self._path = store, sieve, path_of(project)
        self._name = SWEEPING + self._path

    def is_due(self, db: Connection) -> bool:
        return bool(counters.read(db, self._name) or counters.read(db, SCHEDULED + self._path))

    def has_begun(self, db: Connection) -> bool:
        return bool(counters.read(db, self._name))

    def advance(self) -> int:
        """Reads one slice, and queues the sessions that it finds. Returns the work done, in bytes."""
        with self._store.reading() as db:
            position = counters.read(db, self._name)
            found = self._sieve.read(db, position) if position else None
        with self._store.writing() as db:
            queue_sessions(db, found.session_ids if found else ())
            # A command does not wait for a gateway, and may have come further.
            if counters.read(db, self._name) == position:
                if found is None:
                    self._begin(db)
                elif found.reached == END:
                    self._end(db)
                else:
                    counters.put(db, self._name, found.reached)
        return found.size if found else 0

    def _begin(self, db: Connection) -> None:
        counters.put(db, SCHEDULED + self._path, 0)
        counters.put(db, self._name, START)

    def _end(self, db: Connection) -> None:
        counters.put(db, self._name, 0)


class UnstoredSweep(Sweep):
    """For secrets such as the environment's. Only a process that knows the same ones can go on from its position."""

    def __init__(self, store: Store, sieve: TextSieve, project: Project, protection: Protection) -> None:
        super().__init__(store, sieve, project)
        with store.reading() as db:
            swept = counters.starting_with(db, _SWEPT)
        self._digests = sorted({value_digest(protection, each) for each in protection.unstored_values()} - set(swept))
        self._of_project = f"{_SWEEPING_UNSTORED}{value_digest(protection, '')}:"
        self._name = self._of_project + value_digest(protection, " ".join(self._digests))

    def is_due(self, db: Connection) -> bool:
        return bool(self._digests)

    def _begin(self, db: Connection) -> None:
        counters.put(db, self._name, START)

    def _end(self, db: Connection) -> None:
        # The others' too: most belong to an environment that will not come again.
        for name in counters.starting_with(db, self._of_project):
            counters.put(db, self._of_project + name, 0)
        for digest in self._digests:
            counters.put(db, _SWEPT + digest, 1)
        self._digests = []
