"""The rules of `task start`, with stand-in processes in both slots. The test makes their receipts."""

import asyncio
import json
from pathlib import Path

import pytest

from coatcheck.model.errors import CoatcheckError
from coatcheck.model.profiles import Profile
from coatcheck.sessions.driven.starting import Opening
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.tasks import driving as task_driving
from coatcheck.tasks.driving import Pair
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER
from tests.support.cli import User
from tests.support.driving import SCRIPTED_INSTANCES, leftovers, seen_by_agents
from tests.support.secrets import github_token
from tests.tasks.desk import Desk
from tests.viewer.site import commit_all, git

pytestmark = pytest.mark.slow


@pytest.fixture
def desk(tmp_path, private_home):
    (private_home / "state").mkdir(mode=0o700)
    (private_home / "state/config.toml").write_text(SCRIPTED_INSTANCES)
    (tmp_path / ".env").write_text(f"TOKEN={github_token(4)}")
    with Desk(tmp_path) as desk:
        yield desk
        assert leftovers(tmp_path, desk.workspace.home) == []


class Run:
    """Each turn is words: statuses to record, then what the process does. Or it is a function that gives them."""

    def __init__(self, desk, task_id, *turns, max_rounds=10, implementer="steady"):
        self.desk, self.task_id, self.turns = desk, task_id, list(turns)
        self.slots, self.prompts, self.sessions = [], [], []
        openings = {PLANNER: Opening("steady"), IMPLEMENTER: Opening(implementer)}
        self.pair = Pair(desk.workspace, desk.tasks, task_id, openings, self.follow)
        self.ending = asyncio.run(self.pair.run(max_rounds))
        self.task = desk.reader.view(task_id)
        self.states = [slot.session and slot.session.state for slot in self.task.slots]
        assert self.turns == []

    async def follow(self, slot, session, prompt):
        self.slots.append(slot[0])
        self.prompts.append(prompt)
        self.sessions.append(session)
        turn = self.turns.pop(0)
        words = (await turn(self) if callable(turn) else turn).split()
        self.desk.walk(self.task_id, *filter(str.isupper, words))
        return [event async for event in session.send(next(filter(str.islower, words), "hello"))][-1]


def test_each_status_prompts_its_slot_and_the_limit_counts_the_rounds_of_one_run(desk):
    task_id = desk.writer.create(f"Use {github_token(4)}")
    sent_back = "REVIEWING CHANGES_REQUESTED"
    run = Run(desk, task_id, "SENT", "DONE", sent_back, "SENT", "WORKING DONE", sent_back, max_rounds=2)
    assert (run.ending.outcome, run.task.round, "".join(run.slots)) == ("round-limit", 2, "pippip")
    assert run.prompts[0].endswith(f"goal:\nUse {github_token(4)}")
    assert "round 2" in run.prompts[4] and run.prompts[4].endswith("<instruction>\nDo it\n</instruction>")
    assert run.states == ["exited", "exited"]
    again = Run(desk, task_id, "SENT", "DONE", "REVIEWING APPROVED", max_rounds=1)
    assert (again.ending.outcome, again.task.round) == ("approved", 3)
    assert again.prompts[0].startswith("Changes were requested in round 2")


def test_a_round_that_is_under_way_goes_on_and_counts(desk):
    run = Run(desk, desk.task("SENT", "WORKING"), "DONE", "REVIEWING CHANGES_REQUESTED", max_rounds=1)
    assert (run.ending.outcome, run.slots) == ("round-limit", ["i", "p"])


@pytest.mark.parametrize("steps", [("SENT", "FAILED"), ("SENT", "DONE", "REVIEWING", "APPROVED")])
def test_a_finished_task_starts_no_agent(desk, steps):
    run = Run(desk, desk.task(*steps))
    assert (run.ending.outcome, run.states) == (steps[-1].lower(), [None, None])


def test_an_agent_without_a_receipt_is_reminded_twice_for_each_duty(desk):
    run = Run(desk, desk.task(), "", "", "SENT", "WORKING", "", "")
    assert (run.ending.outcome, run.task.status, run.task.health) == ("no-receipt", "WORKING", "session")
    assert run.ending.reason == "the implementer ended 3 turns without a receipt"
    assert run.prompts[-1].startswith("Your turn ended, but the task is still WORKING")


def test_a_crash_stops_the_run_and_changes_no_status(desk):
    run = Run(desk, desk.task("SENT"), "WORKING crash")
    assert (run.ending.outcome, run.task.status, run.states) == ("agent-failed", "WORKING", ["exited", "failed"])
    assert "exit code 3" in run.ending.reason and github_token(4) not in run.ending.reason


def test_a_crash_after_the_receipt_shows_at_once_and_stops_nothing_until_that_slot_is_needed(desk):
    async def review(run):
        await run.sessions[0].wait_closed()
        await asyncio.sleep(0.05)
        assert desk.reader.view(run.task_id).health == "session"
        return "REVIEWING CHANGES_REQUESTED SENT"

    run = Run(desk, desk.task("SENT"), "DONE crash", review)
    assert (run.ending.reason, run.task.round) == ("the implementer's session has ended, with exit code 3", 2)


def test_a_turn_that_lingers_after_the_task_has_moved_on_is_stopped(desk, monkeypatch):
    monkeypatch.setattr(task_driving, "SECONDS_TO_HAND_OVER", 0.3)
    assert Run(desk, desk.task("SENT"), "DONE hang", "FAILED").ending.outcome == "failed"


def test_a_restart_opens_both_sessions_anew_and_an_archive_ends_them(desk):
    async def restart(run):
        desk.writer.restart(run.task_id)
        return "WORKING"

    async def archive(run):
        desk.writer.archive(run.task_id)
        return ""

    run = Run(desk, desk.task("SENT"), restart, archive)
    assert (run.ending.outcome, run.task.status, run.states) == ("archived", "WORKING", ["exited", "exited"])
    assert run.sessions[0].id != run.sessions[1].id == run.task.slots[1].session.id
    assert run.prompts[1] == run.prompts[0]


@pytest.mark.parametrize(("agent", "cause"), [("aider", "run --task"), ("crash", "did not start"), ("", "is running")])
def test_a_start_that_cannot_be_made_says_why_and_leaves_nothing(desk, agent, cause):
    task_id = desk.task()
    if not agent:
        desk.author(task_id, IMPLEMENTER)
    with pytest.raises(CoatcheckError, match=cause):
        Run(desk, task_id, implementer=agent or "steady")
    planner = desk.reader.view(task_id).slots[0].session
    assert (planner and planner.state) == ("exited" if agent == "crash" else None)


def test_the_command_starts_each_slot_with_its_profile_in_the_tasks_worktree(tmp_path):
    user = User(tmp_path)
    user.configure(SCRIPTED_INSTANCES)
    (user.project / "README").write_text("A project\n")
    git(user.project, "init")
    commit_all(user.project)
    Profiles(user.state).write("wise", Profile("steady", model="wise-model"))
    task_id = user.run("task", "create", "A job", "--profile", "planner=wise").stdout.strip()
    done = user.run("task", "start", task_id, "--implementer", "steady", "--worktree", "--json")
    assert json.loads(done.stdout)["outcome"] == "no-receipt", done.stderr
    shown = json.loads(user.run("task", "show", task_id, "--json").stdout)
    assert (shown["branch"], shown["health"]) == (f"coatcheck/{task_id}", "session")
    assert ["wise-model" in seen["arguments"] for seen in seen_by_agents(Path(shown["folder"]))] == [True, False]
    assert seen_by_agents(user.project) == []
