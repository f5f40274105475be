"""Named numbers that every process sees."""

from sqlalchemy import Connection, bindparam, delete, select

from coatcheck.store.database import upsert
from coatcheck.store.schema import counters

_READ = select(counters.c.value).where(counters.c.name == bindparam("name"))
_ADD = upsert(counters).on_conflict_do_update(
    index_elements=["name"], set_={"value": counters.c.value + upsert(counters).excluded.value}
)


def read(db: Connection, name: str) -> int:
    return db.scalar(_READ, {"name": name}) or 0


def starting_with(db: Connection, prefix: str) -> dict[str, int]:
    rows = db.execute(select(counters).where(counters.c.name.startswith(prefix)))
    return {row.name.removeprefix(prefix): row.value for row in rows}


def add(db: Connection, name: str, amount: int = 1) -> None:
    db.execute(_ADD, {"name": name, "value": amount})


def settle(db: Connection, name: str, seen: int) -> None:
    """Clears a count of work that is owed, unless it has grown since it was `seen`."""
    db.execute(delete(counters).where(counters.c.name == name, counters.c.value == seen))
