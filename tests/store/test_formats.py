"""Every format that was ever released opens whole. scripts/make-format-fixture makes the folders."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from coatcheck.history import store_care
from coatcheck.history.frozen import read_frozen
from coatcheck.history.native import links
from coatcheck.history.opening import open_archive
from coatcheck.history.overview import Figures
from coatcheck.history.recording import courier, items
from coatcheck.history.recording.recorder import Recorder
from coatcheck.history.recording.spooling import every_spool
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.search import Query
from coatcheck.history.stores import open_store
from coatcheck.history.views import SessionFilter
from coatcheck.model.errors import VaultError
from coatcheck.model.sessions import Project
from coatcheck.project.workspace import Workspace
from coatcheck.store.schema import REVISION
from coatcheck.tasks.opening import open_tasks
from tests.support.secrets import PLAIN

FORMATS = Path(__file__).with_name("formats")
KEY = "a made-up key for the format fixture only"
PROJECT = Project(Path("/made-up/shop"), Path("/made-up/shop"))


def opened():
    def notify(notice):
        assert notice.startswith("mending placeholders")

    return Workspace(PROJECT, {"COATCHECK_KEY": KEY}, notify, watch=False)


@pytest.fixture(params=sorted({REVISION, *(folder.name for folder in FORMATS.iterdir())}))
def state(request, private_home):
    state = shutil.copytree(FORMATS / request.param, private_home / "state")
    (state / "config.toml").write_text("[record]\nkeep_days = 100_000\n")
    return state


def check_session(workspace, archive, native_id):
    reader = archive.history.find(native_id)
    session = reader.session
    assert (session.binding.state, session.counts.turns, session.usage.input_tokens) == ("bound", 1, 40)
    prompt, call, result, answer = reader.entries()
    assert workspace.reveal(PROJECT, prompt.parts[0].text) == f"Log in with {PLAIN} 登录"
    assert (call.parts[0].status, call.parts[1].text) == ("completed", "It needs a shell.")
    assert reader.payload_chunk(result.payloads[0].id).text == "a long line\n" * 2000
    assert (answer.parts[0].text, [turn.status for turn in reader.turns()]) == ("Done.", ["completed"])
    assert [event.data for event in reader.events() if event.type == "approval"] == [{"decision": "allow"}]
    assert [request.http_status for request in reader.requests()] == [200, 200]
    assert [match.seq for match in archive.history.search(Query("登录"), 9) if match.session_id == session.id] == [1]
    with archive.store.reading() as db:
        setup = read_frozen(db, session.id).setup
    assert (setup.profile.mcp_servers["docs"].command, setup.instance.env) == ("docs", {"MODE": "test"})
    records = [archive.records.get(each.id, reveal=True) for each in archive.records.page(RecordFilter(session.id), 99)]
    assert {record.source for record in records} == {"context", "request", "tool_call", "tool_result"}
    assert [r.after["arguments"] for r in records if r.source == "tool_call"] == [{"command": f"login {PLAIN}"}]
    return session


@pytest.mark.parametrize("is_copied", [False, True])
def test_the_store_opens_whole_and_goes_whole_to_a_server(state, request, is_copied):
    if is_copied:
        request.getfixturevalue("server_url")
    with opened() as workspace:
        if is_copied:
            store_care.copy(workspace, "local", "server")
        with open_archive(workspace) as archive, open_tasks(workspace) as tasks:
            assert store_care.check_all(workspace).ok
            session = check_session(workspace, archive, "native-1")
            assert archive.history.sessions(SessionFilter(user="ada", machine="laptop"), 9) == [session]
            with archive.store.reading() as db:
                link = links.read(db, session.id)
            assert (link.locator, link.progress.checkpoint.counts.entries) == ("/made-up/native-1.jsonl", 3)
            # A server is told the folder's remote as it is now, and this one has none.
            if not is_copied:
                assert [s.user for s in archive.history.sessions(SessionFilter(str(PROJECT.path)), 9)] == ["bob", "ada"]
            assert len(list(archive.history.find("native-2").entries())) == 4

            [task], [archived] = tasks.reader.listed(9), tasks.reader.listed(9, archived=True)
            view = tasks.reader.view(task.id)
            assert workspace.reveal(PROJECT, view.instruction) == f"Round {view.round}: use {PLAIN}"
            assert len(tasks.reader.view(task.id, 1).events) == view.history.archived_events > 0
            assert (view.slots[0].agent, view.slots[1].session.state) == ("codex", "running")
            assert workspace.reveal(PROJECT, tasks.reader.view(archived.id).prompts["writer"]) == f"Use {PLAIN}"


def test_only_a_record_that_tells_masked_from_clear_claims_so_and_the_overview_keeps_its_counts(state, request):
    is_first_format = request.node.callspec.params["state"] == "0001"
    with opened() as workspace, open_archive(workspace) as archive:
        list(courier.deliver(every_spool(workspace)[0], Recorder(archive.store, workspace), pytest.fail))
        found = archive.records.page(RecordFilter(), 99)
        assert {(each.verified, each.agent) for each in found} == {(not is_first_format, "claude")}
        overview = Figures(archive.store).overview(0, 2**34, 1)
        assert (overview.total.requests, overview.total.restored_calls) == (6, 3)
        assert (overview.total.unverified, overview.last_masked_record is None) == (
            6 * is_first_format,
            is_first_format,
        )


def test_the_vault_opens_whole_and_gives_the_same_placeholders(state):
    with opened() as workspace, open_archive(workspace) as archive:
        vault = workspace.protection.vault
        prompt = next(archive.history.find("native-1").entries()).parts[0].text
        assert prompt == f"Log in with {workspace.storage_masker(PROJECT, 'new').mask(PLAIN)} 登录"
        assert vault.allowed() == {"an allowed value"}
        scope = vault.read_scope("guessing", 0)
        [guess] = scope.known
        assert {each.spelling.text for each in scope.issued} == {guess.text, PLAIN.encode().hex()}
        [call] = vault.recall_calls([("c1", "a digest")])
        assert (call.original.arguments, call.placeholder_ids) == ({"command": "login"}, ("an id",))
        assert vault.links(["a conversation"]) == {"a conversation": "its session"}


def test_what_waited_in_the_spool_during_an_upgrade_is_delivered(state):
    with opened() as workspace, open_archive(workspace) as archive:
        [spool], recorder = every_spool(workspace), Recorder(archive.store, workspace)
        kinds = {items.decode(spool.read(name)).__struct_config__.tag for name in spool.names()}
        assert kinds == {"Asked", "Answered", "Noted", "Learned"}
        list(courier.deliver(spool, recorder, pytest.fail))
        check_session(workspace, archive, "native-3")


@pytest.mark.parametrize("file", ["store.db", "vault/vault.db"])
def test_todays_fixture_has_todays_tables_and_a_row_in_each(private_home, tmp_path, file):
    def definitions(db):
        rows = db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL")
        return {name: re.sub(r"--.*|\s", "", sql) for name, sql in rows}

    with opened() as workspace:
        open_store(workspace).close()
    kept = shutil.copy(FORMATS / REVISION / file, tmp_path)
    with closing(sqlite3.connect(kept)) as old, closing(sqlite3.connect(workspace.home / file)) as new:
        assert definitions(old) == definitions(new), "a changed format needs a new revision, and a fixture of it"
        names = [name for (name,) in old.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'")]
        assert [name for name in names if not old.execute(f"SELECT 1 FROM {name}").fetchone()] == []


def test_a_newer_vault_is_refused_with_advice(state):
    with closing(sqlite3.connect(state / "vault/vault.db", isolation_level=None)) as raw:
        raw.execute("UPDATE meta SET value = 99 WHERE name = 'format'")
    with pytest.raises(VaultError, match="Upgrade coatcheck"):
        opened()
