import sqlite3
from contextlib import closing

import pytest

from coatcheck.agents.opencode.transcript_stores import open_store
from coatcheck.agents.transcripts.providers import discover_transcripts, history_provider
from coatcheck.model.native import TranscriptError, TranscriptMissingError
from tests.agents.transcripts.writers import (
    CHILD,
    SESSION,
    opencode_message,
    opencode_tool,
    output_tokens,
    read,
    told,
    write_database,
)

OPENING = [opencode_message("u", "user", "ask"), opencode_message("a", "assistant", "answer", 1)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "opencode.db"


def change(path, *statements):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(";".join(statements))


def test_the_newest_tables_win_over_the_frozen_ones(path):
    write_database(path, OPENING)
    write_database(path, [opencode_message("old", "user", "not moved")], CHILD)
    write_database(path, [*OPENING, opencode_message("v", "user", "more", 2)], newest=True)
    assert told(read(path, SESSION)[1]) == ["user: ask", "assistant: answer", "user: more"]
    assert told(read(path, CHILD)[1]) == ["user: not moved"]


def test_a_database_in_use_is_read_with_its_log(path):
    write_database(path, OPENING)
    with closing(sqlite3.connect(path, isolation_level=None)) as agent:
        agent.execute("""UPDATE part SET data = '{"type": "text", "text": "logged"}' WHERE message_id = 'a'""")
        assert told(read(path)[1]) == ["user: ask", "assistant: logged"]


def test_the_tables_of_logins_cannot_be_read(path):
    write_database(path, OPENING)
    change(path, "CREATE TABLE credential (id, data)", "INSERT INTO credential VALUES ('1', 'made-up')")
    with pytest.raises(TranscriptError, match="SQLITE_AUTH"), open_store(path) as store:
        store.read(("credential", "1"))


def test_a_change_to_one_session_leaves_the_fingerprints_of_the_others(path):
    write_database(path, OPENING)
    write_database(path, [opencode_message("c", "user", "other")], CHILD)
    before = discover_transcripts({}, [path]).transcripts
    change(path, "UPDATE part SET time_updated = time_updated + 5 WHERE message_id = 'c'")
    after = discover_transcripts({}, [path]).transcripts
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]


def test_a_deleted_session_is_missing(path):
    (transcript,) = discover_transcripts({}, [write_database(path, OPENING)]).transcripts
    change(path, "DELETE FROM session")
    with pytest.raises(TranscriptMissingError):
        history_provider("opencode").inspect_history(transcript)


def test_a_damaged_database_is_reported(path):
    path.write_bytes(write_database(path, OPENING).read_bytes()[:200])
    (skipped,) = discover_transcripts({}, [path.parent]).skipped
    assert skipped.reason == "The database cannot be read (SQLITE_CORRUPT)."


def test_bad_rows_are_counted(path):
    parts = [{"type": "new-kind"}, {"type": "text"}, {"type": "text", "text": "kept"}]
    write_database(path, [*OPENING, opencode_message("b", "assistant", parts, 2)])
    change(path, "UPDATE part SET data = '{' WHERE id = 'b-1'", "UPDATE message SET data = NULL WHERE id = 'a'")
    inspection, entries = read(path)
    assert told(entries) == ["user: ask", "assistant: kept"]
    assert (inspection.broken_rows, inspection.unknown_rows) == (2, {"new-kind": 1})


def test_undone_messages_are_abandoned(path):
    write_database(path, [*OPENING, opencode_message("v", "user", "undone", 2)], revert={"messageID": "v"})
    assert told(read(path)[1]) == ["user: ask", "assistant: answer", "-user: undone"]


def test_a_compaction_is_one_entry(path):
    messages = [
        opencode_message("c", "user", [{"type": "compaction"}], 2),
        opencode_message("s", "assistant", "so far", 3, summary=True),
        opencode_message("v", "user", [{"type": "text", "text": "go on", "synthetic": True}], 4),
    ]
    _, entries = read(write_database(path, OPENING + messages))
    assert told(entries)[2:] == ["system: [so far]", "user: [go on]"]
    assert (entries[2].compaction, output_tokens(entries)) == (True, 10)


def test_calls_that_fail_or_have_not_ended(path):
    tools = [opencode_tool("x", status="error", error="denied"), opencode_tool("y", status="running")]
    reply = opencode_message("a", "assistant", tools, error={"name": "Aborted", "data": {"message": "stopped"}})
    _, entries = read(write_database(path, [reply]))
    assert (told(entries), entries[0].error) == (["assistant: shell(x) shell(y)", "tool: shell(x) ! denied"], "stopped")


def test_usage_adds_up_steps_and_leaves_out_a_forks_copies(path):
    steps = [{"type": "step-finish", "tokens": {"output": output}} for output in (20, 5)]
    write_database(path, [*OPENING, opencode_message("b", "assistant", steps, 61)], created=60)
    assert output_tokens(read(path)[1]) == 25


def test_a_sub_agent_is_linked_to_its_call(path):
    write_database(path, [opencode_message("a", "assistant", [opencode_tool("x", metadata={"sessionId": CHILD})])])
    write_database(path, [opencode_message("c", "user", "task")], CHILD, parent=SESSION)
    inspection, _ = read(path, CHILD)
    assert (inspection.parent_native_id, inspection.parent_call_id) == (SESSION, "x")
