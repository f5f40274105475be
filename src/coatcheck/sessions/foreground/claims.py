"""Which sessions are open under `coatcheck run`, where a person drives the agent, so that nothing opens one twice."""

import re
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from coatcheck.config.private_files import try_lock
from coatcheck.model.sessions import Purpose, SessionRef, native_session_id
from coatcheck.sessions.private_folder import LAUNCHES

_CLAIM = "open-session-"
_NATIVE_ID = re.compile(r"\w[\w-]{7,127}", re.ASCII)


class Claims:
    """The sessions that one launch has open, as empty files in its private folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: set[str] = set()
        self._lock = threading.Lock()

    def presume(self, adapter: str, arguments: Iterable[str]) -> None:
        """Until its first request, only an id among its arguments tells which session an agent has resumed."""
        words = {argument.rpartition("=")[2] for argument in arguments}
        self._hold({native_session_id(adapter, word) for word in words if _NATIVE_ID.fullmatch(word)})

    def on_request(self, session: SessionRef, purpose: Purpose) -> None:
        """An agent that goes on to another conversation has left the last."""
        if purpose is Purpose.TURN and session.parent_id is None:
            self._hold({session.id})

    def _hold(self, session_ids: set[str]) -> None:
        # The request must go on whatever the disk says. The next one tries again.
        with self._lock, suppress(OSError):
            for session_id in session_ids - self._held:
                (self._folder / f"{_CLAIM}{session_id}").touch(mode=0o600)
            for session_id in self._held - session_ids:
                (self._folder / f"{_CLAIM}{session_id}").unlink(missing_ok=True)
            self._held = session_ids


def open_in_terminals(home: Path) -> list[str]:
    found = set()
    # A launch may end meanwhile.
    for folder in (home / LAUNCHES).glob("*"):
        with suppress(OSError):
            # Only a folder with a claim is tried: a new one may not have been locked by its owner yet.
            if claims := [path.name for path in folder.iterdir() if path.name.startswith(_CLAIM)]:
                with try_lock(folder) as abandoned:
                    found |= set() if abandoned else {name.removeprefix(_CLAIM) for name in claims}
    return sorted(found)
