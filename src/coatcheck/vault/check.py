"""Verifying the whole vault, every project's part."""

from coatcheck.model.errors import VaultError
from coatcheck.vault.database import Database
from coatcheck.vault.formats import SEALED_BY

_NEVER_STORED = (
    "SELECT count(*) FROM facts WHERE sealed IS NULL AND (project, id) NOT IN (SELECT project, id FROM placeholders)"
)


def check_vault(database: Database) -> list[str]:
    try:
        with database.reading() as connection:
            problems = [line for (line,) in connection.execute("PRAGMA integrity_check(10)") if line != "ok"]
            for table, place in SEALED_BY.items():
                rows = connection.execute(f"SELECT sealed, project, {place} FROM {table} WHERE sealed IS NOT NULL")
                if damaged := sum(not _opens(database, sealed, f"{project}/{key}") for sealed, project, key in rows):
                    problems.append(f"{table} that do not decrypt: {damaged}")
            if missing := connection.execute(_NEVER_STORED).fetchone()[0]:
                problems.append(f"issued placeholders that are gone: {missing}")
    except VaultError as error:
        return [str(error)]
    return problems


def _opens(database: Database, sealed: bytes, place: str) -> bool:
    try:
        database.key.unseal(sealed, place)
    except VaultError:
        return False
    return True
