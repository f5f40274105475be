"""Every driver against an agent that misbehaves, played on in-memory streams."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.contract import (
    MAX_LINE_BYTES,
    MAX_PENDING_REQUESTS,
    MAX_QUEUED_EVENTS,
    MAX_SKIPPED_LINES,
    ApprovalRequested,
    DriverError,
    TextDelta,
    TurnEnded,
)
from coatcheck.agents.registry import AGENT_NAMES
from tests.support.drivers import SESSION, Stage, new_driver, rest, settle, staged, turn

pytestmark = pytest.mark.parametrize("agent", AGENT_NAMES)
CONTENT = "quince-and-medlar"


def text(agent, words):
    chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": words}}
    return {
        "pi": {"type": "message_update", "assistantMessageEvent": {"type": "text_delta", "delta": words}},
        "claude": {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": words}}},
        "codex": {"method": "item/agentMessage/delta", "params": {"threadId": SESSION, "delta": words}},
    }.get(agent, {"method": "session/update", "params": {"sessionId": SESSION, "update": chunk}})


def approval(agent, number=0, command="ls"):
    name, arguments = f"request-{number}", {"command": command}
    call = json.dumps({"toolName": "bash", "toolCallId": name, "input": arguments})
    asked = {"subtype": "can_use_tool", "tool_name": "Bash", "input": arguments, "tool_use_id": name}
    kinds = {"forever": "allow_always", "yes": "allow_once", "no": "reject_once"}
    options = [{"optionId": option, "name": option, "kind": kind} for option, kind in kinds.items()]
    params = {"sessionId": SESSION, "toolCall": {"toolCallId": name, "title": command}, "options": options}
    dialog = {"method": "confirm", "title": "coatcheck:approval", "message": call}
    return {
        "pi": {"type": "extension_ui_request", "id": name, **dialog},
        "claude": {"type": "control_request", "request_id": name, "request": asked},
        "codex": {"id": name, "method": "item/commandExecution/requestApproval", "params": arguments},
    }.get(agent, {"id": name, "method": "session/request_permission", "params": params})


def end(agent, stage):
    prompts = [message["id"] for message in stage.heard if message.get("method") == "session/prompt"]
    return {
        "pi": {"type": "agent_settled"},
        "claude": {"type": "result", "subtype": "success"},
        "codex": {"method": "turn/completed", "params": {"threadId": SESSION, "turn": {"status": "completed"}}},
    }.get(agent) or {"id": prompts[-1], "result": {"stopReason": "end_turn"}}


def grants(stage):
    """Whether each reply to an approval granted it."""
    replies = [reply for reply in map(json.dumps, stage.heard) if "request-" in reply]
    return [any(word in reply for word in ("true", '"allow"', '"accept"', '"yes"')) for reply in replies]


def run(agent, **options):
    """Runs the decorated function at once, in the middle of a turn."""

    async def main(scene):
        async with staged(agent, **options) as parts:
            await scene(*parts)

    return lambda scene: asyncio.run(main(scene))


def test_lines_that_are_not_the_protocol_are_skipped_and_counted(agent, caplog):
    noise = [b"Welcome to " + CONTENT.encode(), b"\xff\xfe", b"[1]", b'{"cut": "of', b"[" * 100_000]
    noise.append(b'{"a":' * 300 + b"1" + b"}" * 300)

    @run(agent)
    async def _(driver, events, stage):
        stage.say(text(agent, "a\u2028"), *[line + b"\n" for line in noise])
        for byte in json.dumps(text(agent, "b \ud83d")).encode() + b"\r\n":
            stage.say(bytes([byte]))
            await settle(2)
        stage.say(end(agent, stage))
        seen = await rest(events)
        assert (seen.text, seen.end) == ("a\u2028b \ud83d", TurnEnded("completed"))
        assert driver.diagnostics()["counts"]["malformed"] == len(noise)
        assert CONTENT not in json.dumps(driver.diagnostics()) + caplog.text


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        (lambda: b"x" * (MAX_LINE_BYTES + 1), "oversized"),
        (lambda: b'{"a": "' + b"x" * MAX_LINE_BYTES + b'"}\n', "oversized"),
        (lambda: b"y\n" * MAX_SKIPPED_LINES, "protocol"),
        (lambda: b'{"half": ', "exited"),
    ],
    ids=["endless line", "long line", "noise", "crash"],
)
def test_a_broken_stream_fails_this_turn_and_the_next_but_keeps_what_came(agent, output, kind):
    @run(agent)
    async def _(driver, events, stage):
        stage.say(text(agent, "So far"), output())
        stage.stdout.feed_eof()
        seen = await rest(events)
        assert (seen.text, seen.end.status, seen.end.failure) == ("So far", "failed", kind)
        assert await turn(driver) == [seen.end]
        assert driver.diagnostics()["last_failure"] == kind


def test_a_turn_that_ends_just_before_the_agent_does_is_complete(agent):
    @run(agent)
    async def _(driver, events, stage):
        stage.say(end(agent, stage))
        stage.stdout.feed_eof()
        assert (await rest(events)).end == TurnEnded("completed")


def test_a_flood_waits_for_the_caller_and_nothing_is_lost(agent):
    @run(agent, silence_seconds=0.2)
    async def _(driver, events, stage):
        stage.say(*[text(agent, f"{number} ") for number in range(2000)], end(agent, stage))
        await asyncio.sleep(0.4)
        assert driver.diagnostics()["counts"]["received"] < MAX_QUEUED_EVENTS + 10
        seen = await rest(events)
        assert (seen.text.split(), seen.end.status) == (list(map(str, range(2000))), "completed")


def test_approvals_past_the_limit_are_refused(agent):
    @run(agent)
    async def _(driver, events, stage):
        stage.say(*[approval(agent, number) for number in range(MAX_PENDING_REQUESTS + 3)])
        await settle(1000)
        assert grants(stage) == [False] * 3
        assert driver.diagnostics()["pending_requests"] == MAX_PENDING_REQUESTS
        stage.say(end(agent, stage))
        asked = (await rest(events)).of(ApprovalRequested)
        assert [each.granted for each in asked] == [None] * MAX_PENDING_REQUESTS + [False] * 3
        assert not await driver.approve(asked[0].request_id, True)
        assert not any(grants(stage))


@pytest.mark.parametrize(("mode", "granted"), [("all", True), ("none", False)])
def test_the_mode_answers_by_itself(agent, mode, granted):
    @run(agent, approval=mode)
    async def _(driver, events, stage):
        stage.say(approval(agent), end(agent, stage))
        assert [asked.granted for asked in (await rest(events)).of(ApprovalRequested)] == grants(stage) == [granted]


def test_silence_fails_a_turn_but_not_while_a_person_is_asked(agent):
    @run(agent, silence_seconds=0.2)
    async def _(driver, events, stage):
        stage.say(approval(agent))
        while not isinstance(asked := await anext(events), ApprovalRequested):
            pass
        await asyncio.sleep(0.5)
        assert not await driver.answer(asked.request_id, [["yes"]])
        assert await driver.approve(asked.request_id, True)
        assert (await rest(events)).end.failure == "silent"
        assert grants(stage) == [True]


def test_an_agent_that_ignores_an_abort(agent, monkeypatch):
    monkeypatch.setattr(contract, "ABORT_SECONDS", 0.1)

    @run(agent)
    async def _(driver, events, stage):
        await driver.abort()
        stage.say(*[text(agent, "on ")] * 2 * MAX_QUEUED_EVENTS)
        await asyncio.sleep(0.7)
        seen = await rest(events)
        assert (seen.end.status, seen.end.failure) == ("aborted", "silent")
        assert len(seen.of(TextDelta)) <= MAX_QUEUED_EVENTS


def test_an_agent_that_asks_without_reading(agent, monkeypatch):
    monkeypatch.setattr("coatcheck.agents.drivers.lines.MAX_LINE_BYTES", 2000)

    @run(agent, approval="all")
    async def _(driver, events, stage):
        stage.is_reading = False
        stage.say(*[approval(agent, number) for number in range(100)])
        assert (await rest(events)).end.failure == "protocol"
        assert stage.get_write_buffer_size() < 2500


def test_an_unknown_request_is_answered_with_an_error(agent):
    unknown = {"type": "control_request", "request_id": "odd", "request": {"subtype": "new"}}

    @run(agent)
    async def _(driver, events, stage):
        stage.say(unknown if agent == "claude" else {"id": "odd", "method": "new"}, end(agent, stage))
        assert (await rest(events)).end == TurnEnded("completed")
        replies = [reply for reply in map(json.dumps, stage.heard) if '"odd"' in reply and '"error"' in reply]
        assert len(replies) == (0 if agent == "pi" else 1)  # Pi's only requests are dialogs.


def test_disposal_ends_the_turn_and_leaves_no_task(agent):
    @run(agent)
    async def _(driver, events, stage):
        assert (await turn(driver)).end.status == "failed", "one turn at a time"
        stage.say(approval(agent))
        await settle()
        await driver.dispose()
        assert (await rest(events)).end == TurnEnded("aborted")
        assert stage.is_closed and grants(stage) == [False]
        assert asyncio.all_tasks() == {asyncio.current_task()}


def test_a_prompt_past_the_limit_is_not_sent_and_the_session_goes_on(agent):
    @run(agent)
    async def _(driver, events, stage):
        stage.say(end(agent, stage))
        await rest(events)
        heard = len(stage.heard)
        ended = (await turn(driver, "x" * contract.MAX_PROMPT_BYTES)).end
        assert (ended.status, ended.failure, len(stage.heard)) == ("failed", "agent", heard)
        assert "16 MiB" in ended.error
        assert driver.diagnostics()["last_failure"] is None


@pytest.mark.parametrize("kind", ["exited", "silent"])
def test_an_agent_that_never_starts(agent, kind):
    async def start():
        driver, stage = new_driver(agent, silence_seconds=0.1), Stage()
        stage.is_reading = False
        if kind == "exited":
            stage.stdout.feed_eof()
        try:
            await driver.open(stage, stage.stdout)
        finally:
            await driver.dispose()

    with pytest.raises(DriverError) as raised:
        asyncio.run(start())
    assert raised.value.kind == kind


def test_an_id_that_the_agent_would_take_for_something_else(agent):
    for wanted in ("", "--continue", "../other.jsonl", f"{SESSION}\n"):
        with pytest.raises(DriverError, match="does not have the session"):
            new_driver(agent, resume=wanted)


def _paths(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, item in items for found in [(*path, key), *_paths(item, (*path, key))]]


@settings(max_examples=60)
@given(st.data(), st.sampled_from([None, True, 7, 1.5, "", "x" * 5000, [], [[]], {}, {"a": {}}]))
def test_a_field_of_the_wrong_type_does_not_end_the_session(agent, data, wrong):
    message = data.draw(st.sampled_from([text(agent, "a"), approval(agent)]))
    *path, last = data.draw(st.sampled_from(_paths(message)))
    message = place = json.loads(json.dumps(message))
    for key in path:
        place = place[key]
    place[last] = wrong

    @run(agent)
    async def _(driver, events, stage):
        stage.say(message, text(agent, "!"), end(agent, stage))
        seen = await rest(events)
        assert (seen.text[-1], seen.end) == ("!", TurnEnded("completed"))
