"""Token totals. Side calls and retries count, since the provider charges for them."""

from typing import Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, select

from coatcheck.model.entries import Usage
from coatcheck.store.schema import requests, sessions
from coatcheck.store.texts import batches

_SUMS = [func.sum(requests.c[name]) for name in Usage.__struct_fields__]


Grouping = Literal["day", "model", "session"]


class UsageTotal(Struct):
    key: str | None
    """The day, the model or the session's id."""
    requests: int
    usage: Usage


def totals(db: Connection, by: Grouping, conditions: list[ColumnElement[bool]], limit: int) -> list[UsageTotal]:
    """The latest day, or the largest total, first."""
    key = requests.c.session_id if by == "session" else requests.c[by]
    order = key if by == "day" else _SUMS[0] + _SUMS[1]
    query = select(key, func.count(), *_SUMS).join_from(requests, sessions).where(*conditions).group_by(key)
    rows = db.execute(query.order_by(order.desc()).limit(limit))
    return [UsageTotal(name, count, Usage(*map(int, sums))) for name, count, *sums in rows]


def of_sessions(db: Connection, session_ids: list[str]) -> dict[str, Usage]:
    query = select(requests.c.session_id, *_SUMS).group_by(requests.c.session_id)
    return {
        session_id: Usage(*map(int, sums))
        for batch in batches(session_ids)
        for session_id, *sums in db.execute(query.where(requests.c.session_id.in_(batch)))
    }
