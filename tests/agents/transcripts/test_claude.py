import random

from tests.agents.transcripts.writers import (
    CHILD,
    SESSION,
    at,
    claude_call,
    claude_reply,
    claude_result,
    claude_row,
    output_tokens,
    read,
    told,
    write,
)

OPENING = [claude_row("user", "u", None, "ask"), claude_reply("a", "u", "m1", "answer")]


def entries_of(tmp_path, rows):
    return read(write(tmp_path / f"{SESSION}.jsonl", rows))[1]


def test_rows_of_one_reply_are_one_entry_and_parallel_results_no_branch(tmp_path):
    rows = [
        claude_row("user", "u", None, "ask"),
        claude_reply("a1", "u", "m", "both", output=1),
        claude_reply("a2", "a1", "m", claude_call("x"), output=1),
        claude_result("rx", "a2", "x", "one"),
        claude_reply("a3", "a2", "m", claude_call("y"), output=200),
        claude_result("ry", "a3", "y", "two"),
        claude_reply("b", "rx", "m2", "done", output=0),
    ]
    entries = entries_of(tmp_path, [*rows, rows[3]])
    assert told(entries) == [
        "user: ask",
        "assistant: both shell(x) shell(y)",
        "tool: shell(x) = one",
        "tool: shell(y) = two",
        "assistant: done",
    ]
    assert output_tokens(entries) == 200


def test_replies_that_share_an_id_across_requests_stay_apart(tmp_path):
    rows = [
        claude_row("user", "u", None, "ask"),
        claude_reply("a", "u", "same", claude_call("x"), requestId="1"),
        claude_result("r", "a", "x", "one"),
        claude_reply("b", "r", "same", "done", requestId="2"),
    ]
    assert [entry.native_id for entry in entries_of(tmp_path, rows)] == ["u", "same", "r", "same#2"]


def test_a_branch_that_was_left_is_abandoned(tmp_path):
    rows = [
        *OPENING,
        claude_row("user", "b", "a", "left"),
        claude_reply("b2", "b", "m2", claude_call("x")),
        claude_result("b3", "b2", "x", "one"),
        {"type": "attachment", "uuid": "note", "parentUuid": "a", "attachment": {"type": "date"}},
        claude_row("user", "c", "note", "kept"),
    ]
    entries = entries_of(tmp_path, rows)
    assert told(entries)[1:] == [
        "assistant: answer",
        "-user: left",
        "-assistant: shell(x)",
        "-tool: shell(x) = one",
        "user: kept",
    ]
    assert entries[-1].native_parent_id == "m1"


def test_a_rewind_to_the_start_changes_the_title(tmp_path):
    inspection, entries = read(write(tmp_path / "s", [*OPENING, claude_row("user", "v", None, "again")]))
    assert (inspection.title, told(entries)) == ("again", ["-user: ask", "-assistant: answer", "user: again"])


def test_rows_that_name_no_parents_are_a_line(tmp_path):
    rows = [OPENING[0], claude_reply("a", None, "m", "answer"), claude_row("user", "v", None, "more")]
    assert told(entries_of(tmp_path, rows)) == ["user: ask", "assistant: answer", "user: more"]


def test_a_lost_parent_abandons_nothing(tmp_path):
    entries = entries_of(tmp_path, [*OPENING, claude_reply("b", "lost", "m2", "more")])
    assert told(entries) == ["user: ask", "assistant: answer", "assistant: more"]


def test_a_compaction_is_one_entry(tmp_path):
    rows = [
        *OPENING,
        {"type": "system", "subtype": "compact_boundary", "uuid": "c", "parentUuid": None, "logicalParentUuid": "a"},
        claude_row("user", "s", "c", "summary", isCompactSummary=True),
        claude_row("user", "v", "s", "more"),
    ]
    entries = entries_of(tmp_path, rows)
    assert told(entries) == ["user: ask", "assistant: answer", "system: [summary]", "user: more"]
    assert [entry.compaction for entry in entries] == [False, False, True, False]


def test_what_the_agent_adds_is_marked(tmp_path):
    queued = {"type": "queued_command", "prompt": "also this", "commandMode": "prompt"}
    rows = [
        claude_row("user", "m", None, "caveat", isMeta=True),
        claude_row("user", "c", "m", "<command-name>/model</command-name>"),
        claude_row("user", "u", "c", [{"type": "image", "source": {"data": "AAAA"}}]),
        {"type": "attachment", "uuid": "q", "parentUuid": "u", "attachment": queued},
        claude_row("user", "n", "q", "task ended", origin={"kind": "task-notification"}),
        claude_reply("e", "n", "m1", "API Error", isApiErrorMessage=True, error="rate_limit"),
    ]
    entries = entries_of(tmp_path, rows)
    assert told(entries)[:5] == [
        "user: [caveat]",
        "user: [<command-name>/model</command-name>]",
        "user: [image]",
        "user: also this",
        "user: [task ended]",
    ]
    assert entries[-1].error == "rate_limit"


def test_inline_sidechains_are_no_branch(tmp_path):
    rows = [
        *OPENING,
        claude_row("user", "s", None, "task", isSidechain=True),
        claude_reply("t", "s", "m2", "report", isSidechain=True),
    ]
    assert told(entries_of(tmp_path, rows)) == ["user: ask", "assistant: answer", "user: [task]", "assistant: report"]


def test_sub_agents_are_linked_to_their_calls(tmp_path):
    launched = claude_result("r", "a", "call1", "started", toolUseResult={"agentId": "one"})
    write(tmp_path / f"{SESSION}.jsonl", [*OPENING, launched])
    folder = tmp_path / SESSION / "subagents"
    for agent in ("one", "two"):
        write(folder / f"agent-{agent}.jsonl", [claude_row("user", "u", None, agent, isSidechain=True, agentId=agent)])
    write(folder / "agent-two.meta.json", [{"toolUseId": "call2", "parentAgentId": "one"}])
    one, two = (read(tmp_path, f"{SESSION}:{agent}")[0] for agent in ("one", "two"))
    assert (one.title, one.parent_native_id, one.parent_call_id) == ("one", SESSION, "call1")
    assert (two.parent_native_id, two.parent_call_id) == (f"{SESSION}:one", "call2")


def test_copied_replies_keep_their_text_and_lose_their_usage(tmp_path):
    own = [claude_row("user", "v", "a", "more", 60), claude_reply("b", "v", "m2", "new", output=9, second=61)]
    for copied in (
        [{"type": "queue-operation", "timestamp": at(60), "sessionId": SESSION}, *OPENING],
        [row | {"forkedFrom": {"sessionId": CHILD}} for row in OPENING],
        [row | {"sessionId": CHILD} for row in OPENING],
    ):
        entries = entries_of(tmp_path, copied + own)
        assert (len(entries), output_tokens(entries)) == (4, 9)


def _two_turns(second_hangs_on="a2"):
    return [
        claude_row("user", "u1", None, "one"),
        claude_reply("a1", "u1", "m1", claude_call("c"), second=1),
        claude_result("r1", "a1", "c", "out", 2),
        claude_reply("a2", "r1", "m2", "done", second=3),
        claude_row("user", "u2", second_hangs_on, "two", 5),
        claude_reply("a3", "u2", "m3", "again", second=6),
    ]


def _told(tmp_path, rows):
    return told(read(write(tmp_path / f"{SESSION}.jsonl", rows))[1])


_TWO_TURNS = [
    *("user: one", "assistant: shell(c)", "tool: shell(c) = out", "assistant: done"),
    *("user: two", "assistant: again"),
]


def test_rows_in_any_order_are_one_live_conversation(tmp_path):
    rows, chance = _two_turns(), random.Random(0)
    for number in range(40):
        assert _told(tmp_path / str(number), chance.sample(rows, len(rows))) == _TWO_TURNS


def test_a_prompt_that_hangs_on_late_progress_abandons_nothing_and_a_rewind_still_does(tmp_path):
    def progress(row_id, parent):
        return {"type": "progress", "uuid": row_id, "parentUuid": parent, "sessionId": SESSION}

    for position in (4, 5):
        rows = _two_turns("p")
        rows.insert(position, progress("p", "a1"))
        assert _told(tmp_path / str(position), rows) == _TWO_TURNS
    rewound = [*_two_turns(), progress("p", "a2"), claude_row("user", "u3", "p", "three", 9)]
    assert _told(tmp_path, rewound)[3:] == ["assistant: done", "-user: two", "-assistant: again", "user: three"]
