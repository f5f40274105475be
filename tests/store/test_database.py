import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from coatcheck.model.errors import StoreError
from coatcheck.store import counters
from coatcheck.store.database import VERSION_TABLE
from coatcheck.store.schema import tables
from coatcheck.store.sqlite import SqliteStore

COUNT = """
import sys
from pathlib import Path
from coatcheck.store import counters
from coatcheck.store.sqlite import SqliteStore
with SqliteStore(Path(sys.argv[1], "store.db")).writing() as db:
    counters.add(db, "opened")
print("alembic" in sys.modules)
"""


def test_the_migrations_give_what_a_new_store_is_made_with(tmp_path, monkeypatch):
    def definitions(store):
        with closing(store), store.reading() as db:
            rows = db.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL").all()
        # The two ways write the same clauses in another order.
        return {name: sorted(re.findall(r"\w+", sql)) for name, sql in rows if name != VERSION_TABLE}

    made = definitions(SqliteStore(tmp_path / "made.db"))
    monkeypatch.setattr(SqliteStore, "_create_if_empty", lambda _: False)
    assert definitions(SqliteStore(tmp_path / "migrated.db")) == made
    assert made.keys() > {*tables.tables, "text_index"}


def test_processes_create_one_store_together_and_a_later_one_needs_no_alembic(tmp_path):
    command = [sys.executable, "-c", COUNT, tmp_path / "new"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(3)]] == [0] * 3
    assert subprocess.check_output(command, text=True) == "False\n"
    with closing(SqliteStore(tmp_path / "new/store.db")) as store, store.reading() as db:
        assert counters.read(db, "opened") == 4
        assert {path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()} == {0o600}
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o700


def test_a_newer_format_is_refused_with_advice(tmp_path):
    SqliteStore(tmp_path / "store.db").close()
    with closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as raw:
        raw.execute("UPDATE coatcheck_version SET version_num = '0099'")
    with pytest.raises(StoreError, match="Upgrade coatcheck"):
        SqliteStore(tmp_path / "store.db")


def test_a_migration_that_fails_leaves_nothing_behind(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as raw:
        raw.execute("CREATE TABLE turns (x)")
        with pytest.raises(StoreError, match="turns already exists"):
            SqliteStore(tmp_path / "store.db")
        assert raw.execute("SELECT name FROM sqlite_master").fetchall() == [("turns",)]


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "store.db").write_bytes(b"no database" * 100)
    with pytest.raises(StoreError, match=r"store\.db: file is not a database"):
        SqliteStore(tmp_path / "store.db")
    assert (tmp_path / "store.db").read_bytes() == b"no database" * 100


def test_a_symbolic_link_is_not_followed(tmp_path):
    (tmp_path / "store.db").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(StoreError, match="symbolic link"):
        SqliteStore(tmp_path / "store.db")
    assert not (tmp_path / "elsewhere").exists()
