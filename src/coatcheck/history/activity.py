"""Which sessions are at work. The store cannot tell alone, since the turn of a process that was killed never ends.

So each gateway lists the sessions that it records in a file, and holds a lock on it, which ends with its process.
"""

import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Literal

from sqlalchemy import Row, select

from coatcheck.config.private_files import make_private_folders, try_lock, wait_for_lock
from coatcheck.store.database import Store
from coatcheck.store.schema import sessions, turns

Activity = Literal["running", "silent"]
"""A `silent` turn is open, and long without news: a slow tool, a question, or an agent that left its gateway behind."""

_FOLDER = "recording"
_SILENT_AFTER_SECONDS = 600
_OVER_AFTER_SECONDS = 3 * 86_400


class Presence:
    """One gateway's list of sessions."""

    def __init__(self, home: Path) -> None:
        self._home, self._held = home, ExitStack()
        self._file: IO[str] | None = None
        self._listed: set[str] = set()

    def add(self, session_id: str) -> None:
        if session_id not in self._listed:
            # Recording goes on whatever the disk says. The next request tries again.
            with suppress(OSError):
                self._file = self._file or self._open()
                print(session_id, file=self._file, flush=True)
                self._listed.add(session_id)

    def _open(self) -> IO[str]:
        make_private_folders(self._home / _FOLDER)
        _present(self._home)
        file = self._held.enter_context(tempfile.NamedTemporaryFile("w", dir=self._home / _FOLDER))  # noqa: SIM115
        self._held.enter_context(wait_for_lock(Path(file.name)))
        return file

    def close(self) -> None:
        with suppress(OSError):
            self._held.close()


def activity(store: Store, home: Path) -> dict[str, Activity]:
    """The sessions whose last turn is open. A teammate's gateway is out of sight, so there silence means the end."""
    now, last_turn = time.time(), (turns.c.session_id == sessions.c.id) & (turns.c.number == sessions.c.turn_count)
    query = select(sessions).join(turns, last_turn)
    query = query.where(turns.c.status == "running", sessions.c.updated_at > now - _OVER_AFTER_SECONDS)
    with store.reading() as db:
        rows: Sequence[Row[Any]] = db.execute(query.order_by(sessions.c.id)).all()
    present = _present(home) if rows else set()
    found: dict[str, Activity] = {}
    for row in rows:
        is_recent = now - row.updated_at < _SILENT_AFTER_SECONDS
        if row.id in present if store.owns(row) else is_recent:
            found[row.id] = "running" if is_recent else "silent"
    return found


def _present(home: Path) -> set[str]:
    """The sessions of the gateways that are alive. The lists of the others are removed."""
    found: set[str] = set()
    for path in (home / _FOLDER).glob("*"):
        with suppress(OSError):
            # An empty list may not have been locked by its owner yet.
            if listed := path.read_text().split():
                with try_lock(path) as is_abandoned:
                    if is_abandoned:
                        path.unlink()
                    else:
                        found.update(listed)
    return found
