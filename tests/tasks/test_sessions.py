import subprocess
import sys
import time

import msgspec
import pytest

from coatcheck.store.task_tables import task_links, tasks
from coatcheck.tasks.links import Link
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status, TaskError
from coatcheck.tasks.writer import Author
from tests.tasks.desk import CUSTOM, Desk

SESSION = """
import queue, sys
from coatcheck.tasks.opening import open_tasks

dismissals = queue.Queue()
with open_tasks() as tasks, tasks.attach(sys.argv[1], "implementer", "pi", dismissals.put) as attachment:
    print("attached", flush=True)
    print(dismissals.get(timeout=60), flush=True)
    attachment.exit_code = 143
"""
pytestmark = pytest.mark.slow
REVIEWED = ("SENT", "DONE", "REVIEWING")


def elsewhere(desk, task_id):
    process = subprocess.Popen([sys.executable, "-c", SESSION, task_id], cwd=desk.folder, stdout=subprocess.PIPE)
    desk.enter_context(process)
    desk.callback(process.kill)
    assert process.stdout.readline() == b"attached\n"
    return process


def seen(desk, task_id):
    """The health and the second slot's session, on which the list and the detail must agree."""
    view = desk.reader.view(task_id)
    [listed] = [task for task in desk.reader.listed(99, archived=bool(view.archived_at)) if task.id == task_id]
    assert (listed.health, listed.slots) == (view.health, view.slots)
    return view.health, view.slots[1].session


@pytest.mark.parametrize(
    ("steps", "healths"),
    [
        ((), ("normal", "normal", "normal")),
        (("SENT",), ("waiting", "attention", "session")),
        (("SENT", "WORKING"), ("normal", "attention", "session")),
        (("SENT", "DONE"), ("waiting", "attention", "session")),
        (REVIEWED, ("normal", "attention", "session")),
        ((*REVIEWED, "CHANGES_REQUESTED"), ("waiting", "attention", "session")),
        ((*REVIEWED, "APPROVED"), ("normal", "normal", "normal")),
        (("SENT", "FAILED"), ("reported-failure",) * 3),
    ],
)
def test_health_when_fresh_then_silent_then_without_its_session(desk, steps, healths):
    task_id = desk.task(*steps)
    with desk.attached(task_id, IMPLEMENTER):
        desk.overwrite(tasks, receipt_at=time.time() - 29 * 60)
        fresh, _ = seen(desk, task_id)
        desk.overwrite(tasks, receipt_at=time.time() - 30 * 60)
        silent, _ = seen(desk, task_id)
    assert (fresh, silent, seen(desk, task_id)[0]) == healths


def test_a_summary_edit_resets_attention_but_a_duplicate_or_a_restart_does_not(desk):
    task_id = desk.task("SENT")
    desk.writer.report(task_id, 1, Status.WORKING, "a")
    desk.overwrite(tasks, receipt_at=time.time() - 40 * 60)
    desk.writer.report(task_id, 1, Status.WORKING, "a")
    desk.tasks.restart(task_id)
    assert seen(desk, task_id)[0] == "attention"
    (desk.workspace.home / "config.toml").write_text("[tasks]\nattention_minutes = 45\n")
    with Desk(desk.folder) as patient:
        assert seen(patient, task_id)[0] == "normal"
    desk.writer.report(task_id, 1, Status.WORKING, "b")
    assert seen(desk, task_id)[0] == "normal"


@pytest.mark.parametrize(("code", "state"), [(0, "exited"), (3, "failed")])
def test_a_session_shows_its_state_and_exit_code_and_changes_no_status(desk, code, state):
    task_id = desk.writer.create("Talk", "custom", CUSTOM)
    with desk.attached(task_id, "critic") as attachment:
        attachment.name_session("s1")
        health, session = seen(desk, task_id)
        assert (health, session.id, session.state, session.ended_at) == ("normal", "s1", "running", None)
        attachment.exit_code = code
    health, session = seen(desk, task_id)
    assert (health, session.state, session.exit_code) == ("session", state, code)
    assert desk.reader.progress(task_id).revision == 0
    assert not list((desk.workspace.home / "task-sessions").iterdir())


@pytest.mark.parametrize("mode", ["default", "custom"])
def test_a_session_belongs_only_with_a_folder_that_really_is_the_projects(desk, tmp_path, monkeypatch, mode):
    task_id = desk.task("SENT", "WORKING") if mode == "default" else desk.writer.create("Talk", mode, CUSTOM)
    author = desk.author(task_id, IMPLEMENTER if mode == "default" else "critic")
    monkeypatch.chdir(desk.folder)
    for name in ("project/inner", "project-2"):
        (tmp_path / name).mkdir()
    for name, target in (("alias", "project"), ("project/away", "../project-2"), ("loop", "loop")):
        (tmp_path / name).symlink_to(target)
    foreign = ("project/inner", "project-2", "project/away", "loop", "gone", "gone/../project")
    for folder in ("", ".", *(f"{tmp_path}/{name}" for name in foreign)):
        desk.overwrite(task_links, folder=folder)
        health, session = seen(desk, task_id)
        assert (health, msgspec.to_builtins(session)) == ("session", {"id": None, "available": False}), folder
        with pytest.raises(TaskError, match="no longer works"):
            desk.reader.deliver(author.link)
    desk.overwrite(task_links, folder=str(tmp_path / "alias"))
    health, session = seen(desk, task_id)
    assert (health, session.available, session.state) == ("normal", True, "running")


def test_a_hold_on_one_slot_is_no_hold_on_another_slot_or_task(desk):
    task_id, other = desk.task("SENT"), desk.task("SENT")
    holder = desk.author(task_id, PLANNER).link.holder
    for link in (Link(task_id, IMPLEMENTER, holder), Link(other, PLANNER, holder)):
        with pytest.raises(TaskError, match="no longer works"):
            desk.writer.report(link.task_id, 1, Status.FAILED, author=Author(link, ("s1",)))


def test_a_slot_takes_one_running_session_from_the_tasks_folder(desk, tmp_path):
    task_id = desk.task()
    desk.author(task_id, IMPLEMENTER)
    for slot, cause in ((IMPLEMENTER, "is running"), ("tester", "slots are planner-reviewer and implementer")):
        with pytest.raises(TaskError, match=cause):
            desk.author(task_id, slot)
    with pytest.raises(TaskError, match="must work in"):
        desk.tasks.links.attach(Link(task_id, PLANNER, "h"), "pi", tmp_path)
    assert [slot.session and slot.session.state for slot in desk.reader.view(task_id).slots] == [None, "running"]


def test_a_killed_process_shows_as_failed_at_once_and_frees_its_slot(desk):
    task_id = desk.task("SENT", "WORKING")
    process = elsewhere(desk, task_id)
    assert seen(desk, task_id)[0] == "normal"
    process.kill()
    process.wait()
    health, session = seen(desk, task_id)
    assert (health, session.state, session.exit_code) == ("session", "failed", None)
    desk.author(task_id, IMPLEMENTER)
    assert seen(desk, task_id)[0] == "normal"


def test_archive_ends_the_session_of_another_process(desk):
    task_id = desk.task("SENT")
    process = elsewhere(desk, task_id)
    desk.tasks.archive(task_id)
    health, session = seen(desk, task_id)
    assert (health, session.state, session.exit_code, desk.notices) == ("normal", "exited", 143, [])
    assert process.stdout.read() == b"archived\n"
    with pytest.raises(TaskError, match="archived"):
        desk.author(task_id, PLANNER)


def test_a_session_that_a_restart_dismissed_can_write_nothing(desk):
    task_id = desk.task("SENT", "WORKING")
    with desk.attached(task_id, IMPLEMENTER) as stale:
        desk.writer.restart(task_id)
        assert desk.dismissals.get(timeout=30) == "restarted"
        desk.writer.report(task_id, 1, Status.DONE, author=desk.author(task_id, IMPLEMENTER))
        before = desk.reader.view(task_id)
        with pytest.raises(TaskError, match="no longer works"):
            desk.writer.report(task_id, 1, Status.FAILED, author=Author(stale.link, ("s0",)))
        stale.name_session("s0")
        stale.exit_code = 1
    assert desk.reader.view(task_id) == before
