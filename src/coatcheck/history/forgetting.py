"""After sessions are deleted: taking out of the vault what only they held."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, select

from coatcheck.model import jsonio
from coatcheck.model.sessions import Project
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import records, sessions

_DELETED = "deleted scope:"


def scopes_of(db: Connection, session_id: str) -> list[Row[Any]]:
    """The scope and project of a session that has history, records or both. To be read before it is deleted."""
    return [
        row
        for table, column in ((sessions, sessions.c.id), (records, records.c.session_id))
        for row in db.execute(
            select(table.c.scope, table.c.project_root, table.c.project_path)
            .where(column == session_id, mine(db, table))
            .distinct()
        )
    ]


def list_scopes(db: Connection, deleted: Iterable[Row[Any]]) -> None:
    """In the transaction that deletes their sessions, for `forget_unused` in this process or a later one."""
    for row in deleted:
        counters.put(db, _DELETED + jsonio.dumps_text([row.scope, row.project_root, row.project_path]), 1)


def forget_unused(store: Store, workspace: Workspace) -> None:
    """Of the noted scopes. One stays while any session has it: sub-agents share one, as do the clients of `serve`.

    One that only records still have stays noted, since those expire by themselves.
    """
    by_project: dict[Project, set[str]] = {}
    with store.reading() as db:
        if not (noted := counters.starting_with(db, _DELETED)):
            return
        with_history, with_records = (
            set(db.scalars(select(table.c.scope).where(mine(db, table)).distinct())) for table in (sessions, records)
        )
    settled = []
    for name in noted:
        scope, root, path = jsonio.loads(name)
        if scope not in with_history and scope not in with_records:
            by_project.setdefault(Project(Path(root), Path(path)), set()).add(scope)
        if scope in with_history or scope not in with_records:
            settled.append(name)
    for project, scopes in by_project.items():
        workspace.protection_of(project).forget_sessions(scopes)
    if settled:
        with store.writing() as db:
            for name in settled:
                counters.put(db, _DELETED + name, 0)
