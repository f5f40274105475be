"""Which folders on different machines are one project: those that are checkouts of the same repository."""

from sqlalchemy import ColumnElement, Connection, Table, bindparam, or_, select, union

from coatcheck.model.text import storable
from coatcheck.store.database import upsert
from coatcheck.store.owners import mine, owner_of
from coatcheck.store.schema import checkouts, sessions
from coatcheck.store.task_tables import tasks

_REPOSITORY = select(checkouts.c.repository).filter_by(owner=bindparam("me"), project_path=bindparam("path"))
_SAME_REPOSITORY = select(checkouts).where(checkouts.c.repository == _REPOSITORY.correlate(None).scalar_subquery())


def in_project(db: Connection, table: Table, path: str) -> ColumnElement[bool]:
    """The sessions or tasks at a path, with those of teammates' checkouts. One owner's folders stay apart."""
    me, path = owner_of(db), storable(path)
    if not (same := db.execute(_SAME_REPOSITORY, {"me": me, "path": path}).all()):
        return table.c.project_path == path
    places = [(me, path), *((row.owner, row.project_path) for row in same if row.owner != me)]
    return or_(*((table.c.owner == owner) & (table.c.project_path == folder) for owner, folder in places))


def repositories(db: Connection) -> dict[str, str | None]:
    """The repository of each of the owner's folders."""
    return {row.project_path: row.repository for row in db.execute(select(checkouts).where(mine(db, checkouts)))}


def in_use(db: Connection) -> set[str]:
    """The folders of the owner's sessions and tasks."""
    return set(db.scalars(union(*(select(table.c.project_path).where(mine(db, table)) for table in (sessions, tasks)))))


def save(db: Connection, by_path: dict[str, str | None]) -> None:
    rows = [{"project_path": path, "repository": repository} for path, repository in by_path.items()]
    db.execute(upsert(db, checkouts, "repository"), rows)
