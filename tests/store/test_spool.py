"""History on its way to a server, and while the server is away."""

import json
import re
import shutil
import socket
import time

import pytest

from coatcheck.history.recording import courier, spool, spooling
from coatcheck.history.recording.annotations import Happened, TurnOver
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.history.recording.spooler import Spooler
from coatcheck.history.records.reader import RecordFilter
from coatcheck.model.entries import Event
from coatcheck.model.errors import StoreError
from coatcheck.model.exchange import CallOutcome, ToolCall
from coatcheck.project.workspace import open_workspace
from tests.history.recorded import OK, files_holding
from tests.support.cli import User
from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES, Call, Reply, Result
from tests.support.driving import SCRIPTED_INSTANCES, wait_until
from tests.support.gateway import Served
from tests.support.provider import Provider
from tests.support.secrets import PLAIN, github_token


class Stalled:
    """A courier that never comes."""

    def wake(self):
        pass

    def schedule_scrub(self, project):
        pass


def spooler_of(someone):
    return Spooler(spooling.spool_of(someone.workspace), someone.workspace, Stalled())


def deliver(someone):
    spooling.deliver_waiting(someone.workspace, someone.store)


def test_what_went_through_the_spool_is_what_is_written_directly(server_url, person):
    ada, token = person("ada"), github_token("spool")
    call = Call("bash", {"signature": "abc", "n": 10**30, "x": 1.5, "odd": "\0"})
    asked = [f"use {token} \ud800", Reply("Running", [call]), Result(call, "out " * 9000)]
    blocked = [CallOutcome(ToolCall(call.id, call.name, call.arguments), "blocked", reason="no")]

    def outcome(writer, session, dialect):
        for exchange in (
            ada.exchange(asked[:1], asked[1], dialect=dialect, session=session, calls=blocked),
            ada.exchange(asked, Reply(f"I saw {token}"), dialect=dialect, session=session),
            ada.exchange([*asked, OK, "more"], ["overloaded"], dialect=dialect, session=session, http_status=529),
        ):
            writer.begin(exchange)
            writer.finish(exchange)
        writer.annotate(exchange.session, Happened(Event("input", time.time(), None, {"question": token})))
        writer.annotate(exchange.session, TurnOver(token, time.time(), time.time(), "failed", token))
        assert files_holding(ada.home, token[4:12]) == []
        deliver(ada)
        turns = [(turn.status, turn.error) for turn in ada.history.find(session).turns()]
        sources = {(each.source, each.status) for each in ada.records.page(RecordFilter(session), 99)}
        parts = [(entry.role, entry.model, entry.parts) for entry in ada.entries(session)]
        return parts, turns, ada.events(session), sources

    for dialect in (ANTHROPIC, CHAT, RESPONSES, GEMINI):
        direct = outcome(ada.recorder, f"direct-{dialect}", dialect)
        assert outcome(spooler_of(ada), f"spooled-{dialect}", dialect) == direct
    assert ada.notices == []


def test_reasoning_and_media_that_the_gateway_passed_unread_are_not_spooled(server_url, person):
    ada, token = person("ada"), github_token("thought")
    exchange = ada.exchange(["a", OK, "b"])
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD" * 99}}
    exchange.request["messages"][1]["content"] += [{"type": "thinking", "thinking": token, "signature": "s"}, image]
    spooler_of(ada).finish(exchange)
    assert files_holding(ada.home, "thinking")
    assert files_holding(ada.home, token) == files_holding(ada.home, "QUJDQUJD") == []


def test_a_crash_between_the_commit_and_the_removal_delivers_nothing_twice(server_url, person, tmp_path):
    ada = person("ada")
    spooler_of(ada).finish(ada.exchange(["a"]))
    folder = spooling.spool_of(ada.workspace).folder
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}
    assert {path.stat().st_mode & 0o777 for path in (folder, folder.parent)} == {0o700}
    shutil.copytree(folder, tmp_path / "before")
    for _ in range(2):
        shutil.copytree(tmp_path / "before", folder, dirs_exist_ok=True)
        deliver(ada)
    assert (ada.said(), len(ada.history.find("s1").requests()), ada.records.status().records) == (["a", "ok"], 1, 2)


def test_a_damaged_item_is_counted_and_does_not_hold_up_the_rest(server_url, person):
    ada = person("ada")
    for session in ("s0", "s1"):
        spooler_of(ada).finish(ada.exchange(["a"], session=session))
    sorted(ada.home.glob("spool/*/*.zst"))[1].write_bytes(b"")
    deliver(ada)
    assert (ada.said(), ada.records.status().failed_to_persist) == (["a", "ok"], 1)
    assert "damaged" in ada.notices[0]


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_ITEMS"])
def test_the_spool_is_bounded(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(spool, limit, {"MOST_BYTES": 40, "MOST_ITEMS": 2}[limit])
    waiting = spool.Spool(tmp_path / "spool/server")
    names = [waiting.add(b"a"), waiting.add(b"b")]
    with pytest.raises(StoreError, match="the spool is full"):
        waiting.add(b"c")
    assert waiting.names() == names


def test_a_secret_that_is_learned_later_leaves_the_spool(server_url, person):
    ada = person("ada")
    spooler_of(ada).finish(ada.exchange([f"it is {PLAIN}"], Reply(f"so {PLAIN}", [Call("bash", {"a": PLAIN})])))
    assert len(files_holding(ada.home, PLAIN)) == 2
    (ada.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    ada.restart()
    spooler_of(ada).schedule_scrub(ada.workspace.project)
    assert files_holding(ada.home, PLAIN) == []
    deliver(ada)
    assert ada.places_holding(PLAIN) == [] and "MASKED_DB_PASSWORD" in ada.said()[0]


def test_a_server_that_never_answers_holds_up_neither_the_spool_nor_the_exit(person, monkeypatch):
    ada = person("ada")
    monkeypatch.setattr(courier, "_SECONDS_AT_EXIT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("COATCHECK_STORE_URL", f"postgres://127.0.0.1:{silent.getsockname()[1]}/t?connect_timeout=0")
        with open_workspace(ada.folder, ada.notices.append) as workspace, open_recorder(workspace) as sink:
            sink.finish(ada.exchange(["a"]))
        assert len(spooling.spool_of(workspace).names()) == 2
        assert "waits on this machine" in ada.notices[-1]


def test_agents_work_through_an_outage_and_a_kill(server_url, postgres, tmp_path):
    user = User(tmp_path, {"COATCHECK_STORE_URL": server_url})

    def waiting():
        return len(list(user.state.glob("spool/*/*.zst")))

    with Provider() as provider, Served(user, provider) as served:
        client, done = served.client(), Reply("Done.")
        client.ask(["one"])
        wait_until(lambda: (user.state / "spool").exists() and not waiting())
        with postgres.away():
            assert client.ask(["one", done, f"two {PLAIN}"]).text == "Done."
            wait_until(lambda: waiting() >= 2 and "waits on this machine" in served.log.read_text())
            served.stop(kill=True)
            refused = user.run("task", "create", "A job")
            assert refused.returncode == 2 and "cannot reach the server" in refused.stderr
            assert files_holding(user.state, PLAIN)
            user.run("vault", "add", stdin=PLAIN)
            assert files_holding(user.state, PLAIN) == []
            served.start()
            client.ask(["one", done, f"two {PLAIN}", done, "three"])
        wait_until(lambda: not waiting())
    [session] = json.loads(user.run("history", "list", "--json").stdout)
    assert (session["counts"]["turns"], session["usage"]["input_tokens"]) == (3, 60)
    assert not (user.state / "store.db").exists()


def test_a_driven_session_begins_while_the_server_is_away_and_goes_on_later(server_url, postgres, tmp_path):
    user = User(tmp_path, {"COATCHECK_STORE_URL": server_url})
    user.configure(SCRIPTED_INSTANCES)
    with postgres.away():
        first = user.run("ask", "steady", "one")
    assert first.returncode == 0, first.stderr
    session = re.search(r"session (\w{16})", first.stderr)[1]
    second = user.run("ask", "--session", session, "steady", "two")
    assert second.returncode == 0, second.stderr
    [listed] = json.loads(user.run("history", "list", "--json").stdout)
    assert (listed["id"], listed["instance"], listed["counts"]["turns"]) == (session, "steady", 2)


def test_history_waits_when_a_teammate_upgrades_the_store_under_a_running_process(server_url, postgres, person):
    ada = person("ada")
    postgres.administer("UPDATE coatcheck_version SET version_num = '0099'", server_url)
    spooler_of(ada).finish(ada.exchange(["a"]))
    with pytest.raises(StoreError, match="Upgrade coatcheck"):
        deliver(ada)
    assert len(spooling.spool_of(ada.workspace).names()) == 2
