"""The store on a team's PostgreSQL server. Owners share no row but a task's, so they never wait for each other."""

import hashlib
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import IntLoader
from sqlalchemy import URL, Connection, event

from coatcheck.model.errors import ConfigError, RejectedError, StoreError
from coatcheck.model.server_url import ServerUrl
from coatcheck.store.database import Store, new_engine
from coatcheck.store.owners import Owner, owner_of
from coatcheck.store.schema import tables

# The URL may set any of these. With them a server that has vanished is noticed in seconds.
_DEFAULTS = {
    "application_name": "coatcheck",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 2,
    "tcp_user_timeout": 20_000,
}
# A laptop that falls asleep in a transaction must not keep a task locked.
_BEGIN_WRITING = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '30s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '5min'; SELECT pg_advisory_xact_lock({})"
)
_INVALID_INDEXES = (
    "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid AND indrelid::regclass::text = ANY(%s)"
)


class PostgresStore(Store):
    is_shared = True

    def __init__(self, url: ServerUrl, owner: Owner) -> None:
        try:
            given = conninfo_to_dict(url.address)
        except psycopg.Error:
            raise ConfigError(f"the URL of {url.name} has an option or a % sign that libpq does not take") from None
        options = {**_DEFAULTS, **given, "client_encoding": "utf8", "prepare_threshold": None}
        if url.password:
            options["password"] = url.password
        engine = new_engine(
            URL.create("postgresql+psycopg"), connect_args=options, pool_pre_ping=True, use_native_hstore=False
        )
        event.listen(engine, "connect", self._configure)
        super().__init__(url.name, engine, owner)

    def reclaim(self, *, rewrite: bool) -> bool:
        """VACUUM FULL would stop the whole team. This drops the old rows, and autovacuum does the rest."""
        if rewrite:
            with self._connected() as db:
                db.execution_options(isolation_level="AUTOCOMMIT")
                db.exec_driver_sql(f"VACUUM (SKIP_LOCKED) {', '.join(tables.tables)}")
        return True

    def damage(self) -> list[str]:
        with self.reading() as db:
            invalid = db.exec_driver_sql(_INVALID_INDEXES, (list(tables.tables),)).scalars()
            return [f"the index {name} is not valid" for name in invalid]

    def _begin_reading(self, db: Connection) -> None:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def _begin_writing(self, db: Connection) -> None:
        key = hashlib.sha256(f"coatcheck {owner_of(db)}".encode()).digest()[:7]
        db.exec_driver_sql(_BEGIN_WRITING.format(int.from_bytes(key)))

    def _failure(self, error: Exception) -> StoreError | None:
        if not isinstance(error, psycopg.Error):
            return None
        if isinstance(error, psycopg.DataError | psycopg.IntegrityError | psycopg.errors.ProgramLimitExceeded):
            # These messages quote values.
            return RejectedError(f"the server at {self.name} did not take a value: {type(error).__name__}")
        cause = error.diag.message_primary or str(error).partition("\n")[0].rpartition("failed: ")[2]
        verb = "reach" if error.sqlstate is None and "FATAL" not in cause else "use"
        return StoreError(f"cannot {verb} the server at {self.name}: {' '.join(cause.split())}")

    def _configure(self, driver: psycopg.Connection[Any], _: Any) -> None:
        if driver.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{self.name} cannot hold every character. Create the database with ENCODING 'UTF8'")
        # Only sums of whole numbers have this type here.
        driver.adapters.register_loader("numeric", IntLoader)


class _UnmigratedStore(PostgresStore):
    def _migrate(self) -> None:
        with self.reading() as db:
            self._is_current(db)


def check_server(url: ServerUrl) -> None:
    """Raises if the server cannot be reached or logged in to, or has a newer format. It changes nothing there."""
    _UnmigratedStore(url, Owner()).close()
