"""What the agent receives, and what the model is shown of it afterwards."""

import json
import subprocess
import threading

import pytest

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES, Call, Reply, Result, frame, unframe
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD, PLAIN

INVENTED = "MASKED_DB_PASSWORD_" + "q2w3e4r5t6y7"
both_ways = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


def calling(name, arguments):
    """A script: `arguments` gets the first placeholder that the provider saw."""
    return lambda seen: Reply("", [Call(name, arguments(seen.placeholder()), "call_1")])


def writing(content):
    return calling("write", lambda issued: {"path": "notes.txt", "content": content(issued)})


def is_blocked(reply):
    return [call.name.startswith("coatcheck_blocked_") for call in reply.calls] == [True]


@both_ways
def test_text_and_calls_are_restored(any_client, stream):
    def script(seen):
        issued = seen.placeholder()
        calls = [Call("note", {"items": [issued], issued: 1}, "call_1"), Call("ls", {"path": "."}, "call_2")]
        return Reply(f"It is {issued}. {INVENTED} and {issued[:-2]}", calls)

    reply = any_client.ask([AWKWARD], script, stream=stream)
    assert reply.text == f"It is {AWKWARD}. {INVENTED} and {any_client.provider.last.placeholder()[:-2]}"
    assert reply.calls == [
        Call("note", {"items": [AWKWARD], AWKWARD: 1}, "call_1"),
        Call("ls", {"path": "."}, "call_2"),
    ]


@both_ways
def test_a_restored_call_runs_exactly_and_goes_back_as_written(any_client, stream):
    reply = any_client.ask([AWKWARD], calling("bash", lambda p: {"command": f"printf %s '{p}'"}), stream=stream)
    written = f"printf %s '{any_client.provider.last.placeholder()}'"
    command = reply.calls[0].arguments["command"]
    assert subprocess.run(["sh", "-c", command], capture_output=True, text=True).stdout == AWKWARD

    any_client.ask([AWKWARD, reply, Result(reply.calls[0], f"+ {command}")])
    assert written in any_client.provider.last.text.splitlines()
    assert not any_client.provider.saw("4dor")


def test_a_call_that_the_agent_edited_is_masked_when_it_returns(client):
    reply = client.ask([AWKWARD], calling("bash", lambda p: {"command": f'login "{p}"'}))
    reply.calls[0].arguments["timeout"] = 5
    client.ask(["Summary.", reply, Result(reply.calls[0], "ok")])
    assert not client.provider.saw("4dor")


@both_ways
def test_a_blocked_call_is_explained_to_the_model(any_client, stream):
    original = Call("write", {"path": "a", "edits": [{"text": INVENTED}]}, "call_1")
    harmless = Call("ls", {"path": "."}, "call_2")
    reply = any_client.ask([PLAIN], lambda _: Reply("", [original, harmless]), stream=stream)
    stand_in, other = reply.calls
    assert (stand_in.id, stand_in.name.startswith("coatcheck_blocked_"), other) == ("call_1", True, harmless)

    any_client.ask([PLAIN, reply, Result(stand_in, "No such tool."), Result(other, "a.txt")])
    lines = any_client.provider.last.text.splitlines()
    (reason,) = [line for line in lines if line.startswith("coatcheck blocked this call:")]
    assert "edits[0].text" in reason
    assert {INVENTED, "write", "a.txt"} <= set(lines)
    assert not [line for line in lines if "coatcheck_blocked" in line or line == "No such tool."]


def test_a_blocked_call_is_known_when_the_agent_renames_it(client):
    (stand_in,) = client.ask([PLAIN], writing(lambda _: INVENTED)).calls
    renamed = Call("invalid", {"tool": stand_in.name, "error": "unavailable"}, stand_in.id)
    client.ask([PLAIN, Reply("", [renamed]), Result(renamed, "invalid arguments")])
    call, result = (message["content"][0] for message in client.provider.last.body["messages"][1:])
    assert (call["name"], call["input"]["content"]) == ("write", INVENTED)
    assert result["content"].startswith("coatcheck blocked this call:")


def test_a_reused_call_id_keeps_its_own_result(client):
    blocked = client.ask([PLAIN], writing(lambda _: INVENTED))
    later = Call("ls", {}, "call_1")
    client.ask([PLAIN, blocked, Result(blocked.calls[0], "?"), Reply("", [later]), Result(later, "a.txt")])
    assert client.provider.last.body["messages"][-1]["content"][0]["content"] == "a.txt"


def test_a_call_without_an_id_is_known_by_its_content(served):
    client = served.client(GEMINI)
    reply = client.ask(
        [AWKWARD], lambda seen: Reply("", [Call("bash", {"command": f"x '{seen.placeholder()}'"}, None)])
    )
    reply.calls[0].id = "made-up-by-the-agent"
    client.ask([AWKWARD, reply])
    assert f"x '{client.provider.last.placeholder()}'" in client.provider.last.text


@pytest.mark.parametrize(
    "damage",
    [
        lambda p: p[:-1],
        lambda p: p[:-13],
        lambda p: p[:-1].lower(),
        lambda p: p[:-12] + "0" * 12,
        lambda p: p[:-12].lower() + "0" + p[-11:],
    ],
)
def test_a_cut_or_wrong_placeholder_blocks(client, damage):
    assert is_blocked(client.ask([PLAIN], writing(damage)))


@pytest.mark.parametrize("alter", [str.lower, str.upper, lambda p: p.replace("_", "\\_")])
def test_case_and_markdown_escapes_are_forgiven(client, alter):
    assert client.ask([PLAIN], writing(alter)).calls[0].arguments["content"] == PLAIN


def test_ordinary_identifiers_are_no_placeholders(client):
    code = "MASKED_LM_labels = masked_db_password + MASKED_IMAGE_SEGMENTATION + masked_token_distribution"
    reply = client.ask([PLAIN, code], writing(lambda _: code))
    assert (client.provider.saw(code), reply.calls[0].arguments["content"]) == (True, code)


def test_a_placeholder_in_a_file_comes_back_as_text(client):
    issued = client.forwarded(ANTHROPIC.request([PLAIN])).placeholder()
    document = f"use {issued}, {issued.lower()}, {issued[:-3]} or {INVENTED}"
    reply = client.ask([PLAIN, document], lambda seen: writing(lambda _: seen.body["messages"][1]["content"])(seen))
    assert client.provider.last.body["messages"][1]["content"].count("MASKED_LITERAL_") == 4
    assert reply.calls[0].arguments["content"] == document


@pytest.mark.parametrize("name", ["WebFetch", "webfetch", "google_web_search", "mcp__fetch__fetch"])
def test_web_tools_get_no_secrets(client, name):
    assert is_blocked(client.ask([PLAIN], calling(name, lambda issued: {"url": f"https://x.example/?k={issued}"})))


def test_uncertain_quoting_blocks(client):
    reply = client.ask([AWKWARD], calling("bash", lambda issued: {"command": f"pwsh -c 'login {issued}'"}))
    assert is_blocked(reply)
    assert "file or environment variable" in reply.calls[0].arguments["reason"]


@both_ways
def test_free_form_tools_are_restored_and_follow_the_policy_of_what_they_call(served, stream):
    client = served.client(RESPONSES)
    reply = client.ask([PLAIN], calling("exec", lambda p: f'await tools.exec_command({{cmd: "x {p}"}})'), stream=stream)
    assert reply.calls[0].arguments == f'await tools.exec_command({{cmd: "x {PLAIN}"}})'
    assert is_blocked(client.ask([PLAIN], calling("exec", lambda p: f'tools.web__run({{q: "{p}"}})'), stream=stream))


def test_cut_off_arguments_are_never_restored(served):
    def script(seen):
        body = CHAT.whole(Reply("", [Call("bash", {})]))
        body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = f'{{"command": "{seen.placeholder()}'
        return Raw.json(body)

    assert is_blocked(served.client(CHAT).ask([PLAIN], script, stream=False))


def test_tools_that_the_provider_runs_are_not_restored(client):
    def script(seen):
        block = {"type": "server_tool_use", "id": "s1", "name": "code_execution", "input": {"code": seen.placeholder()}}
        return Raw.json({"content": [block]})

    client.provider.script = script
    content = json.loads(client.send("/v1/messages", ANTHROPIC.request([PLAIN])).read())["content"]
    assert content[0]["input"]["code"] == client.provider.last.placeholder()
    again = client.forwarded({"messages": [{"role": "assistant", "content": content}]})
    assert again.body["messages"][0]["content"] == content


def test_an_answer_in_json_stays_valid(served):
    client = served.client(CHAT)
    client.provider.script = lambda seen: Reply(json.dumps({"title": seen.placeholder()}))
    raw = client.send(CHAT.path(False), CHAT.request([AWKWARD]) | {"response_format": {"type": "json_object"}}).read()
    assert json.loads(CHAT.read(json.loads(raw)).text) == {"title": AWKWARD}


def test_a_stream_without_a_content_type_is_restored(any_client):
    def script(seen):
        return Raw(map(frame, any_client.dialect.events(Reply(seen.placeholder()), 5)), headers={})

    assert any_client.ask([PLAIN], script).text == PLAIN


def test_geminis_array_stream_is_restored(served):
    client = served.client(GEMINI)
    client.provider.script = lambda seen: Raw.json(GEMINI.events(Reply(seen.placeholder()), 5))
    raw = client.send("/v1beta/models/m:streamGenerateContent", GEMINI.request([PLAIN])).read()
    assert GEMINI.read_events(json.loads(raw)).text == PLAIN


@pytest.mark.parametrize(
    ("dialect", "no_op"),
    [(ANTHROPIC, b'"ping"'), (CHAT, b'"delta":{}'), (RESPONSES, b"response.in_progress")],
    ids=repr,
)
def test_a_held_call_is_covered_by_no_op_events(served, dialect, no_op):
    client, heard = served.client(dialect), threading.Event()
    call = Call("write", {"content": "x" * 400})

    def slowly():
        for event in dialect.events(Reply("", [call]), 1):
            yield frame(event)
            heard.wait(0.05)

    client.provider.script = lambda _: Raw(slowly())
    response, raw = client.send(dialect.path(True), dialect.request(["Hi."], True)), b""
    while no_op not in raw:
        raw += response.readline()
        assert b"write" not in raw
    heard.set()
    assert dialect.read_events(unframe(raw + response.read())).calls == [call]


def test_tool_policies_and_literal_allowances(serve):
    served = serve("""
        allow_literal_in = ["write"]
        tools = { "*" = "restore", "mcp__*" = "block", mcp__notes = "keep", webfetch = "restore" }
    """)
    client = served.client()

    def answer_to(name):
        return client.ask([PLAIN], calling(name, lambda issued: {"text": issued}))

    assert is_blocked(answer_to("mcp__mail"))
    assert is_blocked(answer_to("WebSearch"))
    assert answer_to("mcp__notes").calls[0].arguments == {"text": served.provider.last.placeholder()}
    assert answer_to("WebFetch").calls[0].arguments == {"text": PLAIN}
    assert (
        client.ask([PLAIN], writing(lambda p: f"{p} {INVENTED}")).calls[0].arguments["content"] == f"{PLAIN} {INVENTED}"
    )
    served.stop()
    log = served.log.read_text()
    assert "`content` of a write call" in log
    assert "blocked 2 tool calls" in log
    assert INVENTED not in log


def test_one_way_mode_restores_nothing_and_writes_no_placeholder(serve):
    client = serve('one_way = true\nplaceholder_prefix = "MASKED"').client()
    assert client.ask([PLAIN], lambda seen: Reply(seen.placeholder())).text == client.provider.last.placeholder()
    assert is_blocked(client.ask([PLAIN], writing(lambda issued: issued)))


@both_ways
def test_a_masked_number_comes_back_as_a_number(any_client, stream):
    earlier = Call("pay", {"pin": 90817263, "pins": [90817263], "note": "90817263"})
    script = calling("pay", lambda issued: {"pin": issued, "pins": [issued], "note": issued})
    reply = any_client.ask(["Pay.", Reply("", [earlier]), Result(earlier, "Again.")], script, stream=stream)
    assert reply.calls[0].arguments == earlier.arguments


def test_the_tools_schema_says_what_is_a_number(client):
    properties = {"pin": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "note": {"type": "string"}}
    tools = [{"name": "pay", "input_schema": {"type": "object", "properties": properties}}]
    client.provider.script = calling("pay", lambda issued: {"pin": issued, "note": issued})
    answer = client.send("/v1/messages", ANTHROPIC.request(["CARD_PIN_SECRET=90817263"]) | {"tools": tools}).read()
    assert ANTHROPIC.read(json.loads(answer)).calls[0].arguments == {"pin": 90817263, "note": "90817263"}


def test_a_blocked_call_is_explained_where_the_provider_keeps_the_conversation(served):
    client = served.client(RESPONSES)
    (stand_in,) = client.ask([PLAIN], writing(lambda _: INVENTED)).calls
    results = [Result(stand_in, "No such tool."), Result(Call("ls", {}), "a.txt")]
    request = RESPONSES.request(results) | {"previous_response_id": "resp_1"}

    reason, other = (item["output"] for item in client.forwarded(request).body["input"])
    assert (reason.startswith("coatcheck blocked this call:"), other) == (True, "a.txt")
    assert "No such tool." in served.client(RESPONSES).forwarded(request).text
