"""What the user does with a project's secrets: list, add, allow and forget them."""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from coatcheck.masking.placeholders import Placeholder
from coatcheck.masking.vault_access import BY_MODEL, PROJECT
from coatcheck.model.findings import PERSONAL_KINDS, Encoding, Secret, Spelling
from coatcheck.model.grammar import ID_LENGTH
from coatcheck.vault.media_rows import MediaRows
from coatcheck.vault.project_vault import ProjectVault

LISTED = "listed"
"""The rule of a value that the user added."""


@dataclass(slots=True, repr=False)
class Holding:
    """One secret, with all that the vault holds about it."""

    id: str
    """That of its plain spelling's placeholder."""
    secret: Secret
    project_wide: bool = False
    allowed: bool = False
    placeholders: list[Placeholder] = field(default_factory=list)


class Contents:
    """A project's secrets, one by one, as the `vault` commands show and change them."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault = vault

    def holdings(self) -> list[Holding]:
        by_value: dict[str, Holding] = {}

        def holding(secret: Secret) -> Holding:
            secret_id = self._vault.digest("placeholder", secret.value)[:ID_LENGTH]
            return by_value.setdefault(secret.value, Holding(secret_id, secret))

        for _, scope, spelling in self._vault.every_spelling():
            holding(spelling.secret.as_listed).project_wide |= scope == PROJECT
        for placeholder in self._vault.every_placeholder():
            if not placeholder.is_literal:
                holding(placeholder.spelling.secret.as_listed).placeholders.append(placeholder)
        for value in sorted(self._vault.allowed()):
            holding(Secret(value, "", "", "allowed")).allowed = True
        return list(by_value.values())

    def listed(self) -> list[Secret]:
        """What the user has added, and not allowed since."""
        secrets, allowed = (each.secret for each in self._vault.read_scope(PROJECT, 0).known), self._vault.allowed()
        return [secret for secret in secrets if secret.rule == LISTED and secret.value not in allowed]

    def add(self, secret: Secret) -> None:
        self._vault.learn(PROJECT, [Spelling(secret.value, secret)])
        with self._vault.database.writing() as connection:
            self._disallow(connection, secret.value)

    def allow(self, value: str) -> None:
        """Its placeholders stay, so that old ones still restore."""
        row_id = self._vault.digest("allowed", value)
        row = (self._vault.project_id, row_id, self._vault.seal(row_id, value))
        with self._vault.database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO allowed VALUES (?, ?, ?)", row)
            self._vault.revise(connection)

    def disallow(self, value: str) -> None:
        with self._vault.database.writing() as connection:
            self._disallow(connection, value)

    def unlist(self, value: str) -> None:
        """Takes back `add`. Whatever else knows the value goes on masking it."""
        listed = [
            (self._vault.project_id, PROJECT, row_id)
            for row_id, scope, spelling in self._vault.every_spelling()
            if (scope, spelling.secret.rule, spelling.secret.value) == (PROJECT, LISTED, value)
        ]
        with self._vault.database.writing() as connection:
            connection.executemany("DELETE FROM facts WHERE project = ? AND scope = ? AND id = ?", listed)
            self._vault.revise(connection)

    def forget(self, value: str) -> None:
        def holds_it(spelling: Spelling) -> bool:
            is_union = spelling.encoding is Encoding.RAW and spelling.text != spelling.secret.value
            values = (spelling.secret.value, spelling.secret.as_listed.value, spelling.text)
            return value in values or (is_union and value in spelling.text)

        with self._vault.database.writing() as connection:
            self._delete(connection, holds_it)
            MediaRows(self._vault).forget_readings(connection)
            row = (self._vault.project_id, self._vault.digest("placeholder", value)[:ID_LENGTH])
            connection.execute("DELETE FROM permits WHERE project = ? AND secret = ?", row)
            self._disallow(connection, value)
        with self._vault.database.reading() as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def forget_scopes(self, scopes: Collection[str]) -> None:
        """Removes the scopes, and each secret that they had learned and that no other knows or was issued."""
        project = self._vault.project_id
        with self._vault.database.writing() as connection:
            spellings = self._vault.every_spelling()
            doomed = {spelling.secret.value for _, scope, spelling in spellings if scope in scopes}
            query = "SELECT id, scope FROM facts WHERE project = ? AND sealed IS NULL"
            issued = connection.execute(query, (project,)).fetchall()
            own = self._vault.placeholders({row_id for row_id, scope in issued if scope in scopes})
            doomed |= {each.spelling.secret.value for each in own if each.spelling.secret.kind in PERSONAL_KINDS}
            doomed -= {spelling.secret.value for _, scope, spelling in spellings if scope not in (*scopes, BY_MODEL)}
            MediaRows(self._vault).forget_readings_of(connection, scopes)
            rows = [(project, scope) for scope in scopes]
            if not connection.executemany("DELETE FROM facts WHERE project = ? AND scope = ?", rows).rowcount:
                return
            others = self._vault.placeholders({row_id for row_id, scope in issued if scope not in scopes})
            doomed -= {each.spelling.secret.value for each in others}
            self._delete(connection, lambda spelling: spelling.secret.value in doomed)
            self._vault.revise(connection)
        with self._vault.database.reading() as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _delete(self, connection: sqlite3.Connection, doomed: Callable[[Spelling], bool]) -> None:
        project = self._vault.project_id
        known = [(project, row_id) for row_id, _, spelling in self._vault.every_spelling() if doomed(spelling)]
        issued = [(project, each.id) for each in self._vault.every_placeholder() if doomed(each.spelling)]
        connection.executemany("DELETE FROM facts WHERE project = ? AND id = ?", known + issued)
        connection.executemany("DELETE FROM placeholders WHERE project = ? AND id = ?", issued)

    def _disallow(self, connection: sqlite3.Connection, value: str) -> None:
        row = (self._vault.project_id, self._vault.digest("allowed", value))
        connection.execute("DELETE FROM allowed WHERE project = ? AND id = ?", row)
        self._vault.revise(connection)
