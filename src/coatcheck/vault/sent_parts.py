"""How each part of a conversation went out to a provider, by a keyed hash of the part."""

from collections.abc import Collection, Mapping

from coatcheck.model import jsonio
from coatcheck.vault.project_vault import ProjectVault, oldest_day_kept, today


class SentParts:
    """One project's rows. A row's text says how masking changed the part, and is empty if it did not."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault = vault

    def read(self, ids: Collection[str]) -> dict[str, str]:
        with self._vault.database.reading() as connection:
            rows = connection.execute(
                "SELECT id, sealed FROM sent_parts WHERE project = ? AND id IN (SELECT value FROM json_each(?))",
                (self._vault.project_id, jsonio.dumps_text(list(ids))),
            ).fetchall()
        return {row_id: self._vault.unseal(row_id, sealed) if sealed else "" for row_id, sealed in rows}

    def write(self, changes: Mapping[str, str]) -> None:
        rows = [
            (self._vault.project_id, row_id, today(), self._vault.seal(row_id, change) if change else None)
            for row_id, change in changes.items()
        ]
        with self._vault.database.writing() as connection:
            connection.execute("DELETE FROM sent_parts WHERE day < ?", (oldest_day_kept(connection),))
            connection.executemany("INSERT OR REPLACE INTO sent_parts VALUES (?, ?, ?, ?)", rows)
