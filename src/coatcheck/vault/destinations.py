"""What the vault keeps for judging destinations: the user's permits, and who named which host."""

from collections.abc import Collection

from coatcheck.model import jsonio
from coatcheck.model.destinations import Permit
from coatcheck.vault.project_vault import ProjectVault


class StoredPermits:
    """The permits in the vault. They are read at each decision, so a running gateway follows every change."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault = vault

    def add(self, secret_id: str, permit: Permit) -> None:
        row_id = self._row_id(secret_id, permit)
        row = (self._vault.project_id, row_id, secret_id, self._vault.seal(row_id, [permit.kind, permit.pattern]))
        with self._vault.database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO permits VALUES (?, ?, ?, ?)", row)

    def revoke(self, secret_id: str, permit: Permit) -> bool:
        """Whether there was such a permit."""
        row = (self._vault.project_id, self._row_id(secret_id, permit))
        with self._vault.database.writing() as connection:
            return connection.execute("DELETE FROM permits WHERE project = ? AND id = ?", row).rowcount > 0

    def of(self, secret_id: str) -> list[Permit]:
        with self._vault.database.reading() as connection:
            rows = connection.execute(
                "SELECT id, sealed FROM permits WHERE project = ? AND secret = ? ORDER BY rowid",
                (self._vault.project_id, secret_id),
            ).fetchall()
        return [Permit(*self._vault.unseal(row_id, sealed)) for row_id, sealed in rows]

    def _row_id(self, secret_id: str, permit: Permit) -> str:
        return self._vault.digest("permit", jsonio.dumps_text([secret_id, permit.kind, permit.pattern]))


class StoredMentions:
    """A set of statements such as "the user typed this host in that session", each kept as a keyed hash."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault = vault

    def add(self, mentions: Collection[tuple[str, ...]]) -> None:
        if mentions:
            with self._vault.database.writing() as connection:
                connection.executemany("INSERT OR IGNORE INTO mentions VALUES (?, ?)", map(self._row, mentions))

    def __contains__(self, mention: tuple[str, ...]) -> bool:
        with self._vault.database.reading() as connection:
            query = "SELECT 1 FROM mentions WHERE project = ? AND id = ?"
            return connection.execute(query, self._row(mention)).fetchone() is not None

    def _row(self, mention: tuple[str, ...]) -> tuple[str, str]:
        return self._vault.project_id, self._vault.digest("mention", jsonio.dumps_text(list(mention)))
