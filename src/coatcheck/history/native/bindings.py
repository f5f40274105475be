"""A session's binding to a transcript, and its mark for native fallback."""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from coatcheck.history.teammates import require_own
from coatcheck.history.views import BindingState
from coatcheck.model.errors import CoatcheckError
from coatcheck.store.owners import mine
from coatcheck.store.schema import sessions

FALLBACK = "native_fallback"
"""The key in the metadata of a session that began outside coatcheck."""


class StaleBindingError(CoatcheckError):
    """Another process changed the binding first."""


def session_row(db: Connection, session_id: str) -> Row[Any] | None:
    return db.execute(select(sessions).where(sessions.c.id == session_id)).first()


def change(db: Connection, seen: Row[Any], state: BindingState, native_id: str | None = None) -> None:
    """Compare-and-swap on the revision that was `seen`. A native id, once set, never changes."""
    require_own(db, seen)
    if seen.binding_state == state:
        return
    unchanged = (sessions.c.id == seen.id) & (sessions.c.binding_revision == seen.binding_revision)
    new = {
        "binding_state": state,
        "binding_revision": seen.binding_revision + 1,
        "native_id": seen.native_id or native_id,
    }
    if not db.execute(update(sessions).where(unchanged), new).rowcount:
        raise StaleBindingError(f"the binding of session {seen.id} has just been changed. Try again")


def set_fallback(db: Connection, session_id: str, marked: bool) -> None:
    """Changes nothing else: no id, no revision, no other metadata."""
    this = (sessions.c.id == session_id) & mine(db, sessions)
    metadata = db.scalar(select(sessions.c.metadata).where(this)) or {}
    if (FALLBACK in metadata) != marked:
        others = {key: value for key, value in metadata.items() if key != FALLBACK}
        db.execute(update(sessions).where(this), {"metadata": {**others, FALLBACK: True} if marked else others})
