"""Named numbers that all of an owner's processes see."""

from sqlalchemy import Connection, bindparam, delete, select

from coatcheck.store.database import upsert
from coatcheck.store.owners import mine, owner_of
from coatcheck.store.schema import counters

_READ = select(counters.c.value).where(counters.c.owner == bindparam("owner"), counters.c.name == bindparam("name"))


def read(db: Connection, name: str) -> int:
    return db.scalar(_READ, {"owner": owner_of(db), "name": name}) or 0


def starting_with(db: Connection, prefix: str) -> dict[str, int]:
    rows = db.execute(select(counters).where(mine(db, counters), counters.c.name.startswith(prefix)))
    return {row.name.removeprefix(prefix): row.value for row in rows}


def add(db: Connection, name: str, amount: int = 1) -> None:
    db.execute(upsert(db, counters, "value"), {"name": name, "value": read(db, name) + amount})


def put(db: Connection, name: str, value: int) -> None:
    """One that is 0 has no row."""
    if value:
        db.execute(upsert(db, counters, "value"), {"name": name, "value": value})
    else:
        db.execute(delete(counters).where(mine(db, counters), counters.c.name == name))


def clear_if_unchanged(db: Connection, name: str, seen: int) -> None:
    """Clears a count of scheduled work, unless more was scheduled since it was `seen`."""
    db.execute(delete(counters).where(mine(db, counters), counters.c.name == name, counters.c.value == seen))
