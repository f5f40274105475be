"""Deleting sessions, some of which may be live."""

from coatcheck.history.opening import Archive
from coatcheck.sessions.generation import end_generations


def delete_sessions(archive: Archive, session_ids: list[str]) -> list[str]:
    """Waits for a live one to end first, or its last writes would bring it back. Returns the ids of all that went."""
    end_generations(archive.workspace.home, session_ids)
    return archive.delete_sessions(session_ids)
