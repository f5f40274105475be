"""Where each project is and was, and carrying one project's rows over to another."""

import sqlite3
from typing import Any

import msgspec

from coatcheck.model.sessions import Move
from coatcheck.vault.contents import Contents
from coatcheck.vault.database import Database
from coatcheck.vault.formats import SEALED_BY
from coatcheck.vault.project_vault import ProjectVault

_ROW = "location"
_TABLES_OF_PROJECTS = (
    "SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns "
    "WHERE tables.type = 'table' AND columns.name = 'project' AND tables.name != 'projects'"
)


class Whereabouts(msgspec.Struct):
    """What the vault knows of one project's folder."""

    id: str
    path: str
    mark: str
    """What tells the folder from any other, whatever it is called. Empty if that is not known."""
    first_seen: int
    """Times are in microseconds since 1970. This is 0 for a project that is older than its row."""
    former_marks: dict[str, int] = {}
    """Those of the folders that stood at this path before, each with the time when the next was first seen."""
    entries: list[str] = []
    """Some of the names in the folder, by which a copy resembles it."""
    moves: list[Move] = []


def read_whereabouts(database: Database) -> list[Whereabouts]:
    with database.reading() as connection:
        rows = connection.execute("SELECT project, sealed FROM projects").fetchall()
    return [
        msgspec.convert(ProjectVault(database, project).unseal(_ROW, sealed), Whereabouts) for project, sealed in rows
    ]


def write_whereabouts(database: Database, connection: sqlite3.Connection, every: list[Whereabouts]) -> None:
    rows = [(each.id, ProjectVault(database, each.id).seal(_ROW, msgspec.to_builtins(each))) for each in every]
    connection.execute("DELETE FROM projects")
    connection.executemany("INSERT INTO projects VALUES (?, ?)", rows)


def has_rows(database: Database, project_id: str) -> bool:
    query = " UNION ALL ".join(
        f"SELECT 1 FROM {table} WHERE project = :id" for table in ("facts", "placeholders", "allowed")
    )
    with database.reading() as connection:
        return connection.execute(f"{query} LIMIT 1", {"id": project_id}).fetchone() is not None


def copy_rows(
    connection: sqlite3.Connection, source: ProjectVault, target: ProjectVault, renamed_scopes: dict[str, str]
) -> None:
    """Give the target all that the source holds, in every table. Placeholders keep their ids, so they still restore."""
    for (table,) in connection.execute(_TABLES_OF_PROJECTS).fetchall():
        if table == "allowed":
            continue
        bound_to = SEALED_BY.get(table, "NULL")
        rows = connection.execute(f"SELECT {bound_to}, * FROM {table} WHERE project = ?", (source.project_id,))
        columns = [column[0] for column in rows.description[1:]]
        for place, *values in rows.fetchall():
            row: dict[str, Any] = dict(zip(columns, values, strict=True)) | {"project": target.project_id}
            # A log's copied rows go to its end, where running processes look for what is new.
            row.pop("number", None)
            if row.get("sealed"):
                row["sealed"] = target.seal(place, source.unseal(place, row["sealed"]))
            if row.get("scope") in renamed_scopes:
                row["scope"] = renamed_scopes[row["scope"]]
            names, marks = ", ".join(row), ", ".join("?" * len(row))
            connection.execute(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({marks})", list(row.values()))
    # These are looked up by a hash of the project and the value. What the target lists stays masked.
    for value in source.allowed() - {secret.value for secret in Contents(target).listed()}:
        Contents(target).allow(value)
    target.revise(connection)


def delete_rows(connection: sqlite3.Connection, project_id: str) -> None:
    for (table,) in connection.execute(_TABLES_OF_PROJECTS).fetchall():
        connection.execute(f"DELETE FROM {table} WHERE project = ?", (project_id,))
