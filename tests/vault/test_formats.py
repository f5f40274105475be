"""A released vault is upgraded in one step that either happens whole or not at all."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from coatcheck.model.errors import VaultError
from coatcheck.vault import formats
from coatcheck.vault.check import check_vault
from coatcheck.vault.database import Database

RELEASED = Path(__file__).parents[1] / "store/formats/0001/vault"
KEY = "a made-up key for the format fixture only"


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def read(folder, query):
    with closing(sqlite3.connect(folder / "vault.db")) as connection:
        return connection.execute(query).fetchall()


def tables(folder):
    return dict(read(folder, "SELECT name, sql FROM sqlite_master"))


def stored_format(folder):
    return read(folder, "SELECT value FROM meta WHERE name = 'format'")[0][0]


def test_an_upgraded_vault_keeps_its_rows_and_has_the_tables_of_a_new_one(released, tmp_path):
    def rows():
        return [read(released, f"SELECT * FROM {name}") for name in ("facts", "placeholders", "allowed", "calls")]

    before = rows()
    with closing(Database.open(released, KEY)) as database:
        assert check_vault(database) == []
    Database.open(tmp_path / "new", KEY).close()
    assert (stored_format(released), rows()) == (formats.FORMAT, before)
    assert tables(released) == tables(tmp_path / "new")


def test_every_sealed_table_is_checked(tmp_path):
    Database.open(tmp_path, KEY).close()
    assert {name for name, sql in tables(tmp_path).items() if "sealed BLOB" in (sql or "")} == set(formats.SEALED_BY)


def test_openers_that_start_together_upgrade_once(released):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Database.open(released, KEY).close(), range(4)))
    assert stored_format(released) == formats.FORMAT


def test_a_step_that_fails_changes_nothing(released, monkeypatch):
    before = tables(released)
    monkeypatch.setattr(formats, "_STEPS", (*formats._STEPS, "INSERT INTO missing VALUES (1);"))
    with pytest.raises(VaultError):
        Database.open(released, KEY)
    assert (stored_format(released), tables(released)) == (1, before)


def test_a_wrong_key_upgrades_nothing(released):
    with pytest.raises(VaultError, match="does not open"):
        Database.open(released, KEY.upper())
    assert stored_format(released) == 1
