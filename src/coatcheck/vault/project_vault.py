"""One project's part of the vault, as masking reads and writes it."""

import sqlite3
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from coatcheck.masking.placeholders import Placeholder
from coatcheck.masking.vault_access import ChangedCall, ScopeRows
from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Encoding, Secret, Spelling
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.vault.database import Database

_IN_LIST = "IN (SELECT value FROM json_each(?))"
# A call that is no longer remembered is masked like any other text, and a conversation starts a new session.
_KEEP_DAYS = 90
_DAY_SECONDS = 86400


class KnownRow(NamedTuple):
    """A spelling that a scope has learned."""

    id: str
    scope: str
    spelling: Spelling


class ProjectVault:
    """One project's rows. Each is sealed to its project and id, so it cannot be passed off as another."""

    def __init__(self, database: Database, project_id: str) -> None:
        self.database = database
        self.project_id = project_id

    def digest(self, purpose: str, text: str) -> str:
        return self.database.key.digest(purpose, self.project_id, text)

    def version(self) -> int:
        with self.database.reading() as connection:
            return int(connection.execute("PRAGMA data_version").fetchone()[0]) + self.database.own_revisions

    def revision(self) -> int:
        with self.database.reading() as connection:
            return int(connection.execute("SELECT value FROM meta WHERE name = 'generation'").fetchone()[0])

    def revise(self, connection: sqlite3.Connection) -> None:
        """Make running gateways read the vault afresh, once this transaction is committed."""
        connection.execute("UPDATE meta SET value = value + 1 WHERE name = 'generation'")
        self.database.own_revisions += 1

    def every_spelling(self) -> list[KnownRow]:
        """What the project and all of its sessions have learned, oldest first."""
        query = "SELECT id, scope, sealed FROM facts WHERE project = ? AND sealed IS NOT NULL ORDER BY number"
        with self.database.reading() as connection:
            rows = connection.execute(query, (self.project_id,)).fetchall()
        return [KnownRow(row_id, scope, self.unseal_spelling(row_id, sealed)) for row_id, scope, sealed in rows]

    def every_placeholder(self) -> list[Placeholder]:
        with self.database.reading() as connection:
            rows = connection.execute("SELECT id, sealed FROM placeholders WHERE project = ?", (self.project_id,))
            return [self.unseal_placeholder(*row) for row in rows]

    def relabelled(self) -> list[tuple[str, str, str]]:
        """The id, former label and present label of each placeholder whose label held a piece of a secret."""
        with self.database.reading() as connection:
            rows = connection.execute("SELECT id, sealed FROM relabelled WHERE project = ?", (self.project_id,))
            return [(row_id, *self.unseal(row_id, sealed)) for row_id, sealed in rows]

    def read_scope(self, scope: str, after: int) -> ScopeRows:
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT number, id, sealed FROM facts WHERE project = ? AND scope = ? AND number > ? ORDER BY number",
                (self.project_id, scope, after),
            ).fetchall()
        known = [self.unseal_spelling(row_id, sealed) for _, row_id, sealed in rows if sealed is not None]
        issued = self.placeholders([row_id for _, row_id, sealed in rows if sealed is None])
        return ScopeRows(known, issued, rows[-1][0] if rows else after)

    def allowed(self) -> set[str]:
        with self.database.reading() as connection:
            rows = connection.execute("SELECT id, sealed FROM allowed WHERE project = ?", (self.project_id,))
            return {self.unseal(row_id, sealed) for row_id, sealed in rows}

    def learn(self, scope: str, spellings: Iterable[Spelling]) -> None:
        rows = []
        for spelling in spellings:
            fields = _spelling_fields(spelling)
            row_id = self.digest("spelling", jsonio.dumps_text(fields))
            rows.append((self.project_id, scope, row_id, self.seal(row_id, fields)))
        if not rows:
            return
        with self.database.writing() as connection:
            connection.executemany("INSERT OR IGNORE INTO facts (project, scope, id, sealed) VALUES (?, ?, ?, ?)", rows)

    def placeholders(self, ids: Collection[str]) -> list[Placeholder]:
        if not ids:
            return []
        with self.database.reading() as connection:
            return [
                self.unseal_placeholder(*row) for row in self._select(connection, "id, sealed", "placeholders", ids)
            ]

    def issue(self, scope: str | None, placeholders: Collection[Placeholder]) -> list[Placeholder]:
        with self.database.writing() as connection:
            earlier = {each.id: each for each in self.placeholders([each.id for each in placeholders])}
            new = (each for each in placeholders if each.id not in earlier)
            rows = sorted((self.project_id, each.id, self.seal_placeholder(each)) for each in new)
            connection.executemany("INSERT OR IGNORE INTO placeholders VALUES (?, ?, ?)", rows)
            if scope is not None:
                issued = sorted((self.project_id, scope, each.id) for each in placeholders)
                connection.executemany("INSERT OR IGNORE INTO facts (project, scope, id) VALUES (?, ?, ?)", issued)
        return [earlier.get(each.id, each) for each in placeholders]

    def sessions_issued(self, placeholder_id: str) -> set[str]:
        query = "SELECT scope FROM facts WHERE project = ? AND id = ?"
        with self.database.reading() as connection:
            return {scope for (scope,) in connection.execute(query, (self.project_id, placeholder_id))}

    def remember_calls(self, calls: Iterable[ChangedCall]) -> None:
        rows = []
        for call in calls:
            original = call.original
            fields = {
                "id": original.id,
                "name": original.name,
                "arguments": original.arguments,
                "source": original.source,
                "reason": call.reason,
                "placeholders": call.placeholder_ids,
            }
            row_id = ascii(call.match if call.reason else original.id)
            rows.append((self.project_id, row_id, call.match, today(), self.seal(call.match, fields)))
        with self.database.writing() as connection:
            _prune(connection)
            connection.executemany(
                "INSERT INTO calls VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (project, id, match) DO UPDATE SET day = excluded.day",
                rows,
            )

    def remembered(self, keys: Collection[str]) -> set[str]:
        stored = {ascii(key): key for key in keys}
        with self.database.reading() as connection:
            return {stored[row_id] for (row_id,) in self._select(connection, "DISTINCT id", "calls", stored)}

    def recall_calls(self, keys: Iterable[tuple[str, str]]) -> list[ChangedCall]:
        query = "SELECT match, sealed FROM calls WHERE project = ? AND id = ? AND match = ?"
        with self.database.reading() as connection:
            rows = [
                row for key, match in keys for row in connection.execute(query, (self.project_id, ascii(key), match))
            ]
        calls = []
        for match, sealed in rows:
            fields = self.unseal(match, sealed)
            original = ToolCall(fields["id"], fields["name"], fields["arguments"], fields["source"])
            calls.append(ChangedCall(match, original, fields["reason"], tuple(fields["placeholders"])))
        return calls

    def link(self, link_id: str, target: str) -> None:
        with self.database.writing() as connection:
            _prune(connection)
            row = (self.project_id, link_id, target, today())
            connection.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?)", row)

    def links(self, ids: Collection[str]) -> dict[str, str]:
        with self.database.reading() as connection:
            return dict(self._select(connection, "id, target", "links", ids))

    def seal(self, row_id: str, value: Json) -> bytes:
        return self.database.key.seal(value, f"{self.project_id}/{row_id}")

    def seal_spelling(self, row_id: str, spelling: Spelling) -> bytes:
        return self.seal(row_id, _spelling_fields(spelling))

    def seal_placeholder(self, placeholder: Placeholder) -> bytes:
        labels = {"as": placeholder.label, "was": placeholder.former_label}
        return self.seal(placeholder.id, labels | _spelling_fields(placeholder.spelling))

    def unseal_spelling(self, row_id: str, sealed: bytes) -> Spelling:
        return _spelling_from(self.unseal(row_id, sealed))

    def unseal_placeholder(self, row_id: str, sealed: bytes) -> Placeholder:
        fields = self.unseal(row_id, sealed)
        return Placeholder(row_id, fields["as"], _spelling_from(fields), fields.get("was", ""))

    def unseal(self, row_id: str, sealed: bytes) -> Json:
        return self.database.key.unseal(sealed, f"{self.project_id}/{row_id}")

    def _select(self, connection: sqlite3.Connection, columns: str, table: str, ids: Collection[str]) -> list[Json]:
        query = f"SELECT {columns} FROM {table} WHERE project = ? AND id {_IN_LIST}"
        return connection.execute(query, (self.project_id, jsonio.dumps_text(list(ids)))).fetchall()


def today() -> int:
    return int(time.time() // _DAY_SECONDS)


def oldest_day_kept(connection: sqlite3.Connection) -> int:
    """Counted from the day of use before this one, so that a clock which is ahead for a while removes nothing."""
    days = dict(connection.execute("SELECT name, value FROM meta WHERE name IN ('day', 'day before')"))
    if days.get("day") != today():
        days = {"day": today(), "day before": min(days.get("day", 0), today())}
        connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", days.items())
    return int(days["day before"]) - _KEEP_DAYS


def _prune(connection: sqlite3.Connection) -> None:
    for table in ("calls", "links"):
        connection.execute(f"DELETE FROM {table} WHERE day < ?", (oldest_day_kept(connection),))


def _spelling_fields(spelling: Spelling) -> JsonObject:
    secret = spelling.secret
    return {
        "text": spelling.text,
        "encoding": spelling.encoding.value,
        "value": secret.value,
        "label": secret.label,
        "kind": str(secret.kind),
        "rule": secret.rule,
        "weak": secret.weak,
        **({"reading_of": secret.reading_of} if secret.reading_of else {}),
    }


def _spelling_from(fields: JsonObject) -> Spelling:
    secret = Secret(
        fields["value"], fields["label"], fields["kind"], fields["rule"], fields["weak"], fields.get("reading_of", "")
    )
    return Spelling(fields["text"], secret, Encoding(fields["encoding"]))
