"""The store as a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event, inspect

from coatcheck.model import locks
from coatcheck.model.errors import StoreError
from coatcheck.model.limits import MIB
from coatcheck.store.database import VERSION_TABLE, Store, new_engine
from coatcheck.store.file_search import holds_any
from coatcheck.store.index import indexed_form
from coatcheck.store.owners import Owner
from coatcheck.store.schema import REVISION, tables

LOCK_WAIT_SECONDS = 5.0

_QUICKLY_REWRITTEN_BYTES = 4 * MIB
_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = NORMAL",
    "wal_autocheckpoint = 250",
    f"journal_size_limit = {MIB}",
)
_BESIDE_THE_TABLES = (
    "CREATE VIRTUAL TABLE text_index USING fts5"
    "(body, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')",
    # Merging more segments at a time rewrites each of them less often.
    "INSERT INTO text_index (text_index, rank) VALUES ('automerge', 12)",
    "CREATE VIRTUAL TABLE text_terms USING fts5vocab(text_index, row)",
    f"CREATE TABLE {VERSION_TABLE} (version_num VARCHAR(32) NOT NULL PRIMARY KEY)",
    f"INSERT INTO {VERSION_TABLE} VALUES ('{REVISION}')",
)


class SqliteStore(Store):
    """The store as one local file."""

    def __init__(self, path: Path, user: str = "", machine: str = "") -> None:
        self.path = path
        self._create_privately()
        options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
        engine = new_engine(URL.create("sqlite", database=str(path)), connect_args=options)
        event.listen(engine, "connect", _configure)
        super().__init__(str(path), engine, Owner("", user, machine))

    def reclaim(self, *, rewrite: bool) -> bool:
        """SQLite zeroes what it deletes, but a page keeps stale copies of rows that once moved. VACUUM ends those."""
        with locks.writing(), self._connected() as db:
            driver = _driver(db)
            driver.executescript("VACUUM" if rewrite else "PRAGMA incremental_vacuum")
            driver.execute("PRAGMA busy_timeout = 500")
            try:
                return not driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                driver.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")

    def free_cache(self) -> None:
        with self._connected() as db:
            _driver(db).execute("PRAGMA shrink_memory")

    def may_keep(self, samples: Collection[bytes]) -> bool:
        if self.path.stat().st_size < _QUICKLY_REWRITTEN_BYTES or not self.reclaim(rewrite=False):
            return True
        return holds_any(self.path, samples)

    def damage(self) -> list[str]:
        with self.reading() as db:
            return [line for line in db.exec_driver_sql("PRAGMA integrity_check(10)").scalars() if line != "ok"]

    def write_snapshot(self, empty_file: Path) -> None:
        with self._connected() as db:
            _driver(db).execute("VACUUM INTO ?", (str(empty_file),))

    def _create_if_empty(self) -> bool:
        with self._locked(Owner()) as db:
            if not inspect(db).get_table_names():
                tables.create_all(db, checkfirst=False)
                for statement in _BESIDE_THE_TABLES:
                    db.exec_driver_sql(statement)
            return self._is_current(db)

    def _begin_reading(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN")

    def _begin_writing(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def _failure(self, error: Exception) -> StoreError | None:
        if not isinstance(error, sqlite3.Error):
            return None
        # SQLite's messages name the cause and no value. Those of Python's module have no code, and may quote a text.
        cause = str(error) if getattr(error, "sqlite_errorcode", None) else "it holds a value that cannot be read"
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CANTOPEN") and self._is_read_only():
            cause = "its folder is read-only"
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
            cause += locks.lock_holder(self.path)
        return StoreError(f"cannot use {self.path}: {cause}")

    def _is_read_only(self) -> bool:
        return self.path.parent.is_dir() and not os.access(self.path.parent, os.W_OK)

    def _create_privately(self) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.path.is_symlink():
                raise StoreError(f"{self.path} is a symbolic link, which is not followed. Put the file itself there")
            # Opening and closing a file that exists would drop this process's locks on it.
            with suppress(FileExistsError):
                self.path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise StoreError(f"cannot create {self.path}: {error.strerror}") from None


def is_foreign(path: Path) -> bool:
    """Whether it is some other program's database, which opening it as a store would fill with our tables."""
    # A file that cannot be read is reported by whoever opens it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db:
        names = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        return bool(names) and VERSION_TABLE not in names
    return False


def _driver(db: Connection) -> sqlite3.Connection:
    driver = db.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def _configure(driver: sqlite3.Connection, _: Any) -> None:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while driver.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        try:
            driver.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # Two processes that create the store at once get this error without the usual wait.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    for pragma in _PRAGMAS:
        driver.execute(f"PRAGMA {pragma}")
    driver.create_function("indexed_form", 1, indexed_form)
