import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from sqlalchemy import Engine, event

from coatcheck.model.errors import NotFoundError
from coatcheck.tasks.rounds import Status, TaskError
from coatcheck.tasks.texts import counting_number
from tests.tasks.desk import Desk

WRITER = """
import os, sys
from sqlalchemy import Engine, event
from coatcheck.tasks.opening import open_tasks
with open_tasks() as tasks:
    task_id, name = sys.argv[1:]
    if name == "killed":
        event.listen(Engine, "commit", lambda _: os._exit(9))
    for number in range(70):
        tasks.writer.send(task_id, f"{name} {number}")
        if number % 10 == 0:
            tasks.writer.restart(task_id)
"""


def writer(desk, task_id, name):
    return subprocess.Popen([sys.executable, "-c", WRITER, task_id, name], cwd=desk.folder)


def shape(view):
    return len(view.events), view.events[0].revision, view.history.archived_events, view.history.previous_page


def test_the_oldest_128_become_a_page_that_never_changes(desk):
    task_id = desk.task(*["SENT"] * 128)
    full = desk.reader.view(task_id)
    assert shape(full) == (128, 1, 0, None)
    desk.walk(task_id, "DONE")
    assert shape(desk.reader.view(task_id)) == (1, 129, 128, 1)
    desk.walk(task_id, *["SENT"] * 127)
    assert shape(desk.reader.view(task_id)) == (128, 129, 128, 1)
    desk.walk(task_id, "SENT")
    assert shape(desk.reader.view(task_id)) == (1, 257, 256, 2)
    assert [shape(desk.reader.view(task_id, page)) for page in (1, 2)] == [(128, 1, 256, None), (128, 129, 256, 1)]
    assert desk.reader.view(task_id, 1).events == full.events
    assert "events" not in msgspec.to_builtins(desk.reader.listed(1)[0])
    for one, page in ((task_id, 0), (task_id, 3), (task_id, -1), (desk.task("SENT"), 1)):
        with pytest.raises(NotFoundError, match="pages"):
            desk.reader.view(one, page)


@pytest.mark.parametrize("typed", ["", "0", "-1", "+1", "01", "1.0", "1e0", " 1", "1\n", "1_0", "١", "../1", "9" * 30])
def test_a_page_is_a_plain_number(typed):
    with pytest.raises(TaskError, match="plain number"):
        counting_number(typed, "page")


def test_processes_that_write_at_once_lose_and_renumber_nothing(desk):
    task_id = desk.task()
    assert [process.wait() for process in [writer(desk, task_id, name) for name in "abc"]] == [0] * 3
    with Desk(desk.folder) as reopened:
        events = reopened.all_events(task_id)
    assert [each.round for each in events] == list(range(1, 211))
    assert sorted(each.summary for each in events) == sorted(f"{name} {n}" for name in "abc" for n in range(70))
    assert [each.revision for each in events] == sorted({each.revision for each in events})
    assert desk.reader.progress(task_id).revision == 210 + 21


def test_the_same_receipt_from_many_threads_is_one_event(desk):
    task_id = desk.task("SENT")
    with ThreadPoolExecutor(8) as pool:
        revisions = set(pool.map(lambda _: desk.writer.report(task_id, 1, Status.DONE, "ok").revision, range(16)))
    assert (revisions, len(desk.reader.view(task_id).events)) == ({2}, 2)


def test_a_failure_or_a_death_just_before_the_commit_changes_nothing(desk):
    task_id = desk.task(*["SENT"] * 128)
    before = desk.reader.view(task_id)

    def fail(_):
        raise OSError

    event.listen(Engine, "commit", fail)
    try:
        with pytest.raises(OSError):
            desk.walk(task_id, "DONE")
    finally:
        event.remove(Engine, "commit", fail)
    assert writer(desk, task_id, "killed").wait() == 9
    assert desk.reader.view(task_id) == before
    desk.walk(task_id, "DONE")
    assert [each.revision for each in desk.all_events(task_id)] == list(range(1, 130))
