"""The stores that opencode has kept sessions in: folders of JSON files, then SQLite with two layouts of tables."""

import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from coatcheck.agents.transcripts.rows import fields, record, seconds, skimmer, string, whole_row
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.native import TranscriptError, TranscriptMissingError
from coatcheck.model.text import to_bytes

Place: TypeAlias = tuple[str, str]
"""A table and an id, or a folder and a file's name."""

SQLITE_MAGIC = b"SQLite format 3\0"
_SESSION_TABLES = ("session", "session_v2")
_ROW_TABLES = ("message", "part", "session_message")
# The same file holds the user's logins.
_READABLE = {"sqlite_master", *_SESSION_TABLES, *_ROW_TABLES}
_skim_message = skimmer(fields("id time"))


@dataclass(frozen=True, slots=True)
class StoredSession:
    id: str
    parent_id: str
    folder: str
    version: str
    created_at: float | None
    updated_at: float | None
    reverted_from: str
    """The first message that the user undid."""


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    place: Place
    data: bytes
    kind: str = ""
    """Only the newest tables have one. Their messages hold their own parts."""


class OpencodeStore(Protocol):
    def sessions(self, only: str | None = None) -> list[StoredSession]: ...

    def measures(self, only: str | None = None) -> dict[str, tuple[str, int]]:
        """By session: something that changes with any of its rows, and their size."""

    def messages(self, session_id: str) -> Iterator[Row]:
        """Oldest first."""

    def parts(self, session_id: str, message_id: str) -> Iterator[Row]: ...

    def read(self, place: Place) -> bytes: ...


@contextmanager
def open_store(path: Path) -> Iterator[OpencodeStore]:
    with path.open("rb") as file:
        is_database = file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
    if not is_database:
        yield _Files(path)
        return
    path = path.resolve()
    # Even a reader would create the log and its index. With no log, the main file is the whole database.
    logged = any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal"))
    try:
        uri = f"{path.as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as connection:
            yield _Database(connection)
    except sqlite3.Error as error:
        raise TranscriptError(f"The database cannot be read ({getattr(error, 'sqlite_errorname', 'error')}).") from None


def one_session(store: OpencodeStore, session_id: str) -> StoredSession:
    for session in store.sessions(session_id):
        return session
    raise TranscriptMissingError("The session is no longer in opencode's store.")


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _READABLE else sqlite3.SQLITE_OK


def _session(info: JsonObject, parent_id: Json, created: Json, updated: Json, revert: Json) -> StoredSession:
    return StoredSession(
        id=string(info.get("id")),
        parent_id=string(parent_id),
        folder=string(info.get("directory")),
        version=string(info.get("version")),
        created_at=seconds(created),
        updated_at=seconds(updated),
        reverted_from=string(record(revert).get("messageID")),
    )


class _Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.set_authorizer(_authorize)
        connection.text_factory = lambda data: data.decode(errors="replace")
        self._query = connection.execute
        self._tables = {name for (name,) in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}
        self._part_ids: dict[str, dict[str, list[str]]] = {}

    def sessions(self, only: str | None = None) -> list[StoredSession]:
        if not ({"message", "part"} <= self._tables or "session_message" in self._tables):
            return []
        found = {}
        for table in (table for table in _SESSION_TABLES if table in self._tables):
            rows = self._query(f"SELECT * FROM {table} {'WHERE id = ?' if only else ''}", [only] if only else [])
            for values in rows:
                info = {column[0]: value for column, value in zip(rows.description, values, strict=True)}
                times = info.get("time_created"), info.get("time_updated")
                revert = whole_row(to_bytes(string(info.get("revert"))))
                found[info.get("id")] = _session(info, info.get("parent_id"), *times, revert)
        return [session for session in found.values() if session.id]

    def measures(self, only: str | None = None) -> dict[str, tuple[str, int]]:
        # The size of a text costs a read of it, which only one session is worth.
        size = "sum(length(CAST(data AS BLOB)))" if only else "0"
        found: dict[str, tuple[str, int]] = {}
        for table in (table for table in _ROW_TABLES if table in self._tables):
            for session_id, rows, updated, stored in self._query(
                f"SELECT session_id, count(*), max(time_updated), {size} FROM {table}"
                f" {'WHERE session_id = ?' if only else ''} GROUP BY session_id",
                [only] if only else [],
            ):
                mark, total = found.get(session_id, ("", 0))
                found[session_id] = f"{mark}:{rows}:{updated}", total + (stored or 0)
        return found

    def messages(self, session_id: str) -> Iterator[Row]:
        if self._uses_newest_tables(session_id):
            table, kind, order = "session_message", "type", "seq"
        else:
            table, kind, order = "message", "''", "time_created, id"
        if table in self._tables:
            listed = f"SELECT id, {kind} FROM {table} WHERE session_id = ? ORDER BY {order}"
            for row_id, row_kind in self._query(listed, [session_id]).fetchall():
                yield Row(str(row_id), (table, row_id), self.read((table, row_id)), row_kind)

    def _uses_newest_tables(self, session_id: str) -> bool:
        """Version 2 copies a session to its own tables and freezes the old. Version 1 only notes settings there."""

        def has(table: str, condition: str) -> bool:
            query = f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1"
            return table in self._tables and self._query(query, [session_id]).fetchone() is not None

        return has("session_message", "session_id = ? AND type IN ('user', 'assistant')") and (
            has("session_v2", "id = ?") or not has("message", "session_id = ?")
        )

    def parts(self, session_id: str, message_id: str) -> Iterator[Row]:
        if session_id not in self._part_ids:
            by_message = self._part_ids[session_id] = {}
            for owner, part_id in self._query(
                "SELECT message_id, id FROM part WHERE session_id = ? ORDER BY id", [session_id]
            ):
                by_message.setdefault(owner, []).append(part_id)
        for part_id in self._part_ids[session_id].get(message_id, ()):
            yield Row(str(part_id), ("part", part_id), self.read(("part", part_id)))

    def read(self, place: Place) -> bytes:
        found = self._query(f"SELECT CAST(data AS BLOB) FROM {place[0]} WHERE id = ?", place[1:]).fetchone()
        return (found and found[0]) or b""


class _Files:
    """One session's files. `session/<project>/<id>.json` was `session/info/<id>.json` at first."""

    def __init__(self, info: Path) -> None:
        self._info = info
        self._first_layout = info.parent.name == "info"
        self._root = info.parent.parent if self._first_layout else info.parent.parent.parent

    def sessions(self, only: str | None = None) -> list[StoredSession]:
        info = whole_row(self.read((str(self._info.parent), self._info.name))) or {}
        time = record(info.get("time"))
        session = _session(info, info.get("parentID"), time.get("created"), time.get("updated"), info.get("revert"))
        is_session = session.id and time and not {"sessionID", "role", "type", "worktree"} & info.keys()
        return [session] if is_session and only in (None, session.id) else []

    def measures(self, only: str | None = None) -> dict[str, tuple[str, int]]:
        found = {}
        for session in self.sessions(only):
            paths = self._json_files("message", session.id)
            paths += [path for row in self.messages(session.id) for path in self._part_files(session.id, row.id)]
            stats = [path.stat() for path in paths]
            mark = f":{len(stats)}:{max(stat.st_mtime_ns for stat in stats)}" if stats else ""
            found[session.id] = mark, sum(stat.st_size for stat in stats)
        return found

    def messages(self, session_id: str) -> Iterator[Row]:
        listed = []
        for path in self._json_files("message", session_id):
            message = _skim_message(self._row("", path).data) or {}
            created = seconds(record(message.get("time")).get("created")) or 0.0
            listed.append((created, string(message.get("id")) or path.stem, path))
        return (self._row(message_id, path) for _, message_id, path in sorted(listed))

    def parts(self, session_id: str, message_id: str) -> Iterator[Row]:
        return (self._row(path.stem, path) for path in self._part_files(session_id, message_id))

    def read(self, place: Place) -> bytes:
        try:
            return Path(*place).read_bytes().removeprefix(BOM_UTF8)
        except FileNotFoundError:
            return b""

    def _row(self, row_id: str, path: Path) -> Row:
        place = str(path.parent), path.name
        return Row(row_id, place, self.read(place))

    def _part_files(self, session_id: str, message_id: str) -> list[Path]:
        return self._json_files("part", *((session_id, message_id) if self._first_layout else (message_id,)))

    def _json_files(self, kind: str, *ids: str) -> list[Path]:
        """An id comes from a file, and must not lead out of the store."""
        if any(name == ".." or "/" in name or "\0" in name for name in ids):
            return []
        return sorted(self._root.joinpath(kind, *ids).glob("*.json"))
