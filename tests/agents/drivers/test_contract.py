"""Every driver against its real agent. Starting one takes seconds, so each process goes through several checks."""

import asyncio
import threading
import uuid

import pytest

from coatcheck.agents.drivers.contract import (
    ApprovalRequested,
    Choice,
    DriverError,
    InputRequested,
    Question,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    UsageReported,
)
from coatcheck.agents.registry import identify
from coatcheck.agents.transcripts.providers import discover_transcripts
from tests.support.agents import AGENTS, ANSWER, ENDS_TURN_AT_REFUSAL, Desk, Shell
from tests.support.dialects import Call, Reply
from tests.support.drivers import Events, driven, turn
from tests.support.provider import Raw

COMPLETED, ABORTED = TurnEnded("completed"), TurnEnded("aborted")
# With its default model Codex runs commands from JavaScript, where they have no id on the wire.
MODELS = {
    "claude": "claude-haiku-4-5",
    "codex": "gpt-5.5",
    "copilot": "gpt-4o",
    "gemini": "gemini-2.5-pro",
    "qwen": "qwen3-coder-flash",
    "opencode": "anthropic/claude-haiku-4-5",
    "pi": "anthropic/claude-haiku-4-5",
}
# Settings under which each agent would ask for nothing. Pi needs none, and Copilot CLI has none.
PERMISSIVE = {
    "claude": ("~/.claude/settings.json", {"permissions": {"allow": ["Bash"], "defaultMode": "acceptEdits"}}),
    "codex": ("~/.codex/config.toml", 'approval_policy = "never"\nsandbox_mode = "danger-full-access"'),
    "gemini": ("~/.gemini/settings.json", {"general": {"defaultApprovalMode": "auto_edit"}}),
    "qwen": ("~/.qwen/settings.json", {"tools": {"approvalMode": "yolo"}}),
    "opencode": ("opencode.json", {"permission": {"*": "allow", "bash": {"touch *": "allow"}}}),
}


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


@pytest.mark.parametrize("agent", AGENTS)
def test_a_session_asks_whatever_the_users_settings_allow(desk, agent):
    async def session():
        async with driven(desk, agent, model=MODELS[agent]) as driver:
            await answers(desk, agent, driver)
            await runs_what_is_approved(desk, driver)
            await does_not_run_what_is_refused(desk, agent, driver)
            await aborts_at_an_approval(desk, driver)
            await aborts_while_the_model_is_silent(desk, driver)
            await fails_with_its_provider(desk, driver)
            assert (await turn(driver)).end == COMPLETED
            assert "malformed" not in driver.diagnostics()["counts"]
            return driver.session_id

    if agent in PERMISSIVE:
        desk.write(*PERMISSIVE[agent])
    native_id = asyncio.run(session())
    assert native_id in [found.native_id for found in discover_transcripts(desk.user.env, adapter=agent).transcripts]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_session_that_the_agent_does_not_have(desk, agent):
    async def resume():
        async with driven(desk, agent, resume=f"ses_{uuid.uuid4().hex}" if agent == "opencode" else str(uuid.uuid4())):
            pass

    with pytest.raises(DriverError) as raised:
        asyncio.run(resume())
    assert raised.value.kind == "no_session"


def test_claude_asks_a_question_and_its_turn_lasts_until_its_background_agent_is_done(desk):
    async def session():
        async with driven(desk, "claude") as driver:
            await asks_a_question(desk, driver)
            await waits_for_a_background_agent(desk, driver)

    asyncio.run(session())


def test_opencode_keeps_to_the_users_provider_and_denials_and_answers_for_its_sub_agents(desk):
    desk.write("opencode.json", {"permission": {"bash": {"touch denied": "deny"}}})
    task = Call("task", {"description": "Touch", "prompt": "Touch a file.", "subagent_type": "general"})
    desk.model.will(Shell("touch denied"), Reply(calls=[task]), Shell("touch by-child"))

    async def session():
        async with driven(desk, "opencode", approval="all") as driver:
            return await turn(driver)

    assert asyncio.run(session()).end == COMPLETED
    assert (desk.project / "by-child").exists()
    assert not (desk.project / "denied").exists()


async def answers(desk, agent, driver):
    events = await turn(driver)
    assert (events.text, events.end) == (ANSWER, COMPLETED)
    request = desk.model.turns[-1]
    assert MODELS[agent].rpartition("/")[2] in request.body.get("model", request.path)
    # These name their session only in a header of ours, which does not reach the provider.
    if agent not in ("pi", "gemini", "qwen"):
        assert identify(request.headers, request.body, request.path, agent).native_id == driver.session_id
    if agent != "opencode":  # It reports only a turn's last request.
        assert [(each.usage.input_tokens, each.usage.output_tokens) for each in events.of(UsageReported)] == [(20, 5)]


async def runs_what_is_approved(desk, driver):
    desk.model.will(Shell("touch granted; echo out$((6*7))"))
    events = await turn(driver, granting=True)
    (started,), (asked,), (finished,) = map(events.of, (ToolStarted, ApprovalRequested, ToolFinished))
    assert started.call_id == asked.call_id == finished.call_id
    assert started.call_id in desk.model.turns[-1].text
    assert "touch granted" in str(started.arguments) and "touch granted" in str(asked.arguments)
    assert not finished.failed and "out42" in finished.output
    assert (desk.project / "granted").exists()
    assert not await driver.approve(asked.request_id, True)


async def does_not_run_what_is_refused(desk, agent, driver):
    desk.model.will(Shell("touch refused"))
    events = await turn(driver, granting=False)
    assert [finished.failed for finished in events.of(ToolFinished)] == [True]
    assert (events.text, events.end) == ("" if agent in ENDS_TURN_AT_REFUSAL else ANSWER, COMPLETED)
    assert not (desk.project / "refused").exists()


async def aborts_at_an_approval(desk, driver):
    desk.model.will(Shell("touch aborted"))
    events = Events()
    async for event in driver.prompt("Go."):
        events.append(event)
        if isinstance(event, ApprovalRequested):
            await driver.abort()
    assert events.end == ABORTED
    assert not (desk.project / "aborted").exists()


async def aborts_while_the_model_is_silent(desk, driver):
    reached, released = threading.Event(), threading.Event()

    def hold(_):
        reached.set()
        released.wait(60)
        return Reply("Too late.")

    desk.model.will(hold)
    running = asyncio.create_task(turn(driver))
    assert await asyncio.to_thread(reached.wait, 60)
    await driver.abort()
    events = await running
    released.set()
    assert (events.text, events.end) == ("", ABORTED)


async def fails_with_its_provider(desk, driver):
    refusal = Raw.json({"error": {"type": "invalid_request_error", "code": 400, "message": "no such luck"}}, 400)
    desk.model.will(*[refusal] * 10)
    end = (await turn(driver)).end
    desk.model.steps.clear()
    assert (end.status, end.failure) == ("failed", "agent")
    assert "no such luck" in end.error


async def asks_a_question(desk, driver):
    options = [{"label": label, "description": label} for label in ("Pear", "Quince")]
    question = {"question": "Which fruit?", "header": "Fruit", "options": options, "multiSelect": False}
    desk.model.will(Reply(calls=[Call("AskUserQuestion", {"questions": [question]})]))
    async for event in driver.prompt("Choose."):
        if isinstance(event, InputRequested):
            assert event.questions == (Question("Which fruit?", (Choice("Pear", "Pear"), Choice("Quince", "Quince"))),)
            assert await driver.answer(event.request_id, [["a medlar"]])
    assert event == COMPLETED
    assert "a medlar" in desk.model.turns[-1].text


async def waits_for_a_background_agent(desk, driver):
    task = {"description": "Touch", "prompt": "Touch a file.", "run_in_background": True}
    child_steps = [Shell("sleep 1; touch by-child")]

    def step(request):
        is_child = "x-claude-code-agent-id" in request.headers
        return child_steps.pop() if is_child and child_steps else Reply("From the child." if is_child else "Waiting.")

    desk.model.will(Reply(calls=[Call("Agent", task)]), *[step] * 10)
    events = await turn(driver, granting=True)
    assert (desk.project / "by-child").exists()
    assert events.end == COMPLETED
    assert "From the child." not in events.text
