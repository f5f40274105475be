"""Live sessions, with an agent that misbehaves on request."""

import asyncio
import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from coatcheck.agents.drivers.contract import InputRequested, TextDelta, ToolStarted
from coatcheck.history.opening import open_archive
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.profiles import McpServer, Profile
from coatcheck.project.workspace import open_workspace
from coatcheck.sessions.deletion import delete_sessions
from coatcheck.sessions.driven.starting import Opening, start_session
from coatcheck.sessions.generation import clean_up_crashed, open_generation
from coatcheck.sessions.processes import MARK_VARIABLE, end_processes
from coatcheck.sessions.profiles.saved import Profiles
from tests.support.cli import COATCHECK, User
from tests.support.driving import SCRIPTED_INSTANCES, is_running, leftovers, seen_by_agents, wait_until
from tests.support.secrets import PLAIN, random_text
from tests.support.terminal import Terminal


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = User(tmp_path)
    user.configure(SCRIPTED_INSTANCES)
    (user.project / ".env").write_text(f"API_TOKEN={PLAIN}\n")
    monkeypatch.setattr(os, "environ", user.env)
    monkeypatch.setattr("coatcheck.sessions.processes._GRACE_SECONDS", 0.5)
    yield user
    assert leftovers(user.project, user.state) == []


@pytest.fixture
def workspace(user):
    with open_workspace(user.project) as workspace:
        yield workspace


def converse(workspace, *prompts, **opening):
    async def run():
        async with await start_session(workspace, Opening(**opening)) as session:
            return session, [event for prompt in prompts async for event in session.send(prompt)]

    return asyncio.run(run())


def turns_of(workspace, session):
    with open_archive(workspace) as archive:
        return archive.history.find(session.id).turns()


def test_a_crash_fails_the_turn_with_the_masked_end_of_stderr_and_keeps_the_prompt(workspace):
    session, events = converse(workspace, "hello", "crash", agent="steady")

    error = events[-1].error
    assert (session.state, session.exit_code, events[-1].status) == ("failed", 3, "failed")
    assert "fatal: MASKED_API_TOKEN" in error
    assert len(error) < 2000
    assert [turn.status for turn in turns_of(workspace, session)] == ["completed", "failed"]


def test_two_sessions_run_at_once_and_one_is_stopped_while_the_other_is_answered(workspace):
    async def talk(session, prompt):
        events = []
        async for event in session.send(prompt):
            events.append(event)
            if isinstance(event, ToolStarted):
                with pytest.raises(CoatcheckError, match="middle of a turn"):
                    await anext(session.send("too soon"))
                await session.stop()
            if isinstance(event, InputRequested):
                assert session.state == "waiting"
                assert not await session.approve(event.request_id, True)
                assert await session.answer(event.request_id, [["blue"]])
        return events

    async def run():
        one, two = await asyncio.gather(*(start_session(workspace, Opening("steady")) for _ in range(2)))
        async with one, two:
            stopped, answered = await asyncio.gather(talk(one, "hang"), talk(two, "question"))
            assert stopped[-1].status == "aborted"
            assert TextDelta(", then blue") in answered
            with pytest.raises(CoatcheckError, match="open already"):
                await start_session(workspace, Opening(session=one.id))
            await talk(one, "leave")
            await one.wait_closed()
            assert (one.state, one.exit_code, two.state) == ("exited", 0, "idle")

    asyncio.run(run())


def test_a_failed_start_leaves_no_process_port_or_folder(user, workspace):
    with pytest.raises(CoatcheckError, match=r"(?s)did not start.*exit code 3.*fatal: MASKED_API_TOKEN"):
        converse(workspace, agent="crash")

    [seen] = seen_by_agents(user.project)
    assert (len(seen["pids"]), len(seen["urls"])) == (4, 2)
    assert leftovers(user.project, user.state) == []


def test_nor_does_one_that_hangs(user, workspace, monkeypatch):
    monkeypatch.setattr("coatcheck.sessions.driven.starting.SECONDS_TO_OPEN", 2)
    with pytest.raises(CoatcheckError, match="did not answer"):
        converse(workspace, agent="mute")
    assert seen_by_agents(user.project)
    assert leftovers(user.project, user.state) == []


def test_a_native_id_cannot_be_replayed_against_another_binding(user, workspace):
    session, _ = converse(workspace, "hello", agent="replay")
    with pytest.raises(CoatcheckError, match=f"native id of session {session.id}"):
        converse(workspace, agent="replay")
    for other in ("claude", "steady"):
        with pytest.raises(CoatcheckError, match=f"belongs to replay, not {other}"):
            converse(workspace, agent=other, session="always-the-same")
    with pytest.raises(CoatcheckError, match="bound to the default profile"):
        converse(workspace, session=session.id, profile="another")
    with open_workspace(user.home) as elsewhere, pytest.raises(CoatcheckError, match="another project"):
        converse(elsewhere, session=session.id)

    forgotten, _ = converse(workspace, "hello", agent="forget")
    with pytest.raises(CoatcheckError, match="does not have the session"):
        converse(workspace, session=forgotten.id)
    assert len(turns_of(workspace, session)) == len(turns_of(workspace, forgotten)) == 1


def test_a_binding_is_frozen_and_its_secrets_reach_the_environment_alone(user, workspace):
    secret = random_text("header", 32)
    os.environ.update(DOCS=secret, WANTED="yes", UNWANTED="no")
    docs = McpServer("http://127.0.0.1:1/mcp", {"Authorization": "Bearer ${DOCS}"})
    Profiles(user.state).write("p", Profile("steady", "first", mcp_servers={"docs": docs}, variables=("WANTED",)))
    session, _ = converse(workspace, "hello", agent="pi", profile="p")
    Profiles(user.state).write("p", Profile("crash", "second"))
    converse(workspace, "again", session=session.id, profile="p")

    seen = seen_by_agents(user.project)[-1]
    assert "first" in seen["arguments"]
    assert f"Bearer {secret}" in seen["env"].values()
    assert {"DOCS", "WANTED", "UNWANTED"} & set(seen["env"]) == {"WANTED"}
    about, adapter = (
        user.run("debug", *words, "--json").stdout for words in (("session", session.id), ("adapter", "pi"))
    )
    assert json.loads(about)["session"]["instance"] == "steady"
    assert json.loads(adapter)["last_generation"]["exit_code"] == 0
    assert secret not in about + adapter
    assert not [path for path in user.state.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


def start_asking(user):
    command = [COATCHECK, "ask", "steady", "hang"]
    asking = subprocess.Popen(command, cwd=user.project, env=user.env, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert b"running sleep" in asking.stderr.readline()
    [record] = user.state.glob("generations/*/generation.json")
    return asking, json.loads(record.read_text())["session_id"]


def test_deleting_a_session_ends_it_in_another_process(user, workspace):
    asking, session_id = start_asking(user)
    with asking, open_archive(workspace) as archive:
        runtime = json.loads(user.run("debug", "session", session_id, "--json").stdout)["runtime"]
        delete_sessions(archive, [session_id])

        assert runtime["generation"]["state"] == "working"
        assert leftovers(user.project, user.state) == []
        assert asking.wait(30) == 1
        with pytest.raises(CoatcheckError, match="no session"):
            archive.history.find(session_id)


@pytest.mark.parametrize("command", [("ask", "steady", "hello"), ("run", "true")])
def test_the_next_start_cleans_up_after_a_crash(user, command):
    asking, _ = start_asking(user)
    with asking:
        asking.kill()
    assert len(leftovers(user.project, user.state)) == 5

    assert user.run(*command).returncode == 0
    assert leftovers(user.project, user.state) == []


def test_a_process_that_has_only_the_same_id_is_left_alone():
    with subprocess.Popen([sys.executable, "-ISc", "input()"], stdin=subprocess.PIPE, start_new_session=True) as other:
        started = psutil.Process(other.pid).create_time()
        end_processes([(other.pid, started - 1)], "unused", started - 1)
        assert is_running(other.pid)
        end_processes([(other.pid, started)], "unused", started - 1)
        wait_until(lambda: not is_running(other.pid))


def test_what_a_server_of_the_users_starts_with_the_agents_environment_is_left_alone(monkeypatch):
    monkeypatch.setattr("coatcheck.sessions.processes._CLOCK_SLACK_SECONDS", 0)
    mark = random_text(os.getpid(), 16)
    script = f"read _; {MARK_VARIABLE}={mark} sleep 30 & a=$!; sleep 30 & echo $a $!; read _; kill $a $!"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["sh", "-c", script], start_new_session=True, **pipes) as server:
        since = psutil.Process(server.pid).create_time() + 0.01
        time.sleep(0.05)
        server.stdin.write(b"\n")
        marked, unrelated = map(int, server.stdout.readline().split())
        wait_until(lambda: MARK_VARIABLE in psutil.Process(marked).environ())
        end_processes([], mark, since)
        assert is_running(marked) and is_running(unrelated)


def test_a_question_reaches_the_terminal_although_stderr_goes_to_a_file(user):
    def start(*command, **options):
        return subprocess.Popen(command, cwd=user.project, env=user.env, start_new_session=True, **options)

    with Terminal(start, "sh", "-c", 'exec "$0" ask steady question 2> log', COATCHECK) as terminal:
        terminal.expect("2. blue", seconds=30)
        terminal.type("2\n")
        terminal.expect("then blue")
        assert terminal.exit_code() == 0


def test_a_refreshed_login_reaches_the_users_own_copy_however_it_is_saved(tmp_path):
    own = tmp_path / "auth.json"
    own.write_text("first")
    with open_generation(tmp_path) as generation:
        generation.link({"home/auth.json": own})
        linked = generation.folder / "home/auth.json"

        def save_by_renaming(text):
            linked.with_suffix(".new").write_text(text)
            linked.with_suffix(".new").replace(linked)

        linked.write_text("in place")
        assert own.read_text() == "in place"
        save_by_renaming("renamed")
        generation.track()
        assert own.read_text() == "renamed"
        save_by_renaming("older than the user's")
        os.utime(linked, (0, 0))
        generation.track()
        assert linked.read_text() == "renamed"
        save_by_renaming("at the end")
        clean_up_crashed(tmp_path)
        assert generation.folder.exists()
    assert own.read_text() == "at the end"
