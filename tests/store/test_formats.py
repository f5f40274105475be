"""Every format that was ever released opens whole. scripts/make-format-fixture makes the folders."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from coatcheck.app.history import open_archive
from coatcheck.app.store_care import check_all
from coatcheck.app.tasks import open_tasks
from coatcheck.app.workspace import Workspace
from coatcheck.history.native import links
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.search import Query
from coatcheck.history.views import SessionFilter
from coatcheck.model.errors import VaultError
from coatcheck.model.sessions import Project
from coatcheck.store.schema import REVISION
from tests.support.secrets import PLAIN

FORMATS = Path(__file__).with_name("formats")
KEY = "a made-up key for the format fixture only"
PROJECT = Project(Path("/made-up/shop"), Path("/made-up/shop"))


def opened():
    return Workspace(PROJECT, {"COATCHECK_KEY": KEY}, pytest.fail, watch=False)


@pytest.fixture(params=sorted({REVISION, *(folder.name for folder in FORMATS.iterdir())}))
def state(request, private_home):
    state = shutil.copytree(FORMATS / request.param, private_home / "state")
    (state / "config.toml").write_text("[record]\nkeep_days = 100_000\n")
    return state


def test_it_opens_whole(state):
    with opened() as workspace, open_archive(workspace) as archive, open_tasks(workspace) as tasks:
        assert check_all(workspace).ok
        [session] = archive.history.sessions(SessionFilter(user="ada", machine="laptop"), 9)
        assert (session.binding.state, session.binding.adapter_native_id) == ("bound", "native-1")
        assert (session.counts.turns, session.usage.input_tokens) == (1, 40)
        reader = archive.history.find("native-1")
        prompt, call, result, answer = reader.entries()
        assert workspace.reveal(PROJECT, prompt.parts[0].text) == f"Log in with {PLAIN} 登录"
        assert (call.parts[0].status, answer.parts[0].text) == ("completed", "Done.")
        assert reader.payload_chunk(result.payloads[0].id).text == "a long line\n" * 2000
        assert [match.seq for match in archive.history.search(Query("登录"), 9)] == [1]
        with archive.store.reading() as db:
            assert links.read(db, session.id).locator == "/made-up/native-1.jsonl"

        records = [archive.records.get(each.id, reveal=True) for each in archive.records.page(RecordFilter(), 99)]
        assert {record.source for record in records} == {"context", "request", "tool_call", "tool_result"}
        assert [r.after["arguments"] for r in records if r.source == "tool_call"] == [{"command": f"login {PLAIN}"}]

        [task] = tasks.reader.listed(9)
        view = tasks.reader.view(task.id)
        assert workspace.reveal(PROJECT, view.instruction) == f"Round {view.round}: use {PLAIN}"
        assert len(tasks.reader.view(task.id, 1).events) == view.history.archived_events > 0

        assert workspace.redactor(PROJECT, "new").redact(PLAIN) in prompt.parts[0].text
        assert workspace.protection.ledger.allowed() == {"an allowed value"}


def test_a_newer_vault_is_refused_with_advice(state):
    with closing(sqlite3.connect(state / "vault/vault.db", isolation_level=None)) as raw:
        raw.execute("UPDATE meta SET value = 99 WHERE name = 'format'")
    with pytest.raises(VaultError, match="Upgrade coatcheck"):
        opened()
