"""`task start` and `run --task` as processes, which signals and other commands reach."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from coatcheck.tasks.views import Slot
from tests.history.recorded import files_holding
from tests.support.cli import COATCHECK, User
from tests.support.driving import SCRIPTED_INSTANCES, is_running, leftovers, seen_by_agents, wait_until
from tests.support.secrets import PLAIN, github_token
from tests.tasks.desk import Desk

CLIENT = """
import json, os, urllib.request
arguments = {"round": 1, "status": "DONE"}
body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "task_report", "arguments": arguments}}
headers = {"Authorization": "Bearer " + os.environ["COATCHECK_BRIDGE_TOKEN"], "Content-Type": "application/json"}
headers["Accept"] = "application/json, text/event-stream"
urllib.request.urlopen(urllib.request.Request(os.environ["COATCHECK_BRIDGE_URL"], json.dumps(body).encode(), headers))
raise SystemExit(3)
"""


@pytest.fixture
def user(tmp_path, monkeypatch):
    user = User(tmp_path)
    user.configure(SCRIPTED_INSTANCES)
    monkeypatch.setenv("COATCHECK_HOME", str(user.state))
    return user


@pytest.fixture
def desk(user):
    with Desk(user.project) as desk:
        yield desk


@contextmanager
def started(user, *arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([COATCHECK, *arguments], cwd=user.project, env=user.env, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def custom(desk, *prompts):
    return desk.writer.create(
        "Talk", "custom", [Slot(name, "steady", text) for name, text in zip("ab", prompts, strict=True)]
    )


def test_a_custom_task_gives_each_prompt_once_and_prints_the_answers_masked(user, desk):
    done = user.run("task", "start", custom(desk, f"use {github_token(6)}", "question"), "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["outcome"], result["revision"]) == (0, "completed", 0)
    assert result["answers"]["a"].startswith("heard use MASKED_GITHUB")
    assert "b: declined the agent's question" in done.stderr


def test_a_run_that_is_not_approved_exits_with_1_and_says_how_to_go_on(user, desk):
    task_id = desk.task("SENT")
    assert "--implementer AGENT" in user.run("task", "start", task_id, "--planner", "steady").stderr
    done = user.run("task", "start", task_id, "--planner", "steady", "--implementer", "steady")
    assert (done.returncode, done.stdout) == (1, "Round 1 is SENT, at revision 1.\n")
    assert done.stderr.endswith(f"without a receipt\ncoatcheck: `coatcheck task start {task_id}` goes on from here\n")


@pytest.mark.parametrize(("how", "code"), [("interrupted", -signal.SIGINT), ("archived", 1)])
def test_a_run_that_is_ended_from_outside_leaves_nothing(user, desk, how, code):
    task_id = custom(desk, "hang", "")
    with started(user, "task", "start", task_id, "--json") as process:
        wait_until(lambda: any(len(each["pids"]) > 1 for each in seen_by_agents(user.project)))
        if how == "archived":
            desk.tasks.archive(task_id)
        else:
            process.send_signal(signal.SIGINT)
        assert (json.loads(process.communicate(timeout=30)[0])["outcome"], process.returncode) == (how, code)
    assert leftovers(user.project, user.state) == []
    assert [slot.session and slot.session.state for slot in desk.reader.view(task_id).slots] == ["exited", None]


def test_any_program_can_take_a_slot_and_report(user, desk):
    task_id = desk.task("SENT")
    done = user.run("run", "--task", task_id[:5], "--slot", "implementer", sys.executable, "-IS", "-c", CLIENT)
    task = desk.reader.view(task_id)
    session = task.slots[1].session
    assert (done.returncode, task.status, task.health) == (3, "DONE", "session"), done.stderr
    assert (session.state, session.exit_code) == ("failed", 3)


def test_a_restart_ends_an_attached_program_that_will_not_go_and_its_children(user, desk):
    task_id = desk.task("SENT")
    stubborn = "trap '' TERM; sleep 60 & echo $!; wait"
    with started(user, "run", "--task", task_id, "--slot", "implementer", "sh", "-c", stubborn) as process:
        child = int(process.stdout.readline())
        assert desk.reader.view(task_id).health == "waiting"
        desk.tasks.restart(task_id)
        assert "the task was restarted, so this session was ended" in process.communicate(timeout=30)[1]
    assert (is_running(child), desk.notices) == (False, [])


def test_a_program_is_not_started_for_a_slot_that_it_cannot_have(user, desk):
    task_id = desk.task()
    (user.project / ".git").mkdir()
    (user.project / ".git/HEAD").touch()
    (below := user.project / "below").mkdir()
    for folder, options, cause in (
        (user.project, ["--task", task_id], "go together"),
        (user.project, ["--task", task_id, "--slot", "tester"], "planner-reviewer and implementer"),
        (below, ["--task", task_id, "--slot", "implementer"], "must work in"),
    ):
        user.project = folder
        done = user.run("run", *options, "echo", "ran")
        assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True), done.stderr


@pytest.mark.parametrize("teacher", ["vault add", "another process"])
def test_a_secret_that_is_learned_late_leaves_the_tasks_by_itself(user, teacher):
    user.configure("history.enabled = false\nrecord.enabled = false")
    with Desk(user.project) as desk:
        desk.writer.send(desk.task(), f"See {PLAIN}")
        desk.writer.create("Talk", "custom", [Slot("a", f"agent {PLAIN}"), Slot("b", "pi", f"Try {PLAIN}")])
    assert files_holding(user.state, PLAIN)
    if teacher == "vault add":
        user.run("vault", "add", stdin=PLAIN)
    else:
        (user.project / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
        user.run("mask")
        user.run("run", "true")
    assert files_holding(user.state, PLAIN) == []
