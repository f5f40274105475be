"""What was read from images and PDFs, and how each first went out."""

import base64
import sqlite3
from collections.abc import Collection

from coatcheck.model import jsonio
from coatcheck.model.limits import MIB
from coatcheck.vault.project_vault import ProjectVault, oldest_day_kept, today

MAX_READINGS_BYTES = 64 * MIB
"""For all projects together. A screenshot's reading takes about 10 KB."""


class MediaRows:
    """One project's rows. A file's id is a keyed hash of its content."""

    def __init__(self, vault: ProjectVault) -> None:
        self._vault, self._database, self._project = vault, vault.database, vault.project_id

    def reading(self, file_id: str) -> bytes | None:
        key = (self._project, file_id)
        with self._database.reading() as connection:
            row = connection.execute("SELECT day, sealed FROM readings WHERE project = ? AND id = ?", key).fetchone()
        if not row:
            return None
        if row[0] != today():
            with self._database.writing() as connection:
                connection.execute("UPDATE readings SET day = ? WHERE project = ? AND id = ?", (today(), *key))
        return base64.b64decode(self._vault.unseal(file_id, row[1]))

    def keep_reading(self, file_id: str, reading: bytes) -> None:
        """Those that have gone unused the longest make room for it."""
        sealed = self._vault.seal(file_id, base64.b64encode(reading).decode())
        if len(sealed) > MAX_READINGS_BYTES // 4:
            return
        with self._database.writing() as connection:
            row = (self._project, file_id, today(), sealed)
            connection.execute("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?)", row)
            connection.execute(
                "DELETE FROM readings WHERE rowid IN (SELECT rowid FROM (SELECT rowid, day, "
                "sum(length(sealed)) OVER (ORDER BY day DESC, rowid DESC) AS total FROM readings) "
                "WHERE total > ? OR day < ?)",
                (MAX_READINGS_BYTES, oldest_day_kept(connection)),
            )

    def forget_readings(self, connection: sqlite3.Connection) -> None:
        """All of them, since any may hold a forgotten value misread. A file that is sent again is read again."""
        connection.execute("DELETE FROM readings WHERE project = ?", (self._project,))

    def forget_readings_of(self, connection: sqlite3.Connection, scopes: Collection[str]) -> None:
        """Those of the files that only these sessions have sent."""
        connection.execute(
            "DELETE FROM readings WHERE project = :project AND id IN (SELECT file FROM sent_files "
            "WHERE project = :project GROUP BY file HAVING min(scope IN (SELECT value FROM json_each(:scopes))))",
            {"project": self._project, "scopes": jsonio.dumps_text(list(scopes))},
        )

    def first_sent(self, row_id: str, file_id: str, scope: str, sending: str) -> str:
        """Keeps this unless the id has one already, and returns the one that is kept."""
        query, key = "SELECT sealed FROM sent_files WHERE project = ? AND id = ?", (self._project, row_id)
        with self._database.reading() as connection:
            row = connection.execute(query, key).fetchone()
        if row:
            return str(self._vault.unseal(row_id, row[0]))
        with self._database.writing() as connection:
            connection.execute("DELETE FROM sent_files WHERE day < ?", (oldest_day_kept(connection),))
            row = (*key, file_id, scope, today(), self._vault.seal(row_id, sending))
            connection.execute("INSERT OR IGNORE INTO sent_files VALUES (?, ?, ?, ?, ?, ?)", row)
        return sending

    def all_sent(self) -> list[str]:
        with self._database.reading() as connection:
            rows = connection.execute("SELECT id, sealed FROM sent_files WHERE project = ?", (self._project,))
            return [self._vault.unseal(*row) for row in rows]
