import json

import pytest
import zstandard

from tests.agents.transcripts.writers import (
    CHILD,
    SESSION,
    at,
    codex_count,
    codex_message,
    codex_meta,
    codex_row,
    codex_rows,
    output_tokens,
    read,
    told,
    write,
)

SESSION_TURN = "019a0000-1000-7000-8000-000000000001"
CHILD_TURN = "019a0000-6000-7000-8000-000000000002"


def turn(prompt, replies, second=0):
    return [
        codex_message("user", prompt, second),
        codex_message("assistant", "ok", second),
        codex_count(replies, second),
    ]


def started(turn_id):
    return codex_row("event_msg", type="task_started", turn_id=turn_id)


def numbered(rows, first=0):
    return [row | {"ordinal": ordinal} for ordinal, row in enumerate(rows, first)]


def entries_of(tmp_path, rows):
    return read(write(tmp_path / "rollout.jsonl", [codex_meta(), *rows]))[1]


def test_the_first_rollouts_hold_bare_items(tmp_path):
    output = json.dumps({"output": "no such file", "metadata": {"exit_code": 2}})
    rows = [
        {"id": SESSION, "timestamp": at(0), "instructions": None},
        {"record_type": "state"},
        codex_message("user", "<environment_context>x</environment_context>")["payload"],
        codex_message("user", "ask")["payload"],
        {"type": "local_shell_call", "call_id": "x", "action": {"command": ["ls"]}},
        {"type": "function_call_output", "call_id": "x", "output": output},
    ]
    inspection, entries = read(write(tmp_path / "old", rows))
    assert (inspection.native_id, inspection.title, inspection.unknown_rows) == (SESSION, "ask", {})
    assert told(entries)[2:] == ["assistant: local_shell(x)", "tool: local_shell(x) ! no such file"]


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 1\nOutput:\n", "failed"),
        ("Exit code: 0\nOutput:\nExit code: 1", "completed"),
    ],
)
def test_a_failure_is_told_by_the_head_of_the_output(tmp_path, output, status):
    (entry,) = entries_of(tmp_path, [codex_row("response_item", type="function_call_output", output=output)])
    assert entry.parts[0].status == status


def test_context_is_known_by_its_kind_or_its_preamble(tmp_path):
    context = codex_message("user", "some context")
    context["payload"]["internal_chat_message_metadata_passthrough"] = {"content_item_kinds": ["agents_md"]}
    from_editor = codex_message("user", "# Context from my IDE setup:\nfile\n## My request for Codex:\nask")
    rows = [codex_meta(), codex_message("developer", "rules"), context, from_editor]
    inspection, entries = read(write(tmp_path / "r", rows))
    assert (inspection.title, told(entries)[:2]) == ("ask", ["system: [rules]", "user: [some context]"])


def test_usage_that_is_told_twice_or_before_its_reply_counts_once(tmp_path):
    record = codex_row("token_usage_record", usage={"input_tokens": 10, "output_tokens": 5})
    early = [codex_message("user", "ask"), codex_count(1), codex_message("assistant", "ok")]
    entries = entries_of(tmp_path, [*early, *turn("more", 2)[:2], record, codex_count(2)])
    assert [entry.usage and entry.usage.output_tokens for entry in entries] == [None, 5, None, 5]


def test_a_compaction_takes_the_place_and_the_usage_of_its_summary(tmp_path):
    summary = codex_message("assistant", "summary") | {"metadata": {"compaction_output": True}}
    compacted = codex_row("compacted", message="So far: summary", replacement_history=[{"role": "user"}])
    entries = entries_of(tmp_path, [*turn("ask", 1), summary, codex_count(2), compacted])
    assert told(entries) == ["user: ask", "assistant: ok", "system: [So far: summary]"]
    assert (entries[-1].compaction, output_tokens(entries)) == (True, 10)


def test_a_rollback_abandons_the_last_turns(tmp_path):
    rollback = codex_row("event_msg", type="thread_rolled_back", num_turns=1)
    entries = entries_of(tmp_path, [*turn("one", 1), *turn("two", 2), rollback, *turn("three", 3)])
    assert told(entries)[::2] == ["user: one", "-user: two", "user: three"]
    assert entries[4].native_parent_id == entries[1].native_id


def test_a_revert_goes_on_in_another_file(tmp_path):
    first = numbered([codex_meta(), *turn("one", 1), *turn("two", 2)])
    write(tmp_path / f"archived_sessions/rollout-1-{SESSION}.jsonl.zst", first)
    meta = codex_meta(second=9, history_base={"thread_id": SESSION, "end_ordinal_exclusive": 4})
    write(tmp_path / f"sessions/2027/01/16/rollout-2-{SESSION}_{CHILD}.jsonl", numbered([meta, *turn("three", 3)], 4))
    assert told(read(tmp_path)[1])[::2] == ["user: one", "-user: two", "user: three"]


@pytest.mark.parametrize("by_ordinal", [True, False])
def test_a_sub_agent_has_only_its_own_rows(tmp_path, by_ordinal):
    activity = {"type": "SubAgentActivity", "id": "spawn1", "agent_thread_id": CHILD}
    inherited = [codex_meta(), started(SESSION_TURN), *turn("ask", 1)]
    write(tmp_path / f"rollout-1-{SESSION}.jsonl", [*inherited, codex_row("event_msg", item=activity)])
    task = [{"text": "Message Type: NEW_TASK\nPayload:\n"}, {"encrypted_content": "gAAAA" + "x" * 90}]
    start = {"subagent_history_start_ordinal": 6} if by_ordinal else {}
    rows = [
        codex_meta(CHILD, forked_from_id=SESSION, parent_thread_id=SESSION, **start),
        *inherited,
        started(CHILD_TURN),
        codex_row("response_item", type="agent_message", content=task),
        *turn("", 2)[1:],
    ]
    write(tmp_path / f"rollout-2-{CHILD}.jsonl", numbered(rows) if by_ordinal else rows)
    inspection, entries = read(tmp_path, CHILD)
    assert (inspection.parent_native_id, inspection.parent_call_id) == (SESSION, "spawn1")
    assert told(entries) == ["user: [Message Type: NEW_TASK\nPayload:\n] [encrypted]", "assistant: ok"]
    assert (output_tokens(entries), entries[1].native_turn_id) == (5, CHILD_TURN)


def test_a_fork_does_not_count_the_usage_that_it_replays(tmp_path):
    rows = [codex_meta(CHILD, forked_from_id=SESSION), codex_meta(), *turn("ask", 1), *turn("more", 2, second=30)]
    inspection, entries = read(write(tmp_path / "r", rows))
    assert (inspection.native_id, inspection.parent_native_id) == (CHILD, None)
    assert (len(entries), output_tokens(entries)) == (4, 5)


def test_events_stand_in_where_there_are_no_items(tmp_path):
    rows = [
        codex_row("event_msg", 1, type="user_message", message="ask"),
        codex_row("event_msg", 2, type="item_completed", item={"type": "AgentMessage", "content": [{"text": "ok"}]}),
        codex_row("event_msg", 3, type="task_complete", error={"message": "overloaded"}),
    ]
    entries = entries_of(tmp_path, rows)
    assert (told(entries)[:2], entries[2].error) == (["user: ask", "assistant: ok"], "overloaded")


def test_a_damaged_archive_keeps_what_comes_before_the_damage(tmp_path):
    plain = write(tmp_path / "plain", codex_rows(["x" * 50_000, "y" * 50_000]))
    damaged = tmp_path / "damaged.jsonl.zst"
    damaged.write_bytes(zstandard.compress(plain.read_bytes()) + b"not a frame")
    inspection, entries = read(damaged)
    assert (told(entries)[:4], inspection.broken_rows) == (told(read(plain)[1])[:4], 1)


def test_an_endless_reply_is_split(tmp_path):
    entries = entries_of(tmp_path, [codex_message("assistant", "more")] * 300)
    assert [len(entry.parts) for entry in entries] == [256, 44]
