import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.agents.registry import AGENT_NAMES, identify
from coatcheck.model.sessions import Caller, Purpose

CLAUDE = {"x-claude-code-session-id": "s"}
CODEX = {"originator": "codex_exec", "session-id": "s", "thread-id": "s"}
OPENCODE = {"x-opencode-session-id": "s"}
PI = {"x-coatcheck-pi-session": "s"}
GEMINI = {"user-agent": "GeminiCLI/0.72.0/m (linux; x64)"}
STREAM = "/v1beta/models/m:streamGenerateContent"


def says(text, role="user"):
    return {"messages": [{"role": role, "content": [{"type": "text", "text": text}]}]}


def metadata(**fields):
    return {"x-codex-turn-metadata": json.dumps(fields)}


@pytest.mark.parametrize(
    ("headers", "body", "caller"),
    [
        (CLAUDE, {}, Caller("claude", "s")),
        (CLAUDE | {"x-claude-code-agent-id": "a"}, {}, Caller("claude", "s:a", "s")),
        (
            CLAUDE | {"x-claude-code-agent-id": "b", "x-claude-code-parent-agent-id": "a"},
            {},
            Caller("claude", "s:b", "s:a"),
        ),
        (CODEX | metadata(turn_id="t", request_kind="turn"), {}, Caller("codex", "s", None, "t")),
        (CODEX | {"thread-id": "b", "x-codex-parent-thread-id": "a"}, {}, Caller("codex", "b", "a")),
        (OPENCODE | {"x-parent-session-id": "p"}, {}, Caller("opencode", "s", "p")),
        (PI | {"user-agent": "claude-cli/2.1"}, {}, Caller("pi", "s")),
        ({"originator": "pi", "session-id": "s"}, {}, Caller("pi", "s")),
        ({"user-agent": "Anthropic/Python 1.0"}, {}, None),
    ],
)
def test_headers_tell_the_agent_and_its_session(headers, body, caller):
    assert identify(headers, body, "/v1/messages", None) == caller


def test_a_body_can_name_the_session():
    claude = {"metadata": {"user_id": json.dumps({"session_id": "s"})}}

    assert identify({}, claude, "/v1/messages", "claude").native_id == "s"
    assert identify(GEMINI, {"request": {"session_id": "s"}}, "/v1internal:generateContent", None).native_id == "s"


def test_the_launch_beats_borrowed_headers():
    assert identify(CLAUDE, {}, "/v1/messages", "pi") == Caller("pi")


@pytest.mark.parametrize(
    ("headers", "body", "path", "purpose"),
    [
        (CLAUDE, says("Your task is to create a detailed summary of the"), "/v1/messages", Purpose.COMPACTION),
        (CLAUDE, says("Explain: Your task is to create a detailed summary of"), "/v1/messages", Purpose.TURN),
        (CLAUDE, says("hello"), "/v1/messages/count_tokens?beta=true", Purpose.COUNT),
        (CLAUDE, None, "/api/hello", Purpose.OTHER),
        (CODEX | metadata(request_kind="compaction"), {}, "/v1/responses", Purpose.COMPACTION),
        (CODEX | metadata(request_kind="turn", thread_source="thread_title"), {}, "/v1/responses", Purpose.TITLE),
        (CODEX, {"input": [{"type": "compaction_trigger"}]}, "/v1/responses", Purpose.COMPACTION),
        (OPENCODE, says("You are a title generator. You", "system"), "/v1/chat/completions", Purpose.TITLE),
        (OPENCODE, says("You are a title generator. You"), "/v1/chat/completions", Purpose.TURN),
        (OPENCODE, {"instructions": "You are a context summarization agent."}, "/responses", Purpose.COMPACTION),
        (PI, {"system": [{"text": "You are a context summarization assistant."}]}, "/v1/messages", Purpose.COMPACTION),
        (GEMINI, {"systemInstruction": {"parts": [{"text": "\nYou are a Task Routing AI."}]}}, STREAM, Purpose.ROUTING),
        (GEMINI, {}, STREAM, Purpose.TURN),
        (GEMINI, {}, "/v1beta/models/m:generateContent", Purpose.OTHER),
    ],
)
def test_an_agents_own_calls_are_no_turns(headers, body, path, purpose):
    assert identify(headers, body, path, None).purpose == purpose


KEYS = st.sampled_from(
    [
        "messages",
        "input",
        "contents",
        "role",
        "content",
        "parts",
        "text",
        "system",
        "systemInstruction",
        "request",
        "metadata",
        "user_id",
        "session_id",
        "type",
        "tools",
    ]
)
ODD_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "system", "", "[" * 5000, '{"request_kind": []}', "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.sampled_from(AGENT_NAMES), ODD_JSON, st.sampled_from(["", "{", "[]", '{"turn_id": 1}', "x" * 9000]))
def test_odd_requests_give_no_odd_ids(agent, body, header):
    caller = identify({"x-codex-turn-metadata": header, "session-id": header}, body, "/v1/messages", agent)

    assert caller.adapter == agent
    assert all(each is None or 0 < len(each) <= 200 for each in (caller.native_id, caller.native_turn_id))
