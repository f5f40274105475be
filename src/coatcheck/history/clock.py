"""The time by which things age. A clock that is far ahead for a while must delete nothing."""

import time

from sqlalchemy import Connection, func, select

from coatcheck.store import counters
from coatcheck.store.owners import mine
from coatcheck.store.schema import figures, sessions

DAY_SECONDS = 86_400

_BELIEVED = "clock believed"
_JUMPED = "clock jumped"
_NOTED_SECONDS = 3600


def believed_time(db: Connection) -> float:
    """The clock's time, unless it has jumped by more than a day. A jump is believed once it has lasted for a day.

    A holiday looks like a jump too, so what expired during one is deleted a day later. It writes to the store.
    """
    now, jumped = time.time(), counters.read(db, _JUMPED)
    noted = counters.read(db, _BELIEVED)
    believed = noted or _latest_write(db) or now
    if jumped and now >= jumped + DAY_SECONDS:
        believed, jumped = jumped + DAY_SECONDS, 0
    if now <= believed + DAY_SECONDS:
        believed, jumped = now, 0
    elif not jumped or now < jumped:
        jumped = int(now)
    if abs(believed - noted) > _NOTED_SECONDS or jumped != counters.read(db, _JUMPED):
        counters.put(db, _BELIEVED, int(believed))
        counters.put(db, _JUMPED, jumped)
    return believed


def _latest_write(db: Connection) -> float:
    """For a store that has no note of the time yet."""
    times = (sessions.c.updated_at, figures.c.time)
    return max(db.scalar(select(func.max(each)).where(mine(db, each.table))) or 0.0 for each in times)
