import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.model.entries import ReasoningPart, TextPart, ToolCallPart, Usage
from coatcheck.wire.normalize import read_reply, read_request
from tests.support.dialects import DIALECTS, Call, Reply, Result

CALLS = [Call("bash", {"command": 'echo "登录"'}, "c1"), Call("read", {}, "c2")]
REPLY = Reply("Let me look.", CALLS)
PARTS = [TextPart("Let me look."), *(ToolCallPart(call.id, call.name, "pending", call.arguments) for call in CALLS)]

each_dialect = pytest.mark.parametrize("dialect", DIALECTS, ids=repr)


def api(dialect):
    return dialect.name.replace("google-login", "gemini")


@each_dialect
def test_a_request(dialect):
    entries = read_request(api(dialect), dialect.request(["hi", REPLY, Result(CALLS[0], "out")]))
    assert [entry.role for entry in entries] == ["system", "user", "assistant", "tool"]
    assert [entry.parts for entry in entries[:3]] == [[TextPart("Be brief.")], [TextPart("hi")], PARTS]
    assert [(part.id, part.status, part.result) for part in entries[3].parts] == [("c1", "completed", "out")]


@each_dialect
@pytest.mark.parametrize("size", [None, 1, 5, 1000])
def test_a_reply_reads_the_same_whole_and_in_pieces(dialect, size):
    events = dialect.events(REPLY, size) if size else [dialect.whole(REPLY)]
    untouched = copy.deepcopy(events)
    reply = read_reply(api(dialect), events)
    assert (reply.parts, reply.model, reply.usage, reply.error) == (PARTS, "m", Usage(20, 5), "")
    assert events == untouched
    assert reply.finished or not size


@each_dialect
def test_a_cut_stream_keeps_its_text_and_an_error_is_read(dialect):
    events = dialect.events(Reply("abcdefghijklmnop"), 1)[:8]
    reply = read_reply(api(dialect), [*events, {"type": "error", "error": {"message": "Overloaded"}}])
    assert reply.parts[0].text.startswith("abcd")
    assert (reply.finished, reply.error) == (False, "Overloaded")


@pytest.mark.parametrize(
    ("name", "events", "usage"),
    [
        (
            "anthropic",
            [
                {
                    "message": {
                        "usage": {"input_tokens": 1, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 2}
                    }
                },
                {"index": 0, "content_block": {"type": "thinking", "thinking": ""}},
                {"index": 0, "delta": {"thinking": "Hmm."}},
                {"index": 0, "delta": {"signature": "c2ln"}},
                {"index": 1, "content_block": {"type": "redacted_thinking", "data": "c2ln"}},
                {"usage": {"output_tokens": 5, "input_tokens": None}},
            ],
            Usage(10, 5, 7, 2),
        ),
        (
            "chat",
            [
                *({"choices": [{"delta": {"reasoning_content": piece}}]} for piece in ("Hm", "m.")),
                {"choices": [{"index": 1, "delta": {"content": "another choice"}}]},
                {"usage": {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 7}}},
            ],
            Usage(10, 5, 7),
        ),
        (
            "responses",
            [
                {"type": "response.output_item.done", "item": {"type": "reasoning", "summary": [{"text": "Hmm."}]}},
                {"response": {"output": [], "usage": {"input_tokens": 10, "output_tokens": 5}}},
            ],
            Usage(10, 5),
        ),
        (
            "gemini",
            [
                [
                    {
                        "candidates": [
                            {"content": {"parts": [{"text": "Hmm.", "thought": True, "thoughtSignature": "x"}]}}
                        ]
                    },
                    {"usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 3}},
                ]
            ],
            Usage(10, 5),
        ),
    ],
)
def test_reasoning_loses_its_signature_and_tokens_are_counted_alike(name, events, usage):
    reply = read_reply(name, events)
    assert (reply.parts, reply.usage) == ([ReasoningPart("Hmm.")], usage)


def test_calls_that_share_an_index_are_told_apart_by_their_ids():
    pieces = [{"index": 0, "id": key, "function": {"name": "f", "arguments": "{"}} for key in "ab"]
    reply = read_reply("chat", [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces])
    assert [(part.id, part.arguments) for part in reply.parts] == [("a", "{"), ("b", "{")]


def test_a_tool_that_the_provider_runs_is_complete():
    call = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"type": "text", "text": "found"}]}
    assert read_reply("anthropic", [{"content": [call, found]}]).parts == [
        ToolCallPart("s", "web_search", "completed", {}, "found")
    ]
    assert (
        read_reply("responses", [{"output": [{"type": "web_search_call", "id": "w"}]}]).parts[0].status == "completed"
    )


def test_media_is_named_and_a_failed_tool_has_an_error():
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    failed = {
        "type": "tool_result",
        "tool_use_id": "c",
        "is_error": True,
        "content": [{"type": "text", "text": "no"}, image],
    }
    tool, user = read_request("anthropic", {"messages": [{"role": "user", "content": [failed, image]}]})
    assert (tool.parts, user.parts) == ([ToolCallPart("c", "", "failed", error="no\n[image]")], [TextPart("[image]")])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<session_context>\nx\n</session_context>", [True]),
        ("# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nx\n</INSTRUCTIONS>", [True]),
        ("<system-reminder>x</system-reminder>\nfix it\n<system-reminder>y</system-reminder>", [True, False, True]),
        ("keep the <style> block, and <system-reminder>x</system-reminder>", [False]),
        ("[Request interrupted by user]", [True]),
        ("<config>\nx\n</config>", [False]),
        ("<system-reminder> is never closed", [False]),
    ],
)
def test_what_the_agent_added_is_told_from_what_was_typed(text, expected):
    [entry] = read_request("responses", {"input": text})
    assert [part.injected for part in entry.parts] == expected


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@each_dialect
@settings(max_examples=60)
@given(st.data())
def test_a_value_of_the_wrong_type_anywhere_is_survived(dialect, data):
    both = copy.deepcopy([dialect.request(["hi", REPLY, Result(CALLS[0], "out")]), dialect.events(REPLY, 100)])
    for _ in range(4):
        holder, key = data.draw(st.sampled_from([*places(both[0]), *places(both[1])]))
        holder[key] = copy.deepcopy(data.draw(st.sampled_from([None, 7, -1, True, "x", [], [[1]], {}, {"type": {}}])))
    parts = [part for entry in read_request(api(dialect), both[0]) for part in entry.parts]
    for part in parts + read_reply(api(dialect), both[1]).parts:
        assert isinstance(part.id + part.name if isinstance(part, ToolCallPart) else part.text, str)
