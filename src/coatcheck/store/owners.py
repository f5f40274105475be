"""Whose a row is. Everybody on a server reads all rows, and changes only those of their own state folder."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Row, Table, Text

OPTION = "owner"
"""The execution option under which each connection carries its `Owner`."""


@dataclass(frozen=True, slots=True)
class Owner:
    """Who writes to the store, and from which machine."""

    id: str = ""
    """Empty in a SQLite file, which belongs to whoever has it."""
    user: str = ""
    machine: str = ""


def owner_column(name: str = "owner", *, key: bool = False) -> Column[str]:
    """Filled in on every insert: with the owner's id, or with its field of that name."""
    field = "id" if name == "owner" else name

    def fill(context: Any) -> str:
        return str(getattr(context.execution_options[OPTION], field))

    return Column(name, Text, primary_key=key, nullable=False, default=fill)


def owner_of(db: Connection) -> str:
    return str(db.get_execution_options()[OPTION].id)


def mine(db: Connection, table: Table) -> ColumnElement[bool]:
    return table.c.owner == owner_of(db)


def is_mine(db: Connection, row: Row[Any]) -> bool:
    return bool(row.owner == owner_of(db))
