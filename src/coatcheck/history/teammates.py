"""Keeping owners apart where their sessions meet. Ids come from names and paths, which two people may share."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, union

from coatcheck.model.errors import CoatcheckError
from coatcheck.model.sessions import SessionRef, stable_id
from coatcheck.store.owners import is_mine, owner_of
from coatcheck.store.schema import records, sessions

_HOLDERS = union(
    *(
        select(column.label("id"), column.table.c.owner).where(column.in_([bindparam("plain"), bindparam("alias")]))
        for column in (sessions.c.id, records.c.session_id)
    )
)


class TeammateError(CoatcheckError):
    """The session is somebody else's."""


def require_own(db: Connection, session: Row[Any]) -> None:
    if not is_mine(db, session):
        raise TeammateError(
            f"session {session.id} belongs to {session.user} on {session.machine}, and is read-only here"
        )


def own_id(db: Connection, session_id: str) -> str:
    """The id itself, unless a teammate had it first."""
    alias = stable_id("owned", owner_of(db), session_id)
    holders = db.execute(_HOLDERS, {"plain": session_id, "alias": alias}).all()
    return alias if any(row.id == alias or not is_mine(db, row) for row in holders) else session_id


def own_session(db: Connection, session: SessionRef) -> SessionRef:
    return replace(session, id=own_id(db, session.id), parent_id=session.parent_id and own_id(db, session.parent_id))
