"""The vault's rows for the audit: exposures, uses, and when each session reached which provider."""

import sqlite3
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec

from coatcheck.model import jsonio
from coatcheck.model.audit import Exposure, SessionUse
from coatcheck.model.jsonio import Json
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault

MOST_EXPOSURES_OF_A_SECRET = 100
MOST_USES_OF_A_SECRET = 200
MOST_ROWS = 20_000
"""Of each kind, in one project."""


class SecretName(NamedTuple):
    """How the audit names a secret, also after the vault has forgotten its value."""

    id: str
    label: str
    kind: str


class Contact(NamedTuple):
    """When the requests of one session reached one provider through a gateway."""

    session: str
    first: float
    last: float
    upstream: str
    host: str
    is_identified: bool
    """The agent's own id of the session is known, so its transcript can be told from all others."""


def open_exposures(database: Database) -> dict[str, int]:
    """How many exposures are not dealt with, by their project's id."""
    with database.reading() as connection:
        return dict(connection.execute("SELECT project, count(*) FROM exposures WHERE NOT dealt_with GROUP BY project"))


class AuditLog:
    """One project's rows. Past a limit the oldest go, and exposures that were dealt with before any others."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault, self._database, self._project = vault, vault.database, vault.project_id

    def add_exposures(self, exposures: Iterable[tuple[SecretName, Exposure]]) -> None:
        rows = [
            self._row(secret, exposure, exposure.session, exposure.upstream, exposure.host)
            for secret, exposure in exposures
        ]
        if rows:
            with self._database.writing() as connection:
                insert = "INSERT OR IGNORE INTO exposures VALUES (?, ?, ?, ?, ?, ?, 0)"
                if connection.executemany(insert, [(*row, time.time()) for row in rows]).rowcount:
                    self._trim(connection, "exposures", "dealt_with, time DESC", rows, MOST_EXPOSURES_OF_A_SECRET)

    def add_uses(self, uses: Iterable[tuple[SecretName, SessionUse]]) -> None:
        rows = [
            self._row(secret, use, use.session, use.tool, use.destination_kind, use.destination, use.outcome)
            for secret, use in uses
        ]
        if rows:
            with self._database.writing() as connection:
                connection.executemany(
                    "INSERT INTO uses VALUES (?, ?, ?, ?, ?, 1) "
                    "ON CONFLICT (project, id) DO UPDATE SET time = excluded.time, count = count + 1",
                    rows,
                )
                self._trim(connection, "uses", "time DESC", rows, MOST_USES_OF_A_SECRET)

    def add_contact(self, contact: Contact) -> None:
        row_id = self._vault.digest("contact", f"{contact.session}\0{contact.upstream}\0{contact.host}")
        row = (self._project, row_id, *contact[:3], self._vault.seal(row_id, list(contact[3:])))
        with self._database.writing() as connection:
            if connection.execute("INSERT OR IGNORE INTO contacts VALUES (?, ?, ?, ?, ?, ?)", row).rowcount:
                self._trim(connection, "contacts", "last DESC")
            else:
                connection.execute(
                    "UPDATE contacts SET last = max(last, ?), sealed = ? WHERE project = ? AND id = ?",
                    (contact.last, row[-1], self._project, row_id),
                )

    def exposures(self, found_since: float = 0) -> list[tuple[SecretName, Exposure]]:
        """The latest first."""
        rows = self._read("exposures", "secret, time, dealt_with", "found >= ? ORDER BY time DESC", found_since)
        return [
            (SecretName(secret, label, kind), Exposure(**fields | {"time": at, "dealt_with": bool(dealt_with)}))
            for (label, kind, fields), secret, at, dealt_with in rows
        ]

    def uses(self) -> list[tuple[SecretName, SessionUse]]:
        """The latest first."""
        rows = self._read("uses", "secret, time, count", "true ORDER BY time DESC")
        return [
            (SecretName(secret, label, kind), SessionUse(**fields | {"time": at, "count": count}))
            for (label, kind, fields), secret, at, count in rows
        ]

    def contacts_of(self, sessions: Collection[str]) -> list[Contact]:
        return self._contacts("session IN (SELECT value FROM json_each(?))", jsonio.dumps_text(list(sessions)))

    def contacts_between(self, start: float, end: float) -> list[Contact]:
        return self._contacts("last >= ? AND first <= ?", start, end)

    def mark(self, secret_id: str, *, dealt_with: bool) -> int:
        """Returns how many of the secret's exposures changed."""
        with self._database.writing() as connection:
            return connection.execute(
                "UPDATE exposures SET dealt_with = ?1 WHERE project = ?2 AND secret = ?3 AND dealt_with != ?1",
                (dealt_with, self._project, secret_id),
            ).rowcount

    def drop_exposures(self, secret_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM exposures WHERE project = ? AND secret = ?", (self._project, secret_id))

    def _contacts(self, condition: str, *values: object) -> list[Contact]:
        rows = self._read("contacts", "session, first, last", condition, *values)
        return [Contact._make([*clear, *sealed]) for sealed, *clear in rows]

    def _row(self, secret: SecretName, event: Exposure | SessionUse, *identity: str) -> tuple[Json, ...]:
        row_id = self._vault.digest("audit", "\0".join([secret.id, *identity]))
        sealed = self._vault.seal(row_id, [secret.label, secret.kind, msgspec.to_builtins(event)])
        return self._project, row_id, secret.id, event.time, sealed

    def _read(self, table: str, columns: str, condition: str, *values: object) -> list[tuple[Json, ...]]:
        """Each row's sealed value, opened, and then its columns."""
        with self._database.reading() as connection:
            query = f"SELECT id, sealed, {columns} FROM {table} WHERE project = ? AND {condition}"
            rows = connection.execute(query, (self._project, *values)).fetchall()
        return [(self._vault.unseal(row_id, sealed), *rest) for row_id, sealed, *rest in rows]

    def _trim(
        self,
        connection: sqlite3.Connection,
        table: str,
        order: str,
        added: Iterable[tuple[Json, ...]] = (),
        most_of_a_secret: int = 0,
    ) -> None:
        def keep_first(most: int, condition: str, *values: str) -> None:
            rest = f"SELECT rowid FROM {table} WHERE project = ? AND {condition} ORDER BY {order} LIMIT -1 OFFSET ?"
            connection.execute(f"DELETE FROM {table} WHERE rowid IN ({rest})", (self._project, *values, most))

        for secret_id in {row[2] for row in added}:
            keep_first(most_of_a_secret, "secret = ?", secret_id)
        (count,) = connection.execute(f"SELECT count(*) FROM {table} WHERE project = ?", (self._project,)).fetchone()
        if count > MOST_ROWS:
            keep_first(MOST_ROWS, "true")
