"""However an agent sends its conversation again, each message is stored once."""

import json
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.masking.note import note
from coatcheck.model.exchange import CallOutcome, ToolCall
from coatcheck.model.sessions import Purpose
from tests.history.recorded import OK
from tests.support.dialects import ANTHROPIC, DIALECTS, GEMINI, RESPONSES, Call, Reply, Result
from tests.support.secrets import PLAIN

OVERLOADED = {"reply": [{"type": "error", "error": {"message": "Overloaded"}}], "http_status": 529, "streamed": False}


def body(*messages, system="Be brief."):
    """Anthropic messages, as (role, block, ...); a string is a text block."""
    return {
        "model": "m",
        "system": system,
        "messages": [
            {"role": role, "content": [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]}
            for role, *blocks in messages
        ],
    }


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_a_tool_loop_and_a_second_turn(recorded, dialect, restarts):
    first, second = Call("ls", {"path": "."}), Call("cat", {"path": "a"})
    steps = [
        (["list"], Reply("Looking.", [first, second])),
        ([Result(first, "a"), Result(second, "b")], Reply("Two files.")),
        (["thanks"], OK),
    ]
    conversation = []
    for added, reply in steps:
        conversation += added
        recorded.send(conversation, reply, dialect=dialect)
        conversation.append(reply)
        if restarts:
            recorded.restart()
    assert recorded.said() == ["list", "Looking.", "→ls", "→cat", "←a", "←b", "Two files.", "thanks", "ok"]
    assert recorded.turns() == ["completed", "completed"]
    assert recorded.events() == [
        *("turn.accepted", "tool.called", "tool.called", "usage", "tool.finished", "tool.finished", "usage"),
        *("turn.completed", "turn.accepted", "usage", "turn.completed"),
    ]
    calls = [(p.id, p.name, p.status) for entry in recorded.entries() for p in entry.parts if hasattr(p, "status")]
    assert calls == [(first.id, "ls", "completed"), (second.id, "cat", "completed")] * 2
    assert recorded.problems() == []


@pytest.mark.slow
def test_any_run_of_repeats_retries_and_restarts(recorded):
    @settings(max_examples=25)
    @given(
        st.lists(
            st.tuples(st.sampled_from(["yes", "go"]), st.sampled_from(["plain", "tool", "retry", "fail"])),
            min_size=1,
            max_size=6,
        )
    )
    def check(turns):
        session, conversation, expected = uuid.uuid4().hex, [], []
        for prompt, way in turns:
            conversation.append(prompt)
            expected.append(prompt)
            if way == "tool":
                reply = Reply(calls=[Call("ls", {}, "call_1")])
                recorded.send(conversation, reply, session=session)
                conversation += [reply, Result(reply.calls[0], "same")]
                expected += ["→ls", "←same"]
            elif way != "plain":
                recorded.send(conversation, session=session, **OVERLOADED if way == "fail" else {})
                recorded.recorder._journal.forget()
            recorded.send(conversation, session=session)
            conversation.append(OK)
            expected.append("ok")
        assert recorded.said(session) == expected
        assert recorded.turns(session) == ["completed"] * len(turns)
        assert recorded.problems(session) == []

    check()


def test_reminders_and_cache_markers_move(recorded):
    reminder = "<system-reminder>\nMind the tests.\n</system-reminder>"
    marked = {"type": "text", "text": "one", "cache_control": {"type": "ephemeral"}}
    recorded.send(body(("user", reminder, marked)))
    recorded.send(body(("user", "one"), ("assistant", "ok"), ("user", f"two\n\n{reminder}")))
    recorded.send(
        body(("user", "one", reminder), ("assistant", "ok"), ("user", "two"), ("assistant", "ok"), ("user", "3"))
    )
    assert recorded.said() == ["one", "ok", "two", "ok", "3", "ok"]
    assert sum(part.injected for entry in recorded.entries() for part in entry.parts) == 1
    assert recorded.history.find("s1").session.title == "one"


@pytest.mark.parametrize(
    ("sent", "sent_back"),
    [
        (["a b", "c d"], ["a b\nc d"]),
        (["a b\nc d"], ["a b", "c d"]),
        (["a b", "c d"], ["c d", "a b"]),
        (["a b\n"], ["a b"]),
    ],
)
def test_a_prompts_blocks_are_merged_split_or_reordered(recorded, sent, sent_back):
    recorded.send(body(("user", *sent)))
    recorded.send(body(("user", *sent_back), ("assistant", "ok"), ("user", "next")))
    assert recorded.said() == [*sent, "ok", "next", "ok"]


@pytest.mark.parametrize("merged", [["first\nsecond"], ["first", "second"]])
def test_a_prompt_that_failed_is_merged_with_the_next(recorded, merged):
    recorded.send(["first"], **OVERLOADED)
    recorded.send(body(("user", *merged)))
    recorded.send(body(("user", *merged), ("assistant", "ok"), ("user", "third")))
    assert recorded.said() == ["first", "second", "ok", "third", "ok"]
    assert recorded.turns() == ["failed", "completed", "completed"]


@pytest.mark.parametrize(
    "sent_back",
    [["One. Two."], ["One.", "Two."], ["Hmm.\nOne.Two."], [{"type": "thinking", "thinking": "Hmm."}, " One.\nTwo. "]],
)
def test_a_reply_comes_back_in_another_shape(recorded, sent_back):
    blocks = [{"type": "thinking", "thinking": "Hmm."}, *({"type": "text", "text": text} for text in ("One.", "Two."))]
    recorded.send(["hi"], [{"content": blocks}], streamed=False)
    recorded.send(body(("user", "hi"), ("assistant", *sent_back), ("user", "more")))
    assert recorded.said() == ["hi", "One.", "Two.", "more", "ok"]


def test_a_call_comes_back_with_a_made_up_id_and_filled_in_arguments(recorded):
    recorded.send(["go"], Reply(calls=[Call("edit", {"a": 1}, None), Call("edit", {"a": 2}, None)]), dialect=GEMINI)
    calls = [Call("edit", {"a": n, "all": False}, f"made-up-{n}") for n in (1, 2)]
    conversation = ["go", Reply(calls=calls), Result(calls[0], "one"), Result(calls[1], "two")]
    recorded.send(conversation, dialect=GEMINI)
    recorded.send([*conversation, OK, "more"], dialect=GEMINI)
    assert recorded.said() == ["go", "→edit", "→edit", "←one", "←two", "ok", "more", "ok"]
    assert recorded.problems() == []


def test_old_results_are_reordered_and_emptied(recorded):
    reply = Reply(calls=[Call("a", {}), Call("b", {})])
    a, b = reply.calls
    recorded.send(["go"], reply)
    recorded.send(["go", reply, Result(a, "A"), Result(b, "B")])
    recorded.send(["go", reply, Result(b, "[cleared]"), Result(a, "[cleared]"), OK, "more"])
    assert recorded.said() == ["go", "→a", "→b", "←A", "←B", "ok", "more", "ok"]


@pytest.mark.parametrize("padding", ["", "word " * 8000])
def test_an_old_message_is_masked_once_its_secret_is_learned(recorded, padding):
    prompt, reply = f"{padding}try {PLAIN}", Reply(f"{padding}Tried {PLAIN}.")
    recorded.send([prompt], reply)
    (recorded.folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    recorded.restart()
    recorded.send([prompt, reply, "more"])
    assert [entry.role for entry in recorded.entries()] == ["system", "user", "assistant", "user", "assistant"]


def test_a_rewind_abandons_a_branch_and_a_return_takes_it_up(recorded):
    recorded.send(["a"], Reply("A"))
    recorded.send(["a", Reply("A"), "fix it"], Reply("B"))
    recorded.send(["a", Reply("A"), "fix it now"], Reply("C"))
    assert recorded.said() == ["a", "A", "(fix it)", "(B)", "fix it now", "C"]
    recorded.send(["a", Reply("A"), "fix it", Reply("B"), "d"])
    assert recorded.said() == ["a", "A", "fix it", "B", "(fix it now)", "(C)", "d", "ok"]
    assert recorded.problems() == []


def test_unrelated_requests_in_one_session_are_all_kept(recorded):
    for question in ("one", "two"):
        recorded.send(body(("user", question, "Answer in French.")))
    assert recorded.said() == ["one", "Answer in French.", "ok", "two", "Answer in French.", "ok"]


def test_a_sliding_window(recorded):
    conversation = []
    for prompt in ("a", "yes", "b", "c", "yes", "d"):
        conversation += [prompt]
        recorded.send(conversation[-3:])
        conversation += [OK]
    assert recorded.said() == [word for prompt in conversation[::2] for word in (prompt, "ok")]


@pytest.mark.parametrize("kept_before, kept_after", [([], []), (["a", "yes"], []), ([], ["yes", Reply("B")])])
def test_compaction(recorded, kept_before, kept_after):
    conversation = ["a", Reply("A"), "yes", Reply("B")]
    recorded.send(conversation[:1], conversation[1])
    recorded.send(conversation[:3], conversation[3])
    recorded.send([*conversation, "Sum up."], Reply("We did a and b."), purpose=Purpose.COMPACTION)
    after = [*kept_before, "Earlier: We did a and b.", *kept_after, "yes"]
    recorded.send(after, Reply("C"))
    recorded.restart()
    recorded.send([*after, Reply("C"), "end"])
    summaries = ["We did a and b.", "Earlier: We did a and b."]
    assert recorded.said() == ["a", "A", "yes", "B", *summaries, "yes", "C", "end", "ok"]
    assert recorded.turns() == ["completed"] * 4
    assert recorded.events().count("compaction") == 1


def test_a_summary_that_is_asked_for_twice_and_sent_back_with_the_next_prompt(recorded):
    recorded.send(["a"])
    for _ in range(2):
        recorded.send(["a", OK, "Sum up."], Reply("We did a."), purpose=Purpose.COMPACTION)
    recorded.send(body(("user", "Earlier: We did a.", "next"), system="Be briefer."))
    assert recorded.said() == ["a", "ok", "We did a.", "Earlier: We did a.", "next", "ok"]
    assert (recorded.turns(), recorded.events().count("compaction")) == (["completed"] * 2, 1)


def test_an_unmarked_sub_agent_is_known_by_the_call_that_started_it(recorded):
    outer, inner = Call("delegate", {"task": "Look around"}), Call("ls", {})
    for _ in range(2):
        recorded.send(["Look around now"], Reply(calls=[outer]))
    recorded.send(["Look around"], Reply(calls=[inner]))
    recorded.send(["Look around", Reply(calls=[inner]), Result(inner, "a")], Reply("Seen."))
    recorded.send(["Look around now", Reply(calls=[outer]), Result(outer, "Seen.")])
    [child] = recorded.history.children("s1")
    assert recorded.said() == ["Look around now", "→delegate", "←Seen.", "ok"]
    assert recorded.said(child.id) == ["Look around", "→ls", "←a", "Seen."]
    assert (recorded.turns(), recorded.problems()) == (["completed"], [])


def test_a_conversation_that_the_provider_keeps(recorded):
    call, previous = Call("ls", {}), {}
    for added, reply in ((["yes"], OK), (["yes"], Reply(calls=[call])), ([Result(call, "a")], OK)):
        exchange = recorded.send(RESPONSES.request(added) | previous, reply, dialect=RESPONSES)
        previous = {"previous_response_id": exchange.reply[-1]["response"]["id"]}
    assert recorded.said() == ["yes", "ok", "yes", "→ls", "←a", "ok"]
    assert recorded.problems() == []


def test_a_cut_stream_fails_the_turn_until_a_retry_succeeds(recorded):
    recorded.send(["hi"], ANTHROPIC.events(Reply("Hello there, you."), 7)[:3])
    assert (recorded.said(), recorded.turns()) == (["hi", "Hello t"], ["failed"])
    recorded.send(["hi"], Reply("Hello there, you."))
    assert (recorded.said(), recorded.turns()) == (["hi", "(Hello t)", "Hello there, you."], ["completed"])


@pytest.mark.parametrize("reply", [[], [{}], [{"unexpected": True}], [7]])
def test_a_whole_reply_without_a_message_fails_the_turn(recorded, reply):
    recorded.send(["hi"], reply, streamed=False)
    assert recorded.turns() == ["failed"]


def test_side_calls_are_no_turns_but_give_the_title_and_count_their_tokens(recorded):
    recorded.send(["Name this"], Reply(json.dumps({"title": "A greeting"})), purpose=Purpose.TITLE)
    recorded.send(["hi"])
    recorded.send(["Which model?"], purpose=Purpose.ROUTING)
    recorded.send(["hi"], [{"input_tokens": 9}], purpose=Purpose.COUNT, streamed=False)
    session = recorded.history.find("s1").session
    assert (recorded.said(), session.title, session.counts.turns) == (["hi", "ok"], "A greeting", 1)
    assert (session.usage.input_tokens, session.usage.output_tokens) == (60, 15)


def test_the_gateways_note_is_left_out(recorded):
    recorded.send(body(("user", "hi"), system="Be brief.\n\n" + note("MASKED", False)))
    assert [part.text for part in recorded.entries()[0].parts] == ["Be brief."]


def test_a_blocked_call(recorded):
    call = Call("fetch", {"url": "x"})
    outcome = CallOutcome(ToolCall(call.id, call.name, call.arguments), "blocked", reason="not allowed")
    recorded.send(["go"], Reply(calls=[call]), calls=[outcome])
    recorded.send(["go", Reply(calls=[call]), Result(call, "not allowed")])
    assert [p.status for entry in recorded.entries() for p in entry.parts if hasattr(p, "status")] == ["blocked"] * 2
    assert (recorded.events().count("tool.blocked"), recorded.turns(), recorded.problems()) == (1, ["completed"], [])


def test_a_second_prompt_within_the_agents_own_turn_is_input(recorded):
    reply = Reply(calls=[Call("ls", {})])
    recorded.send(["go"], reply, native_turn_id="t1")
    recorded.send(["go", reply, Result(reply.calls[0], "a"), "faster"], native_turn_id="t1")
    assert (recorded.turns(), recorded.events().count("input")) == (["completed"], 1)
    assert {entry.native_turn_id for entry in recorded.entries()} == {"t1"}


def test_a_sub_agent_may_come_before_its_parent_and_is_deleted_with_it(recorded):
    recorded.send(["look"], session="child", parent="top")
    assert recorded.problems("child") == []
    recorded.send(["hi"], session="top")
    assert [child.id for child in recorded.history.children("top")] == ["child"]
    assert recorded.archive.delete_sessions(["top"]) == ["top", "child"]


def test_a_retry_does_not_double_a_call_that_has_no_id(recorded):
    reply = Reply("Looking.", [Call("ls", {}, "")])
    for _ in range(2):
        recorded.send(["list"], reply, dialect=GEMINI)
    recorded.send(["list", reply, Result(reply.calls[0], "a")], dialect=GEMINI)
    assert recorded.said() == ["list", "Looking.", "→ls", "←a", "ok"]
