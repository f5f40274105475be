"""Token totals. Side calls and retries count, since the provider charges for them."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, FromClause, func, select, tuple_

from coatcheck.model.entries import Usage
from coatcheck.store.schema import requests, sessions
from coatcheck.store.texts import batches

_SUMS = [func.sum(requests.c[name]) for name in Usage.__struct_fields__]
_KEYS = {
    "day": requests.c.day,
    "model": requests.c.model,
    "session": requests.c.session_id,
    "user": sessions.c.user,
    "project": sessions.c.project_path,
}

Grouping = Literal["day", "model", "session", "user", "project"]


class UsageTotal(Struct):
    key: str | None
    """The day, the model, the session's id, the user's name or the project's path."""
    requests: int
    usage: Usage


def _claim(request: FromClause, session: FromClause) -> ColumnElement[tuple[object, ...]]:
    """Of the rows that tell of one reply, the least is the original."""
    is_imported, is_sub_agent = request.c.seconds.is_(None), session.c.parent_id.is_not(None)
    return tuple_(
        is_imported, is_sub_agent, request.c.time, -request.c.output_tokens, session.c.updated_at, session.c.id
    )


def _is_original() -> ColumnElement[bool]:
    """A sub-agent's transcript, or that of a session which continues another, may hold a copy of a reply.

    It is decided on reading, so the order of imports and deletions does not matter. What the gateway saw always counts.
    """
    other, its_session = requests.alias(), sessions.alias()
    original = select(other.c.id).join_from(other, its_session, other.c.session_id == its_session.c.id)
    original = original.where(other.c.reply_key == requests.c.reply_key, other.c.session_id != requests.c.session_id)
    original = original.where(its_session.c.owner == sessions.c.owner)
    original = original.where(_claim(other, its_session) < _claim(requests, sessions))
    return requests.c.seconds.is_not(None) | ~original.correlate(requests, sessions).exists()


_IS_ORIGINAL = _is_original()


def totals(db: Connection, by: Grouping, conditions: list[ColumnElement[bool]], limit: int) -> list[UsageTotal]:
    """The latest day, or the largest total, first."""
    key = _KEYS[by]
    order = key if by == "day" else _SUMS[0] + _SUMS[1]
    query = select(key, func.count(), *_SUMS).join_from(requests, sessions).where(*conditions, _IS_ORIGINAL)
    rows = db.execute(query.group_by(key).order_by(order.desc()).limit(limit))
    return [UsageTotal(name, count, Usage(*map(int, sums))) for name, count, *sums in rows]


def of_sessions(db: Connection, session_ids: list[str]) -> dict[str, Usage]:
    query = select(requests.c.session_id, *_SUMS).join_from(requests, sessions).where(_IS_ORIGINAL)
    query = query.group_by(requests.c.session_id)
    return {
        session_id: Usage(*map(int, sums))
        for batch in batches(session_ids)
        for session_id, *sums in db.execute(query.where(requests.c.session_id.in_(batch)))
    }
