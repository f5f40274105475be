"""Scrubbing and deleting leave nothing in any file."""

import sqlite3
import time
from contextlib import closing

import pytest

from coatcheck.history.recording.sinks import open_recorder
from coatcheck.history.search import Query
from coatcheck.history.views import SessionFilter
from coatcheck.project.workspace import open_workspace
from tests.history.recorded import OK
from tests.support.dialects import Call, Reply, Result
from tests.support.secrets import PLAIN


def record_it_everywhere(recorded):
    reply = Reply(f"I see {PLAIN}", [Call(f"tool-{PLAIN}", {PLAIN: [PLAIN]}, f"id-{PLAIN}")])
    conversation = [f"{'x' * 90}{PLAIN}", reply, Result(reply.calls[0], f"{'filler ' * 5000}{PLAIN}")]
    recorded.send(conversation[:1], reply)
    recorded.send(conversation, [{"error": {"message": f"bad {PLAIN}"}}], http_status=400)
    assert recorded.places_holding(PLAIN)
    return conversation


def learn(recorded):
    (recorded.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    recorded.restart()


def assert_gone(recorded):
    assert recorded.places_holding(PLAIN[:9]) == []
    assert recorded.indexed_terms().isdisjoint({"lru", "enn"})
    assert not any(PLAIN in repr(chunk) for chunk in recorded.chunks())
    assert len(recorded.history.search(Query("MASKED_DB_PASSWORD"), 9)) == 3


def test_scrub_masks_every_copy_and_the_session_goes_on(recorded):
    conversation = record_it_everywhere(recorded)
    learn(recorded)
    assert PLAIN not in repr(recorded.entries()) + repr(recorded.history.find("s1").events())
    assert recorded.archive.scrub().texts_changed > 0
    assert_gone(recorded)
    assert recorded.archive.scrub().texts_changed == 0
    assert recorded.record("request").scrubbed
    assert PLAIN in repr(recorded.record("request", reveal=True).before)
    recorded.send(conversation)
    assert [entry.role for entry in recorded.entries()] == ["system", "user", "assistant", "tool", "assistant"]
    assert recorded.problems() == []


def test_learning_a_certain_secret_scrubs_by_itself(recorded):
    record_it_everywhere(recorded)
    learn(recorded)
    with open_recorder(recorded.workspace):
        recorded.exchange(["hi"])
        deadline = time.monotonic() + 30
        while recorded.places_holding(PLAIN) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert recorded.places_holding(PLAIN) == []
    assert_gone(recorded)


def test_what_another_command_has_learned_is_scrubbed_by_the_next_gateway(recorded):
    record_it_everywhere(recorded)
    learn(recorded)
    recorded.workspace.protection.refresh()
    recorded.restart()
    with open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["hi"], session="s2"))
    assert_gone(recorded)


def test_a_scrub_that_one_process_left_undone_is_done_by_the_next(recorded):
    record_it_everywhere(recorded)
    learn(recorded)
    recorded.recorder.schedule_scrub(recorded.workspace.project)
    recorded.restart()
    recorded.run_upkeep()
    assert_gone(recorded)


@pytest.mark.sqlite_only
def test_bytes_that_a_reader_held_on_to_go_with_a_later_write(recorded):
    recorded.send(["a marker"])
    with closing(sqlite3.connect(recorded.store.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM texts").fetchall()
        recorded.archive.delete_sessions(["s1"])
        assert "later write" in recorded.notices[-1]
    recorded.send(["hi"], session="s2")
    recorded.run_upkeep()
    assert recorded.places_holding("a marker") == []


def test_history_is_kept_until_a_cap_is_set(recorded):
    long_ago = time.time() - 400 * 86_400
    recorded.send(["ancient"], session="ancient", started_at=long_ago, finished_at=long_ago)
    for session in ("older", "newer"):
        recorded.send([f"{session} " * 1000, OK, "more"], session=session)
    for config, kept in (("", 3), ("keep_days = 30", 2), ("keep_bytes = 10000", 1), ("keep_bytes = 1", 1)):
        recorded.restart(f"[history]\n{config}")
        recorded.run_upkeep()
        assert [s.id for s in recorded.history.sessions(SessionFilter(), 9)] == ["newer", "older", "ancient"][:kept]


def test_what_another_command_learns_is_scrubbed_by_a_gateway_that_is_running(recorded):
    with open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["hi"], session="s2"))
        deadline = time.monotonic() + 30
        while not recorded.history.sessions(SessionFilter(), 1) and time.monotonic() < deadline:
            time.sleep(0.05)
        record_it_everywhere(recorded)
        (recorded.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
        with open_workspace(recorded.folder, watch=False) as other:
            other.protection.refresh()
        sink.finish(recorded.exchange(["more"], session="s2"))
    assert_gone(recorded)
