"""What is particular to PostgreSQL. The suites of history and tasks run on it too."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from coatcheck.history.frozen import read_frozen
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.search import Query
from coatcheck.history.teammates import TeammateError
from coatcheck.history.views import SessionFilter
from coatcheck.model.errors import CoatcheckError, ConfigError, NotFoundError, StoreError
from coatcheck.model.server_url import parse_server_url
from coatcheck.store import counters, index
from coatcheck.store.check import check
from coatcheck.store.owners import Owner
from coatcheck.store.postgres import PostgresStore
from coatcheck.store.schema import tables, texts
from coatcheck.tasks.rounds import TaskError
from tests.history.recorded import OK, tasks_of
from tests.support.cli import User
from tests.support.dialects import Call, Reply
from tests.support.postgres import PASSWORD
from tests.support.secrets import PLAIN, github_token


def connect(url, owner="me"):
    return closing(PostgresStore(parse_server_url(url), Owner(owner)))


def listed(someone, **which):
    return someone.history.sessions(SessionFilter(**which), 99)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
@pytest.mark.parametrize(
    ("rest", "name"),
    [
        ("ada:p%40ss@db:5433/team", "db:5433/team"),
        ("ada:p@ss@db/team?sslmode=require", "db/team"),
        ("ada@[::1]:1,b:2/team?password=p%40ss", "[::1]:1,b:2/team"),
        ("ada:p%40ss@/team?host=/run/db", "/team?host=/run/db"),
    ],
)
def test_a_url_is_named_without_its_password(scheme, rest, name):
    url = parse_server_url(f" {scheme}://{rest}\n")
    assert (url.name, url.password) == (f"postgresql://{name}", "p@ss")
    assert "ss@" not in url.address + repr(url) and "40ss" not in url.address


@pytest.mark.parametrize(
    "url", ["mysql://a:hush@db/t", "postgres://a:hu/sh@db/t", "postgres://a:hush/t", "host=db password=hush"]
)
def test_an_ambiguous_url_is_refused_and_not_repeated(url):
    with pytest.raises(ConfigError, match="must be a URL") as raised:
        parse_server_url(url)
    assert "hu" not in str(raised.value)


def test_a_wrong_password_or_option_is_named_and_not_shown(server_url):
    for url, cause in (
        (server_url.replace("team:", "team:wrong"), "cannot use .* password authentication failed"),
        (server_url + "&nonsense=1", "an option"),
    ):
        with pytest.raises(CoatcheckError, match=cause) as raised:
            connect(url)
        assert PASSWORD[:12] not in str(raised.value)


def test_the_migrations_give_the_schema_and_a_newer_format_is_refused(server_url, postgres):
    with connect(server_url) as store, store.reading() as db:
        options = {"include_name": lambda name, *_: name not in ("text_index", "coatcheck_version")}
        assert compare_metadata(MigrationContext.configure(db, opts=options), tables) == []
    postgres.administer("UPDATE coatcheck_version SET version_num = '0099'", server_url)
    with pytest.raises(StoreError, match="Upgrade coatcheck"):
        connect(server_url)


def test_a_migration_that_fails_leaves_nothing_behind(server_url, postgres):
    postgres.administer("CREATE TABLE turns (x int)", server_url)
    with pytest.raises(StoreError, match="already exists"):
        connect(server_url)
    assert postgres.administer("SELECT tablename FROM pg_tables WHERE schemaname = current_schema", server_url) == [
        ("turns",)
    ]


def test_writers_of_one_owner_take_turns_and_others_do_not_wait(server_url):
    def count(_):
        with mine.writing() as db:
            counters.add(db, "n")

    with connect(server_url) as mine, connect(server_url, "other") as theirs, theirs.writing() as held:
        counters.add(held, "n", 1000)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, range(40)))
        with mine.reading() as db:
            assert counters.read(db, "n") == 40


def test_search_can_use_the_trigram_index(postgres):
    with connect(postgres.new_database("owned", "OWNER team")) as store, store.reading() as db:
        query = select(texts.c.id).where(index.sieve(db, ["retry-queue"])).compile(db)
        db.exec_driver_sql("SET LOCAL enable_seqscan = off")
        assert "text_index" in str(db.exec_driver_sql(f"EXPLAIN {query}", query.params).all())


def test_a_search_makes_few_trips_and_the_server_sifts_other_alphabets(server_url, postgres, person):
    ada = person("ada")
    ada.send([step for number in range(30) for step in (f"Привет, ΟΔΟΣ (№{number})?", OK)][:-1])
    start = postgres.log.stat().st_size
    assert len(ada.history.search(Query("пРИВЕТ, οδος (№"), 50)) == 30
    assert postgres.log.read_bytes()[start:].count(b"SELECT") < 12
    with ada.store.reading() as db:
        assert db.scalars(select(texts.c.id).where(index.sieve(db, ["пока"]))).all() == []


@pytest.mark.parametrize("encoding", ["UTF8", "SQL_ASCII"])
def test_a_role_that_may_only_create_tables_needs_no_extension(postgres, person, monkeypatch, encoding):
    url = postgres.new_database(encoding.lower(), f"ENCODING '{encoding}'")
    postgres.administer("GRANT CREATE ON SCHEMA public TO team", url)
    monkeypatch.setenv("COATCHECK_STORE_URL", url)
    ada = person("ada")
    ada.send(["Привет 100%_\0 " + "登录" * 9000], Reply("ok", [Call("bash", {"a": "\0\ud800"})]))
    assert postgres.administer("SELECT * FROM pg_extension WHERE extname = 'pg_trgm'", url) == []
    found = {text: len(ada.history.search(Query(text), 9)) for text in ("пРИВЕТ 100%_", "录登", "1%_")}
    assert found == {"пРИВЕТ 100%_": 1, "录登": 1, "1%_": 0}
    assert len(ada.entries(full=False)[1].parts[0].text) == 1000
    assert not any(check(ada.store).values())


def test_teammates_with_one_path_and_one_session_name_stay_apart(server_url, person):
    ada, bob = person("ada"), person("bob")
    ada.send(["from ada"])
    bob.send(["from bob"])
    bob.send(["from bob", OK, "more"])
    bob.send(["a helper"], session="child", parent="s1")
    [child, his], [hers] = listed(ada, user="bob"), listed(bob, machine="ada-laptop")
    assert (bob.said(hers.id), ada.said(his.id)) == (["from ada", "ok"], ["from bob", "ok", "more", "ok"])
    assert child.parent_id == his.id
    ada.archive.delete_sessions([hers.id])
    bob.send(["from bob", OK, "more", OK, "last"])
    assert ada.said(his.id)[-2:] == ["last", "ok"]
    assert not any(check(ada.store).values())


def test_a_teammate_reads_placeholders_and_changes_nothing(server_url, person):
    ada, token = person("ada"), github_token("team")
    ada.send([f"use {token} and {PLAIN}"])
    before, records = ada.said(), ada.records.page(RecordFilter(), 99)
    bob = person("bob", f'redact_values = ["{PLAIN}"]\n[history]\nkeep_bytes = 1\n[record]\nkeep_bytes = 1')
    bob.send(["mine"], session="s2")
    bob.run_upkeep()
    bob.archive.scrub()
    bob.archive.clear_records(None)
    assert (ada.said(), ada.records.page(RecordFilter(), 99)) == (before, records)
    assert bob.said() == before and "MASKED_" in before[0] and bob.places_holding(token) == []
    assert token in repr(ada.record("request", reveal=True))
    record = bob.record("request")
    assert record.hits and record.after and not record.revealable
    with pytest.raises(CoatcheckError, match="only their vault"):
        bob.record("request", reveal=True)
    with pytest.raises(TeammateError, match="belongs to ada on ada-laptop"):
        bob.archive.delete_sessions(["s1"])
    with pytest.raises(TeammateError), bob.store.reading() as db:
        read_frozen(db, "s1")


def test_a_teammates_session_holds_its_slot(server_url, person):
    hers, his = tasks_of(person("ada")), tasks_of(person("bob"))
    task_id = hers.writer.create("A job")
    with hers.attach(task_id, "planner-reviewer", "pi", print):
        assert his.reader.view(task_id).slots[0].session.state == "running"
        with pytest.raises(TaskError, match="is running"), his.attach(task_id, "planner-reviewer", "pi", print):
            pass
    assert his.reader.view(task_id).slots[0].session.state == "exited"


def test_no_secret_is_sent_to_look_for_it_or_to_scrub_it(server_url, postgres, person):
    ada, token = person("ada"), github_token("search")
    ada.send([f"it is {PLAIN}"])
    (ada.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    ada.restart()
    start = postgres.log.stat().st_size
    assert [len(ada.history.search(Query(text), 9)) for text in (PLAIN, token, "it is")] == [1, 0, 1]
    with pytest.raises(NotFoundError):
        ada.history.find(PLAIN)
    assert ada.archive.scrub().texts_changed > 0
    sent = postgres.log.read_bytes()[start:].decode()
    assert "MASKED_DB_PASSWORD" in sent and PLAIN not in sent and token[4:] not in sent


def test_the_password_is_hidden_from_agents_and_their_models(server_url, tmp_path):
    user = User(tmp_path, {"COATCHECK_STORE_URL": server_url})
    shown = user.run("run", "env").stdout
    assert "HOME=" in shown and "COATCHECK_STORE_URL" not in shown
    user.extra_env.clear()
    user.configure(f"[store]\nurl = {json.dumps(server_url)}\n")
    assert user.run("mask", stdin=f"try {PASSWORD}").stdout.startswith("try MASKED_COATCHECK_STORE_PASSWORD_")


def test_processes_migrate_an_empty_database_together(server_url, tmp_path):
    users = [User(tmp_path / str(number), {"COATCHECK_STORE_URL": server_url}) for number in range(3)]
    with ThreadPoolExecutor() as pool:
        assert [done.stderr for done in pool.map(lambda user: user.run("store", "check"), users)] == [""] * 3
