import pytest

from coatcheck.model.errors import NotFoundError
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status, TaskError
from coatcheck.tasks.views import Slot
from tests.tasks.desk import CUSTOM, Desk

REVIEWED = ("SENT", "DONE", "REVIEWING")
WAYS = {
    "IDLE": (),
    "SENT": ("SENT",),
    "WORKING": ("SENT", "WORKING"),
    "DONE": ("SENT", "DONE"),
    "REVIEWING": REVIEWED,
    "APPROVED": (*REVIEWED, "APPROVED"),
    "CHANGES_REQUESTED": (*REVIEWED, "CHANGES_REQUESTED"),
    "FAILED": ("SENT", "FAILED"),
}
LEGAL = {
    "SENT": {"WORKING", "DONE", "FAILED"},
    "WORKING": {"DONE", "FAILED"},
    "DONE": {"REVIEWING", "FAILED"},
    "REVIEWING": {"APPROVED", "CHANGES_REQUESTED", "FAILED"},
}


@pytest.mark.parametrize("old", WAYS)
def test_a_receipt_takes_only_the_legal_steps_and_a_send_any(desk, old):
    for new in Status:
        task_id = desk.task(*WAYS[old])
        before = desk.reader.view(task_id)
        if new in LEGAL.get(old, ()):
            assert desk.writer.report(task_id, 1, new).status is new
            event = desk.reader.view(task_id).events[-1]
            assert (event.old_status, event.new_status, event.revision) == (old, new, before.revision + 1)
            continue
        if new == old and new not in ("IDLE", "SENT"):
            desk.writer.report(task_id, 1, new)
        else:
            with pytest.raises(TaskError):
                desk.writer.report(task_id, before.round, new)
        assert desk.reader.view(task_id) == before
    task_id = desk.task(*WAYS[old])
    sent = desk.writer.send(task_id, "Again")
    assert (sent.status, sent.round) == ("SENT", 1 if old == "IDLE" else 2)
    assert desk.reader.view(task_id).events[-1].old_status == old


def test_a_new_summary_and_a_restart_raise_the_revision_without_an_event(desk):
    task_id = desk.task("SENT")
    receipts = [("WORKING", "a"), ("WORKING", "a"), ("WORKING", ""), ("WORKING", "b"), ("DONE", "b")]
    assert [desk.writer.report(task_id, 1, Status(s), text).revision for s, text in receipts] == [2, 2, 2, 3, 4]
    assert desk.tasks.restart(task_id).revision == 5
    desk.walk(task_id, "REVIEWING", "CHANGES_REQUESTED", "SENT")
    assert [(e.revision, e.round, e.slot, e.summary) for e in desk.reader.view(task_id).events] == [
        (1, 1, PLANNER, "Do it"),
        (2, 1, IMPLEMENTER, "a"),
        (4, 1, IMPLEMENTER, "b"),
        (6, 1, PLANNER, ""),
        (7, 1, PLANNER, ""),
        (8, 2, PLANNER, "Do it"),
    ]


def test_only_the_current_round_takes_a_receipt(desk):
    task_id = desk.task("SENT", "WORKING", "SENT", "WORKING")
    before = desk.reader.view(task_id)
    for number, status in ((1, Status.DONE), (1, Status.WORKING), (3, Status.DONE)):
        with pytest.raises(TaskError, match="current round is 2"):
            desk.writer.report(task_id, number, status)
    assert desk.reader.view(task_id) == before


def test_an_instruction_has_1_to_65536_bytes(desk):
    task_id = desk.task()
    for text, cause in (("é " * 21845 + "ab", "64 KiB"), (" \n", "empty")):
        with pytest.raises(TaskError, match=cause):
            desk.writer.send(task_id, text)
    assert desk.writer.send(task_id, "é " * 21845 + "a").revision == 1


def test_an_events_summary_is_one_line_of_240_characters_and_the_task_keeps_it_whole(desk):
    task_id = desk.task("SENT")
    text = "one\r\n\ttwo\u2028three\x1b" + "界" * 300
    desk.writer.report(task_id, 1, Status.DONE, text)
    assert desk.writer.report(task_id, 1, Status.DONE, text + "!").revision == 3
    view = desk.reader.view(task_id)
    assert (view.events[-1].summary, view.summary) == ("one two three " + "界" * 226, text + "!")


def test_a_custom_task_has_two_slots_and_no_rounds(desk):
    task_id = desk.writer.create("Talk", "custom", CUSTOM)
    view = desk.reader.view(task_id)
    assert ([slot.agent for slot in view.slots], view.prompts) == (["claude", "my-agent"], {"writer": "Write."})
    with pytest.raises(TaskError, match="no rounds"):
        desk.writer.send(task_id, "Do it")
    with pytest.raises(TaskError, match="no rounds"):
        desk.writer.report(task_id, 0, Status.FAILED)
    for slots in (CUSTOM[:1], CUSTOM[:1] * 2, (*CUSTOM, Slot("third")), (Slot("a b"), Slot("c"))):
        with pytest.raises(TaskError, match="two slots"):
            desk.writer.create("Talk", "custom", slots)


def test_archive_hides_and_only_clear_deletes_and_only_what_is_archived_here(desk, tmp_path):
    kept, first, second = (desk.task("SENT", "DONE") for _ in range(3))
    with Desk(tmp_path / "other") as other:
        foreign = other.task("SENT")
        other.tasks.archive(foreign)
        assert desk.tasks.archive(first) == desk.tasks.archive(first)
        desk.tasks.archive(second)
        assert [task.id for task in desk.reader.listed(10)] == [kept]
        assert {task.id for task in desk.reader.listed(10, archived=True)} == {first, second}
        assert len(desk.reader.view(first).events) == 2
        for change in (lambda: desk.walk(first, "SENT"), lambda: desk.walk(first, "FAILED")):
            with pytest.raises(TaskError, match="archived"):
                change()
        with pytest.raises(TaskError, match="not archived"):
            desk.tasks.clear([first, kept])
        for reach in (desk.reader.find, desk.reader.view, desk.tasks.archive, lambda one: desk.tasks.clear([one])):
            with pytest.raises(NotFoundError):
                reach(foreign)
        assert (desk.tasks.clear([first]), desk.tasks.clear(None), desk.tasks.clear(None)) == ([first], [second], [])
        assert (len(desk.reader.view(kept).events), len(other.reader.view(foreign).events)) == (2, 1)
    with desk.store.reading() as db:
        assert db.exec_driver_sql("SELECT count(*) FROM task_events").scalar() == 3


def test_an_id_is_found_by_its_start_and_never_by_a_pattern(desk):
    task_id = desk.task()
    assert desk.reader.find(task_id[:5]) == task_id
    for typed in ("", "%", "_", "../" + task_id, "\0", "\udcff"):
        with pytest.raises(NotFoundError):
            desk.reader.find(typed)
