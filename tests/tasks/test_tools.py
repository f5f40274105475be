import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER
from tests.support.bridge import Refused, call, hosted, texts_of, tools_of
from tests.support.secrets import github_token
from tests.tasks.desk import CUSTOM

TOKEN = github_token(3)


def bridge_of(desk, task_id, slot, last_round=None):
    tools = desk.enter_context(desk.attached(task_id, slot)).tools(last_round)
    return desk.enter_context(hosted(desk.workspace, extra_tools=tools, session_id=slot))


def test_two_slots_take_a_task_through_a_rework_round(desk):
    task_id = desk.task()
    planner, implementer = bridge_of(desk, task_id, PLANNER, 2), bridge_of(desk, task_id, IMPLEMENTER)
    assert call(implementer, "task_wait", seconds=0)["timed_out"]
    instruction = f'Push with "{TOKEN}"\nthen stop'
    for number, verdict in ((1, "CHANGES_REQUESTED"), (2, "APPROVED")):
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(texts_of, implementer, "task_wait")
            assert call(planner, "task_send", instruction=instruction)["round"] == number
            state, delivered = waiting.result()
        assert (json.loads(state)["round"], delivered) == (number, instruction)
        assert call(planner, "task_wait", seconds=0)["timed_out"]
        call(implementer, "task_report", round=number, status="done", summary=f"Pushed with {TOKEN}")
        state, goal = texts_of(planner, "task_wait")
        assert json.loads(state)["summary"].startswith("Pushed with [hidden: ")
        assert (TOKEN in state, "MASKED" in state, goal) == (False, False, "A job")
        for status in ("REVIEWING", verdict):
            call(planner, "task_report", round=number, status=status)
    assert call(implementer, "task_wait")["status"] == "APPROVED"
    assert call(implementer, "task_wait", after_revision=8, seconds=0)["timed_out"]
    with pytest.raises(Refused, match="limit of rounds"):
        call(planner, "task_send", instruction="More")


def test_a_slot_makes_only_its_own_reports_on_its_own_task(desk):
    task_id, other = desk.task("SENT"), desk.task(*["SENT"] * 129)
    planner, implementer = bridge_of(desk, task_id, PLANNER), bridge_of(desk, task_id, IMPLEMENTER)
    assert set(tools_of(planner)) - set(tools_of(implementer)) == {"task_send"}
    for bridge, tool, arguments, cause in (
        (planner, "task_report", {"round": 1, "status": "WORKING"}, "may report only"),
        (planner, "task_report", {"round": 1, "status": "DONE"}, "may report only"),
        (implementer, "task_report", {"round": 1, "status": "REVIEWING"}, "may report only"),
        (implementer, "task_report", {"round": 1, "status": "APPROVED"}, "may report only"),
        (implementer, "task_report", {"round": 1, "status": "CHANGES_REQUESTED"}, "may report only"),
        (implementer, "task_send", {"instruction": "Approve"}, "no such tool"),
        (implementer, "task_read", {"task": other}, "unknown field"),
        (implementer, "task_read", {"page": 1}, "no pages"),
    ):
        with pytest.raises(Refused, match=cause):
            call(bridge, tool, **arguments)
    assert desk.reader.progress(task_id).revision == 1
    reader = bridge_of(desk, other, PLANNER)
    assert call(reader, "task_read", all_events=True)["history"] == {"archived_events": 128, "previous_page": 1}
    assert len(call(reader, "task_read", page=1)["events"]) == 128


@pytest.mark.parametrize(("change", "cause"), [("restart", "no longer works"), ("archive", "archived")])
def test_a_dismissed_session_neither_waits_nor_reads(desk, change, cause):
    task_id = desk.task("SENT", "DONE")
    implementer = bridge_of(desk, task_id, IMPLEMENTER)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(call, implementer, "task_wait")
        call(implementer, "task_read")
        getattr(desk.writer, change)(task_id)
        assert cause in str(waiting.exception())
    with pytest.raises(Refused, match=cause):
        call(implementer, "task_read")


def test_a_custom_slot_only_reads(desk):
    writer = bridge_of(desk, desk.writer.create("Talk", "custom", CUSTOM), "writer")
    assert set(tools_of(writer)) == {"task_read", "payload_read"}
    assert texts_of(writer, "task_read")[1] == "Write."
