"""What a record says was sent is what was sent."""

import time

import pytest

from coatcheck.history.overview import Figures
from coatcheck.history.recording import spooling
from coatcheck.history.recording.spooler import Spooler
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.records.sides import HIDDEN
from coatcheck.masking.note import note
from coatcheck.model.exchange import CallOutcome, ToolCall
from coatcheck.project.storage import FLAG
from coatcheck.viewer.comparison import Mark, compare
from tests.history.recorded import OK
from tests.store.test_spool import Stalled
from tests.support.dialects import Call, Reply, Result
from tests.support.secrets import PLAIN, github_token

TOKEN = github_token("sent")
NOTE = note("MASKED", False)


def learn(recorded):
    recorded.workspace.protect("LATE", PLAIN)


def write(recorded, exchange):
    """As the worker does: straight to a file, or through the spool to a server."""
    if recorded.store.is_shared:
        Spooler(spooling.spool_of(recorded.workspace), recorded.workspace, Stalled()).finish(exchange)
        spooling.deliver_waiting(recorded.workspace, recorded.store)
    else:
        recorded.recorder.finish(exchange)


def marks(segments):
    return [each.text for each in segments if isinstance(each, Mark) and each.hit >= 0]


@pytest.mark.parametrize("learned", ["before writing", "before reading", "before a scrub"])
def test_a_value_that_went_out_in_clear_is_never_shown_or_counted_as_masked(recorded, learned):
    call = Call("cat", {})
    text = f"{PLAIN} then {TOKEN} then {PLAIN}."
    exchange = recorded.exchange(["hi", Reply(calls=[call]), Result(call, text)])
    if learned == "before writing":
        learn(recorded)
    write(recorded, exchange)
    learn(recorded)
    if learned == "before a scrub":
        recorded.archive.scrub()

    assert recorded.record("request", reveal=True).after == exchange.request
    for source in ("request", "context", "tool_result"):
        for reveal, value in ((False, HIDDEN), (True, PLAIN)):
            record = recorded.record(source, reveal=reveal)
            assert (record.hit_counts, record.unmasked_counts) == ({"API_KEY": 1}, {"SECRET": 2})
            [field] = compare(record, bodies=True).fields
            assert marks(field.after) == [value, record.hits[0].placeholder, value]
            assert marks(field.before) == [value, TOKEN if reveal else HIDDEN, value]
    assert FLAG not in "".join(recorded.said())
    if learned != "before reading":
        assert recorded.places_holding(PLAIN) == []
        listed = recorded.records.page(RecordFilter(type="secret"), 9)
        assert [(each.hit_counts, each.unmasked_counts) for each in listed] == [({"API_KEY": 1}, {"SECRET": 2})] * 3
        assert Figures(recorded.store).overview(0, 1, 1).last_masked_record is None


def test_a_part_that_is_sent_again_as_it_was_is_still_counted_as_clear(recorded):
    exchange = recorded.send([f"log in with {PLAIN}"])
    learn(recorded)
    recorded.archive.scrub()
    recorded.recorder.finish(exchange)
    assert recorded.records.page(RecordFilter(source="request"), 1)[0].unmasked_counts == {"SECRET": 1}


def test_a_value_that_the_model_wrote_in_clear_is_not_counted_as_restored(recorded):
    learn(recorded)
    masked = recorded.workspace.storage_masker(recorded.workspace.project, "s1").mask(TOKEN)
    calls = [CallOutcome(ToolCall("c1", "bash", {"command": f"login {masked} {PLAIN}"}), "restored")]
    write(recorded, recorded.exchange(["hi"], Reply(f"{PLAIN} and {masked}"), calls=calls))
    for source in ("reply", "tool_call"):
        record = recorded.record(source, reveal=True)
        assert (record.hit_counts, record.unmasked_counts) == ({"API_KEY": 1}, {"SECRET": 1})
        assert PLAIN in repr(record.before) and masked in repr(record.before) and TOKEN in repr(record.after)


def test_both_bodies_of_a_request_that_was_tried_twice_are_recorded(recorded):
    exchange = recorded.exchange(["hi", OK, "more"])
    exchange.second_request = recorded.exchange(["more"]).request
    write(recorded, exchange)
    bodies = [recorded.records.get(each.id).after for each in recorded.records.page(RecordFilter(source="request"), 9)]
    assert bodies == [exchange.second_request, exchange.request]


def test_a_request_that_never_left_says_so_and_counts_no_secret(recorded):
    failed = {"error": "cannot reach the provider", "never_left": True, "http_status": 502, "streamed": False}
    write(recorded, recorded.exchange([TOKEN], [], secrets={"a": "API_KEY"}, **failed))
    assert {(each.status, each.reason) for each in recorded.records.page(RecordFilter(), 9)} == {
        ("failed", "cannot reach the provider")
    }
    total = Figures(recorded.store).overview(time.time() - 60, 120, 1).total
    assert (total.requests, total.unsent, total.masked) == (0, 1, {})


@pytest.mark.parametrize(
    "added",
    [
        {"system": NOTE},
        {"system": note("HIDDEN", True)},
        {"system": [{"type": "text", "text": NOTE}]},
        {"messages": [{"role": "system", "content": NOTE}]},
    ],
)
def test_what_was_added_to_hold_the_note_is_not_shown_as_the_agents(recorded, added):
    exchange = recorded.exchange({"messages": [{"role": "user", "content": f"use {TOKEN}"}]})
    exchange.request = added | {"messages": [*added.get("messages", []), *exchange.request["messages"]]}
    recorded.recorder.finish(exchange)
    record = recorded.record("request", reveal=True)
    assert (record.before, record.after) == (
        {"messages": [{"role": "user", "content": f"use {TOKEN}"}]},
        exchange.request,
    )
    compared = compare(record, bodies=True)
    assert (marks(compared.before), marks(compared.fields[0].before), len(compared.with_note)) == ([TOKEN], [TOKEN], 1)


@pytest.mark.parametrize("config", ["", "record.enabled = false", "history.enabled = false"])
def test_the_overview_counts_distinct_secrets_and_outlasts_records_and_sessions(recorded, config):
    recorded.restart(config)
    blocked = [CallOutcome(ToolCall("c1", "fetch", {}), "blocked")]
    recorded.send(["a"], secrets={"one": "API_KEY"})
    recorded.send(["a", OK, "b"], secrets={"one": "API_KEY", "two": "API_KEY"}, calls=blocked)
    recorded.restart()
    recorded.send(["c"], session="s2", secrets={"two": "API_KEY", "three": "EMAIL"})
    recorded.archive.clear_records(None)
    recorded.archive.delete_sessions(["s1", "s2"])

    def total(project):
        found = Figures(recorded.store).overview(time.time() - 60, 60, 2, project).total
        return found.requests, found.masked, found.blocked_calls

    assert total(None) == total(str(recorded.workspace.project.path)) == (3, {"API_KEY": 2, "EMAIL": 1}, 1)
    assert total("/elsewhere") == (0, {}, 0)
