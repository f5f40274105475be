"""A store, which several processes share, whichever database holds it."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import JSON, URL, Connection, Dialect, Engine, Insert, Row, Table, create_engine, insert, inspect

from coatcheck.model import jsonio, locks
from coatcheck.model.errors import StoreError
from coatcheck.store import owners
from coatcheck.store.owners import Owner
from coatcheck.store.schema import REVISION

VERSION_TABLE = "coatcheck_version"


class Store(ABC):
    """The database of masked text, for any thread. Each of its failures is raised as a `StoreError`."""

    is_shared = False
    """Whether what is sent to it leaves this machine."""

    def __init__(self, name: str, engine: Engine, owner: Owner) -> None:
        self.name, self.owner, self._engine = name, owner, engine
        try:
            self._migrate()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def owns(self, row: Row[Any]) -> bool:
        return bool(row.owner == self.owner.id)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees the store as it was at one moment, and waits for no writer."""
        with self._connected() as db:
            self._begin_reading(db)
            yield db

    @contextmanager
    def writing(self, owner: Owner | None = None) -> Iterator[Connection]:
        """One of an owner's writers at a time, so its ids come in the order of its commits. All is kept, or nothing."""
        with self._locked(owner) as db:
            # A newer coatcheck may have upgraded the store since this process opened it.
            self._revision(db)
            yield db

    @contextmanager
    def _locked(self, owner: Owner | None) -> Iterator[Connection]:
        with locks.writing(), self._connected(owner) as db:
            self._begin_writing(db)
            yield db
            try:
                db.commit()
            except BaseException:
                # Otherwise the connection goes back to the pool with the transaction, and the lock, still open.
                db.invalidate()
                raise

    @abstractmethod
    def reclaim(self, *, rewrite: bool) -> bool:
        """Gives back the space of what was deleted; with `rewrite`, its bytes too. False if a reader was in the way."""

    def free_cache(self) -> None:  # noqa: B027
        """For when it will not be used for a while. A server's cache is the server's."""

    def may_keep(self, samples: Collection[bytes]) -> bool:
        """Whether any of these bytes may still be in its files. If so, a `reclaim` with `rewrite` is needed."""
        return True

    @abstractmethod
    def damage(self) -> list[str]:
        """What the database finds wrong with its own structures."""

    @abstractmethod
    def _begin_reading(self, db: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(self, db: Connection) -> None: ...

    @abstractmethod
    def _failure(self, error: Exception) -> StoreError | None:
        """None if the error is not the database's."""

    @contextmanager
    def _connected(self, owner: Owner | None = None) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db.execution_options(**{owners.OPTION: owner or self.owner})
        except Exception as error:
            # SQLAlchemy's wrapper quotes the statement.
            if failure := self._failure(getattr(error, "orig", None) or error):
                raise failure from None
            raise

    def _migrate(self) -> None:
        with self.reading() as db:
            if self._is_current(db):
                return
        if self._create_if_empty():
            return
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "coatcheck.store:migrations")
        # Everybody migrates as the same owner, and so under the same lock.
        with self._locked(Owner()) as db:
            if not self._is_current(db):
                config.attributes.update(connection=db, version_table=VERSION_TABLE)
                command.upgrade(config, "head")

    def _create_if_empty(self) -> bool:
        """Whether the store is now current without Alembic, which takes a quarter of a second and 11 MB to load."""
        return False

    def _is_current(self, db: Connection) -> bool:
        return inspect(db).has_table(VERSION_TABLE) and self._revision(db) == REVISION

    def _revision(self, db: Connection) -> str:
        """Refuses a newer one."""
        revision = str(db.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar() or "")
        if revision > REVISION:
            raise StoreError(f"{self.name} was written by a newer coatcheck. Upgrade coatcheck to use it")
        return revision


def new_engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url, hide_parameters=True, json_serializer=jsonio.dumps_text, json_deserializer=jsonio.loads, **options
    )


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


def counts_characters(db: Connection) -> bool:
    """A PostgreSQL database that was made without a locale counts bytes, and would cut a character in two."""
    driver: Any = db.connection.driver_connection
    return is_sqlite(db) or bool(driver.info.parameter_status("server_encoding") == "UTF8")


def insert_rows(db: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Fills in no default. SQLAlchemy takes longer to prepare a row than SQLite takes to write it."""
    if not rows:
        return
    if not is_sqlite(db):
        db.execute(insert(table), rows)
        return
    names = list(rows[0])
    for name in names:
        if isinstance(table.c[name].type, JSON):
            rows = [{**row, name: jsonio.dumps_text(row[name])} for row in rows]
    statement, order = _sqlite_insert(db.dialect, table, tuple(names))
    db.exec_driver_sql(statement, list(map(itemgetter(*order), rows)))


@lru_cache(maxsize=32)
def _sqlite_insert(dialect: Dialect, table: Table, names: tuple[str, ...]) -> tuple[str, list[str]]:
    compiled = insert(table).compile(dialect=dialect, column_keys=list(names))
    return compiled.string, compiled.positiontup or []


def upsert(db: Connection, table: Table, *changed: str) -> Insert:
    """An insert that, where the primary key is taken, sets only these columns."""
    return _upsert(db.dialect.name, table, changed)


@cache
def _upsert(dialect: str, table: Table, changed: tuple[str, ...]) -> Insert:
    new = importlib.import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    values = {name: new.excluded[name] for name in changed}
    statement: Insert = (
        new.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)
        if changed
        else new.on_conflict_do_nothing()
    )
    return statement
