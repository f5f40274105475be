"""Which stored session a transcript belongs to, so that what the gateway recorded is never there twice."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Row, func, select

from coatcheck.history import entries as stored_entries
from coatcheck.history.native import bindings
from coatcheck.history.turns import typed_text
from coatcheck.model.grammar import WITH_ANY_PREFIX
from coatcheck.model.native import Inspection
from coatcheck.model.sessions import native_session_id
from coatcheck.store.owners import mine
from coatcheck.store.schema import sessions

_SLACK_SECONDS = 10
_OPENING_ENTRIES = 20
_OPENING_CHARACTERS = 200


def by_native_id(db: Connection, adapter: str, native_id: str) -> Row[Any] | None:
    """A session that the user named has another id, and still knows the agent's."""
    if row := bindings.session_row(db, native_session_id(adapter, native_id)):
        return row
    named = select(sessions).where(sessions.c.native_id == native_id, sessions.c.adapter == adapter, mine(db, sessions))
    return db.execute(named.order_by(sessions.c.entry_count.desc())).first()


def by_opening(db: Connection, found: Inspection, parent_id: str | None, mask: Callable[[str], str]) -> Row[Any] | None:
    """A session whose requests named no id: it began while the transcript was written, and with the same words."""
    if found.started_at is None or found.updated_at is None or not found.first_message:
        return None
    unbound = select(sessions).where(
        mine(db, sessions),
        sessions.c.native_id.is_(None),
        sessions.c.adapter == found.adapter,
        sessions.c.parent_id.is_not_distinct_from(parent_id),
        sessions.c.started_at.between(found.started_at - _SLACK_SECONDS, found.updated_at + _SLACK_SECONDS),
    )
    for row in db.execute(unbound.order_by(func.abs(sessions.c.started_at - found.started_at))).all():
        first = stored_entries.load(db, row.id, 1, _OPENING_ENTRIES, full=False)
        if _opening(next(filter(None, map(typed_text, first)), "")) == _opening(mask(found.first_message)):
            return row
    return None


def _opening(prompt: str) -> str:
    """The start of a prompt, without placeholders: the same value has another one in another project."""
    return " ".join(WITH_ANY_PREFIX.sub("", prompt[: 10 * _OPENING_CHARACTERS]).split())[:_OPENING_CHARACTERS]
