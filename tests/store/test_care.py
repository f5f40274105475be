"""`store check`, `backup` and `copy`."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest

from coatcheck.history import store_care
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.search import Query
from coatcheck.history.views import SessionFilter
from coatcheck.model.errors import ConfigError, StoreError
from coatcheck.store.check import check
from coatcheck.store.sqlite import SqliteStore
from tests.history.recorded import OK, tasks_of
from tests.support.cli import User
from tests.support.secrets import PLAIN, github_token

TOKEN = github_token("care")


def fill(someone):
    someone.send([f"{someone.home.name} has {TOKEN}", OK, "long " * 9000])
    writer = tasks_of(someone).writer
    writer.send(writer.create("A job"), "Do it")
    return someone


def everything(someone):
    reader, tasks = someone.history.find("s1"), tasks_of(someone).reader
    records = [someone.records.get(each.id, reveal=True) for each in someone.records.page(RecordFilter("s1"), 99)]
    found = someone.history.search(Query("ada has"), 9)
    views = [tasks.view(task.id) for task in tasks.listed(9)]
    return reader.session, someone.entries(), reader.turns(), reader.events(), reader.requests(), records, found, views


def test_a_store_goes_to_a_server_and_back_whole(postgres, person, monkeypatch):
    ada, url = fill(person("ada")), postgres.new_store()
    before = everything(ada)
    assert store_care.copy(ada.workspace, None, url) == store_care.Copied(1, 2, 1, 0)
    monkeypatch.setenv("COATCHECK_STORE_URL", url)
    ada.restart()
    assert store_care.copy(ada.workspace, None, "server") == store_care.Copied(0, 0, 0, 4)
    assert everything(ada) == before and store_care.check_all(ada.workspace).ok
    (ada.home / "store.db").unlink()
    store_care.copy(ada.workspace, None, "local")
    monkeypatch.delenv("COATCHECK_STORE_URL")
    ada.restart()
    assert everything(ada) == before and store_care.check_all(ada.workspace).ok


def test_two_people_bring_their_stores_to_one_server(postgres, person, monkeypatch):
    url = postgres.new_store()
    for name in ("ada", "bob"):
        someone = fill(person(name))
        someone.send([f"it is {PLAIN}"], session=name)
        tasks_of(someone).writer.create(f"about {PLAIN}")
        store_care.copy(person(name, f'redact_values = ["{PLAIN}"]').workspace, "local", url)
    monkeypatch.setenv("COATCHECK_STORE_URL", url)
    bob = person("bob")
    assert bob.places_holding(PLAIN) == []
    bob.send([f"bob has {TOKEN}", OK, "long " * 9000, OK, "more"])
    turns = [(session.user, session.counts.turns) for session in bob.history.sessions(SessionFilter(), 9)]
    assert turns == [("bob", 3), ("bob", 1), ("ada", 1), ("ada", 2)]
    assert store_care.check_all(bob.workspace).ok


def test_a_copy_refuses_what_makes_no_sense(person, tmp_path):
    workspace = person("ada").workspace
    for source, target, cause in (
        (None, "local", "the same"),
        (None, "server", "no server"),
        (None, "x://a:b@c", "URL"),
        (None, "sever", "neither"),
    ):
        with pytest.raises(ConfigError, match=cause):
            store_care.copy(workspace, source, target)
    with pytest.raises(StoreError, match="no store at"):
        store_care.copy(workspace, str(tmp_path / "absent.db"), "local")


def test_a_copy_leaves_another_programs_database_alone(person, tmp_path):
    workspace, file = person("ada").workspace, tmp_path / "shop?.db"
    with closing(sqlite3.connect(file)) as raw:
        raw.execute("CREATE TABLE orders (x)")
    before = file.read_bytes()
    for source, target in ((str(file), "local"), ("local", str(file))):
        with pytest.raises(StoreError, match="not a coatcheck store"):
            store_care.copy(workspace, source, target)
    assert file.read_bytes() == before


def test_an_old_backup_brings_back_no_secret_that_was_learned_since(person, tmp_path):
    ada = person("ada")
    ada.send([f"it is {PLAIN}"])
    tasks_of(ada).writer.create(f"about {PLAIN}")
    store_care.back_up(ada.workspace, tmp_path / "old.db")
    new = person("new", f'redact_values = ["{PLAIN}"]')
    assert store_care.copy(new.workspace, str(tmp_path / "old.db"), "local").tasks == 1
    assert new.places_holding(PLAIN) == ["config.toml"] and "MASKED_" in new.said()[0]


def test_a_backup_is_whole_and_private_while_a_session_goes_on(either_store, person, tmp_path):
    ada, stop, file = fill(person("ada")), threading.Event(), tmp_path / "backups/store.db"

    def talk():
        conversation = ["go"]
        while not stop.is_set():
            ada.send(conversation, session="busy")
            conversation += [OK, "on"]

    file.parent.mkdir()
    (talking := threading.Thread(target=talk)).start()
    try:
        store_care.back_up(ada.workspace, file)
    finally:
        stop.set()
        talking.join()
    assert [(path, path.stat().st_mode & 0o777) for path in file.parent.iterdir()] == [(file, 0o600)]
    with pytest.raises(StoreError, match="replaces nothing"):
        store_care.back_up(ada.workspace, file)
    with closing(SqliteStore(file)) as backup:
        assert not any(check(backup).values())
    before = everything(ada)
    ada.archive.delete_sessions(["s1"])
    store_care.copy(ada.workspace, str(file), "server" if ada.store.is_shared else "local")
    assert everything(ada) == before


@pytest.mark.parametrize(
    ("file", "damage", "part"),
    [
        ("store.db", "DELETE FROM sessions", "references"),
        ("store.db", "DELETE FROM entries WHERE seq = 2", "references"),
        ("store.db", "DELETE FROM chunks", "references"),
        ("store.db", "UPDATE texts SET body = upper(body)", "payloads"),
        ("store.db", "UPDATE texts SET body = cast(body || x'ff' AS TEXT)", "payloads"),
        ("store.db", "UPDATE chunks SET data = x'00'", "payloads"),
        ("store.db", "INSERT INTO text_index (text_index) VALUES ('delete-all')", "index"),
        ("store.db", "UPDATE task_events SET number = 7", "task pages"),
        ("vault/vault.db", "UPDATE placeholders SET sealed = zeroblob(40)", "vault"),
        ("vault/vault.db", "INSERT INTO facts (project, scope, id) VALUES ('p', 's', 'gone')", "vault"),
    ],
)
def test_check_finds_each_kind_of_damage_and_quotes_nothing(person, file, damage, part):
    ada = fill(person("ada"))
    with closing(sqlite3.connect(ada.home / file, isolation_level=None)) as raw:
        raw.execute(damage)
    checked = store_care.check_all(ada.workspace)
    assert [name for name, problems in checked.problems.items() if problems] == [part]
    assert not checked.ok and "ada has" not in repr(checked)


def test_the_commands(tmp_path):
    user = User(tmp_path)
    assert user.run("store", "check").stdout.count(" ok\n") == 6
    backup = json.loads(user.run("store", "backup", ".", "--json").stdout)["path"]
    assert user.run("store", "copy", backup, "local").stdout == "Copied 0 sessions, 0 records and 0 tasks.\n"
    (user.state / "store.db").write_bytes(b"no database" * 100)
    damaged = user.run("store", "check", "--json")
    assert damaged.returncode == 1 and "not a database" in json.loads(damaged.stdout)["problems"]["database"][0]
