"""After sessions are deleted: taking out of the vault what only they held."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, select

from coatcheck.history.rows import project_of
from coatcheck.model.sessions import Project
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import records, sessions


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


def forget_unused(store: Store, workspace: Workspace, deleted: Iterable[Row[Any]]) -> None:
    """A scope stays while any session or record has it: sub-agents share one, as do the clients of `serve`."""
    by_project: dict[Project, set[str]] = {}
    with store.reading() as db:
        for row in set(deleted):
            users = (
                select(each.c.scope).where(each.c.scope == row.scope, mine(db, each)) for each in (sessions, records)
            )
            if not any(db.scalar(query.limit(1)) for query in users):
                by_project.setdefault(project_of(row), set()).add(row.scope)
    for project, scopes in by_project.items():
        workspace.protection_of(project).forget_sessions(scopes)
