"""Opening the store, which several processes share, and giving its space back."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from coatcheck.model import jsonio
from coatcheck.model.errors import StoreError
from coatcheck.model.limits import MIB
from coatcheck.store.schema import REVISION

FILE_NAME = "store.db"
LOCK_WAIT_SECONDS = 5.0

_PRAGMAS = (
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = NORMAL",
    "wal_autocheckpoint = 250",
    f"journal_size_limit = {MIB}",
)


class Store:
    """Safe to use from any thread. Every database failure is raised as a `StoreError`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._create_privately()
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            hide_parameters=True,
            json_serializer=jsonio.dumps_text,
            json_deserializer=jsonio.loads,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees the store as it was at one moment, and waits for no writer."""
        with self._connected() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time; all of its changes are kept, or none."""
        with self._connected() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            try:
                db.commit()
            except BaseException:
                # Otherwise the connection goes back to the pool with the transaction, and the lock, still open.
                db.invalidate()
                raise

    def reclaim(self, *, rewrite: bool) -> bool:
        """Returns free pages to the disk and empties the log. False if a reader was in the way.

        SQLite zeroes what it deletes, but a page keeps stale copies of rows that once moved. `rewrite` ends those.
        """
        with self._connected() as db:
            driver = db.connection.driver_connection
            assert isinstance(driver, sqlite3.Connection)
            driver.executescript("VACUUM" if rewrite else "PRAGMA incremental_vacuum")
            driver.execute("PRAGMA busy_timeout = 500")
            try:
                return not driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                driver.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except (DBAPIError, sqlite3.Error) as error:
            # SQLite's own message names the cause and no value; the wrapper's quotes the statement.
            raise StoreError(f"cannot use {self.path}: {getattr(error, 'orig', error)}") from None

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

    def _migrate(self) -> None:
        with self.reading() as db:
            if _revision(db) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "coatcheck.store:migrations")
        with self.writing() as db:
            if (_revision(db) or "") > REVISION:
                raise StoreError(f"{self.path} was written by a newer coatcheck. Upgrade coatcheck to use it")
            config.attributes["connection"] = db
            command.upgrade(config, "head")


def upsert(table: Table) -> sqlite.Insert:
    """An insert that takes `on_conflict_do_nothing` or `on_conflict_do_update`."""
    return sqlite.insert(table)


def _revision(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return str(db.scalar(text("SELECT version_num FROM alembic_version")) or "")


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
