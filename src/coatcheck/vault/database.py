"""The vault's SQLite file: opening it, its format, and transactions that several processes can share."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coatcheck.model import locks
from coatcheck.model.errors import VaultError, describe
from coatcheck.vault.formats import FORMAT, upgrade
from coatcheck.vault.key import DAMAGED, KEY_VARIABLE, Key, key_material, random_material

_BUSY_SECONDS = 10
# A check reads every page, which each start of a large vault would have to wait for. Damage to such a one is met, and
# refused, when the page is read, and `store check` reads them all.
_MOST_PAGES_CHECKED = 2000


class Database:
    """The open vault: its key, and one connection that this process's threads take turns on."""

    def __init__(self, file: Path | None, key_text: str) -> None:
        self._file = file
        self._connection = _connect(file or ":memory:")
        self._opened = file.stat() if file else None
        self._lock = threading.RLock()
        self._name = f"in {file.parent}" if file else "in memory"
        self.key_text = key_text
        self.key = Key(key_text)
        self.own_revisions = 0
        """How often this process has revised the vault, which SQLite's `data_version` leaves out."""

    @classmethod
    def in_memory(cls, given_key: str | None) -> "Database":
        database = cls(None, given_key or random_material())
        database._create()
        return database

    @classmethod
    def open(cls, folder: Path, given_key: str | None) -> "Database":
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
            (folder / "lock").touch(mode=0o600)
            with (folder / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return cls._open_locked(folder, given_key)
        except OSError as error:
            raise VaultError(f"cannot open the vault in {folder}: {describe(error)}") from None

    @classmethod
    def _open_locked(cls, folder: Path, given_key: str | None) -> "Database":
        file = folder / "vault.db"
        key_text = key_material(folder / "key", given_key, create=not file.exists())
        if not file.exists():
            # Built aside, so that a file under the real name which lacks its tables can only be damage.
            draft = folder / "new.db"
            for leftover in (*folder.glob("new.db*"), *folder.glob("vault.db-*")):
                leftover.unlink()
            draft.touch(mode=0o600)
            new = cls(draft, key_text)
            new._create()
            new.close()
            draft.rename(file)
        database = cls(file, key_text)
        try:
            stored_format = database._verify(KEY_VARIABLE if given_key else str(folder / "key"))
            if stored_format < FORMAT:
                with database.reading() as connection:
                    upgrade(connection, stored_format)
        except VaultError:
            database.close()
            raise
        return database

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def free_cache(self) -> None:
        with self._lock, suppress(sqlite3.Error):
            self._connection.execute("PRAGMA shrink_memory")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            self._check_in_place()
            try:
                yield self._connection
            except sqlite3.Error as error:
                raise self._failure(error) from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Inside another, it is a part of that one."""
        with self.reading() as connection:
            if connection.in_transaction:
                yield connection
                return
            with locks.writing(), connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def _check_in_place(self) -> None:
        """An open file outlives its name. Going on with it would miss whatever other processes add to the new one."""
        if not (self._file and self._opened):
            return
        with suppress(OSError):
            if os.path.samestat(self._file.stat(), self._opened):
                return
        raise VaultError(f"the vault {self._name} was moved, deleted or replaced while in use. Start coatcheck again.")

    def _create(self) -> None:
        with self.reading() as connection:
            upgrade(connection, 0)
            meta = {"key check": self.key.digest("key check"), "generation": 0}
            connection.executemany("INSERT INTO meta VALUES (?, ?)", meta.items())
            connection.execute("PRAGMA journal_mode = WAL")

    def _verify(self, key_source: str) -> int:
        """The file's format, if it is whole, of a format that we know, and made with this key."""
        with self.reading() as connection:
            is_small = connection.execute("PRAGMA page_count").fetchone()[0] <= _MOST_PAGES_CHECKED
            if is_small and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise VaultError(f"the vault {self._name} is damaged. {DAMAGED}")
            meta = dict(connection.execute("SELECT name, value FROM meta"))
            # A commit then survives `kill -9` without waiting for the disk. After a power cut the same placeholders
            # are derived again from the conversation.
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
        if meta.get("format") not in range(1, FORMAT + 1):
            raise VaultError(f"the vault {self._name} was written by a newer coatcheck. Upgrade coatcheck to open it.")
        if meta.get("key check") != self.key.digest("key check"):
            raise VaultError(f"the key in {key_source} does not open the vault {self._name}. Nothing was changed.")
        return int(meta["format"])

    def _failure(self, error: sqlite3.Error) -> VaultError:
        # SQLite's messages name tables and causes, never the values that were bound.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return VaultError(f"the vault {self._name} is damaged ({error}). {DAMAGED}")
        holder = locks.lock_holder(self._file) if self._file and code == sqlite3.SQLITE_BUSY else ""
        return VaultError(f"the vault {self._name} cannot be used: {error}{holder}")


def _connect(file: Path | str) -> sqlite3.Connection:
    try:
        return sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise VaultError(f"cannot open the vault {file}: {error}") from None
