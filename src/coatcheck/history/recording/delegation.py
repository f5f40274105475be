"""Recognizing a sub-agent that its agent does not mark: its prompt is what an unanswered call asked for."""

from dataclasses import replace

from sqlalchemy import Connection, bindparam, select

from coatcheck.history import entries
from coatcheck.history.recording.conversation import calls_in
from coatcheck.history.turns import typed_text
from coatcheck.model.entries import Entry
from coatcheck.model.sessions import SessionRef, stable_id
from coatcheck.store.schema import sessions

_SHORTEST_TASK = 8
_RECENT_ENTRIES = 20

_ENTRY_COUNT = select(sessions.c.entry_count).where(sessions.c.id == bindparam("session"))


def session_of(db: Connection, session: SessionRef, request: list[Entry]) -> SessionRef:
    """The child session that the request belongs to, or else the one that it came with."""
    prompt = next(filter(None, map(typed_text, request)), "")
    if session.parent_id or not prompt:
        return session
    child = replace(session, id=stable_id("delegated", session.id, prompt), parent_id=session.id, native_id=None)
    if db.scalar(_ENTRY_COUNT, {"session": child.id}):
        return child
    is_opening = all(entry.role != "assistant" for entry in request)
    return child if is_opening and _is_asked_for(db, session.id, prompt) else session


def _is_asked_for(db: Connection, session_id: str, prompt: str) -> bool:
    if not (last := db.scalar(_ENTRY_COUNT, {"session": session_id})):
        return False
    recent = entries.load(db, session_id, last - _RECENT_ENTRIES, last, full=True, validate=False)
    tasks = [
        value.strip()
        for entry in recent
        for call in calls_in(entry)
        if call.status == "pending" and isinstance(call.arguments, dict)
        for value in call.arguments.values()
        if isinstance(value, str) and len(value) >= _SHORTEST_TASK
    ]
    # A retry of the session's own prompt may hold the same words as the call that it led to.
    is_retry = any(typed_text(entry) == prompt for entry in recent)
    return not is_retry and any(task in prompt and 2 * len(task) > len(prompt) for task in tasks)
