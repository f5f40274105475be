"""The calls of the Responses API that have a type of item in place of a name."""

import json

import pytest
from openai.types.responses import ResponseInputItem
from pydantic import TypeAdapter

from tests.support.dialects import RESPONSES, frame, unframe
from tests.support.provider import Raw
from tests.support.secrets import PLAIN

INVENTED = "MASKED_DB_PASSWORD_aaaaaaaaaaaa"
ITEM = TypeAdapter(ResponseInputItem)
HOSTED = {"type": "container_reference", "container_id": "cntr_1"}
CALLS = {
    "local_shell_call": lambda word: {"id": "lsh_1", "action": {"type": "exec", "command": ["a", word], "env": {}}},
    "shell_call": lambda word: {"id": "sh_1", "action": {"commands": ["ls", f"login {word}"]}},
    "apply_patch_call": lambda word: {
        "id": "apc_1",
        "operation": {"type": "create_file", "path": "/tmp/a.txt", "diff": f"+{word}\n"},
    },
    "computer_call": lambda word: {
        "id": "cu_1",
        "actions": [{"type": "wait"}, {"type": "type", "text": word}],
        "pending_safety_checks": [],
    },
}


def call(kind, word):
    return {"type": kind, "call_id": "call_1", "status": "completed", **CALLS[kind](word)}


@pytest.fixture
def client(served):
    return served.client(RESPONSES)


def delivered(client, item_for, **fields):
    """The item that the agent gets when the model writes one around the placeholder that it was shown."""
    client.provider.script = lambda seen: Raw.json({"id": "resp_1", "output": [item_for(seen.placeholder())]})
    return json.loads(client.send(RESPONSES.route, RESPONSES.request([PLAIN]) | fields).read())["output"][0]


@pytest.mark.parametrize("kind", CALLS)
def test_a_call_gets_the_value_and_goes_back_as_written(client, kind):
    item = delivered(client, lambda issued: call(kind, issued))
    assert item == call(kind, PLAIN)
    seen = client.forwarded({"instructions": "Hi.", "input": [item]})
    assert seen.body["input"] == [call(kind, seen.placeholder())]


@pytest.mark.parametrize("kind", CALLS)
@pytest.mark.parametrize("resent", ["whole", "by reference", "not at all"])
def test_a_blocked_call_and_its_reason_go_back_as_items_of_its_own_type(client, kind, resent):
    stand_in = delivered(client, lambda _: call(kind, INVENTED))
    assert ITEM.validate_python(stand_in).type == "function_call" and stand_in["id"].startswith("fc_")
    earlier, expected = {
        "whole": ([stand_in], [call(kind, INVENTED)]),
        "by reference": [[{"type": "item_reference", "id": each["id"]}] for each in (stand_in, call(kind, ""))],
        "not at all": ([], []),
    }[resent]
    output = {"type": "function_call_output", "id": "fco_1", "call_id": "call_1", "output": "unknown tool"}

    sent = client.forwarded({"instructions": "Hi.", "input": [*earlier, output]}).body["input"]
    assert sent[: len(expected)] == expected
    answer = sent[len(expected) :]
    reason_in_a_message = ["message"] * (kind == "computer_call")
    assert [ITEM.validate_python(item).type for item in answer] == [f"{kind}_output", *reason_in_a_message]
    assert answer[0].get("call_id", answer[0].get("id")) == "call_1"
    assert "coatcheck blocked this call:" in json.dumps(answer) and "fco_1" not in json.dumps(answer)


def test_a_function_with_a_built_in_tools_name_stays_a_function(client):
    written = {"type": "function_call", "call_id": "c", "name": "shell_call", "arguments": json.dumps({"a": INVENTED})}
    stand_in = delivered(client, lambda _: written)
    assert client.forwarded({"instructions": "Hi.", "input": [stand_in]}).body["input"] == [written]


@pytest.mark.parametrize(
    ("environment", "tools"),
    [({"environment": HOSTED}, []), ({}, [{"type": "shell", "environment": {"type": "container_auto"}}])],
)
def test_a_hosted_shell_gets_no_value(client, environment, tools):
    item = delivered(client, lambda issued: call("shell_call", issued) | environment, tools=tools)
    assert item == call("shell_call", client.provider.last.placeholder()) | environment


def test_what_a_hosted_shell_printed_goes_back_as_it_came(client):
    issued = client.forwarded(RESPONSES.request([PLAIN])).placeholder()
    output = {"type": "shell_call_output", "call_id": "call_1", "output": [{"stdout": issued}]}
    items = [call("shell_call", issued) | {"environment": HOSTED}, output]
    assert client.forwarded({"instructions": "Hi.", "input": items}).body["input"] == items


def test_every_streamed_copy_of_a_shell_command_is_restored(client):
    def script(seen):
        item, place = call("shell_call", seen.placeholder()), {"output_index": 0, "command_index": 1}
        command = item["action"]["commands"][1]
        events = [
            ("output_item.added", {"output_index": 0, "item": item | {"action": {"commands": []}}}),
            ("shell_call_command.added", {**place, "command": ""}),
            *(("shell_call_command.delta", {**place, "delta": piece}) for piece in (command[:12], command[12:])),
            ("shell_call_command.done", {**place, "command": command}),
            ("output_item.done", {"output_index": 0, "item": item}),
        ]
        return Raw([frame({"type": f"response.{kind}", **data}) for kind, data in events])

    client.provider.script = script
    events = unframe(client.send(RESPONSES.route, RESPONSES.request([PLAIN], stream=True)).read())
    assert [event.get("delta", event.get("command")) for event in events[1:-1]] == ["", *[f"login {PLAIN}"] * 2]
    assert "MASKED" not in json.dumps(events)
