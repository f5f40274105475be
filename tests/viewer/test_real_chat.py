"""The chat with the real agents. One viewer and one browser serve them all, inside the agents' network namespace."""

import json
import re
import shlex
import subprocess
import threading

import pytest
from playwright.sync_api import expect

from coatcheck.agents.registry import AGENT_NAMES
from tests.support.agents import ANSWER, Desk, Shell
from tests.support.cli import COATCHECK, require
from tests.support.dialects import Call, Reply, frame
from tests.support.driving import mcp_call, wait_until
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD
from tests.viewer.chromium import CHROMIUM, open_chromium
from tests.viewer.site import ENV_FILE, commit_all, git, press

SLOW = 90_000
END_ALL = """async () => {
    const { api } = await import("/static/shell/api.js");
    const { chats } = await api("/page/setup");
    await Promise.allSettled(chats.map(({ id }) => api(`/page/chats/${id}`, { method: "DELETE" })));
}"""


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    require(CHROMIUM, "Chromium is not installed")
    with Desk(tmp_path_factory.mktemp("real-chat")) as desk:
        for agent in AGENT_NAMES:
            desk.prepare(agent)
        desk.write(".env", ENV_FILE)
        desk.write(".gitignore", ".env\n*.out\n")
        git(desk.project, "init")
        commit_all(desk.project)
        served = desk.start(COATCHECK, "serve", "--port=0", "--json", *desk.upstreams, stdout=subprocess.PIPE)
        inside = desk.write("~/chromium", f'#!/bin/sh\nexec {shlex.join([*desk.network.prefix, CHROMIUM])} "$@"\n')
        inside.chmod(0o700)
        with open_chromium(inside) as browser:
            page = browser.new_page(locale="en-US")
            page.goto(json.loads(served.stdout.readline())["viewer"])
            yield desk, page
        served.terminate()
        assert served.wait(30) == 0


@pytest.fixture
def desk(viewer):
    viewer[0].model.steps.clear()
    return viewer[0]


@pytest.fixture
def page(viewer):
    page, problems = viewer[1], []
    page.on("pageerror", problems.append)
    yield page
    page.evaluate(END_ALL)
    assert not problems


def begin(page, agent):
    page.get_by_role("link", name="Sessions", exact=True).click()
    press(page, "New session")
    page.locator("dialog").get_by_label("Agent").select_option(agent)
    press(page.locator("dialog"), "Start")
    expect(page.locator("dialog")).to_have_count(0, timeout=SLOW)
    expect(page.locator(".composer .facts")).to_contain_text(f"Ready{agent}")


def send(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message")).to_have_value("")


def state(page):
    return expect(page.locator(".composer .badge"))


def long_reply(request):
    # Gemini CLI would take repeated words for a loop.
    filler = " ".join(f"Step {number} is next." for number in range(12))
    return Reply(f"Using **{request.placeholder('DB_PASSWORD')}** now. {filler} The end.")


def halves(request):
    frames = list(map(frame, request.dialect.events(long_reply(request), 7, "m")))
    return frames[: len(frames) // 2], frames[len(frames) // 2 :]


def paused(go_on):
    """A step whose reply halts in its middle."""

    def chunks(request):
        first, rest = halves(request)
        yield from first
        go_on.wait(120)
        yield from rest

    return lambda request: Raw(chunks(request)) if request.wants_stream else go_on.wait(120) and long_reply(request)


def broken(request):
    return Raw([*halves(request)[0], None])


def refusal(status, message, **headers):
    return Raw.json({"type": "error", "error": {"type": "error", "message": message}}, status, **headers)


def save(file):
    return lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > {file}")


@pytest.mark.parametrize("agent", AGENT_NAMES)
def test_each_agent_asks_streams_and_ends_in_the_live_view(desk, page, agent):
    go_on, files = threading.Event(), [desk.project / f"{agent}-{number}.out" for number in range(3)]
    desk.model.will(save(files[0].name), save(files[1].name), paused(go_on))
    begin(page, agent)
    send(page, f"Save the password {AWKWARD}")
    expect(page.locator(".request")).to_contain_text("MASKED_DB_PASSWORD", timeout=SLOW)
    expect(page).to_have_title(re.compile(r"^\(1\) Waiting for you"))
    assert AWKWARD[:5] not in page.content()
    assert not files[0].exists()
    press(page, "Always, for")
    expect(page.locator(".coming strong")).to_contain_text("MASKED_DB_PASSWORD", timeout=SLOW)
    assert [file.read_text() for file in files[:2]] == [AWKWARD] * 2
    expect(page.locator(".answer")).to_have_count(0)
    assert AWKWARD[:5] not in page.content()

    desk.model.will(save(files[2].name), save(files[2].name))
    press(page, "Ask again")
    send(page, "And once more")
    expect(page.locator(".queue")).to_contain_text("And once more")
    go_on.set()
    expect(page.locator(".answer")).to_contain_text("The end.")
    expect(page.locator(".request")).to_contain_text(files[2].name, timeout=SLOW)
    expect(page.locator(".coming")).to_be_hidden()

    # An agent that took the end of its input for a refusal would ask the model again.
    asked = len(desk.model.turns)
    press(page, "End session")
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()
    assert (len(desk.model.turns), files[2].exists()) == (asked, False)
    expect(page).to_have_title("Sessions · coatcheck")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_429_a_broken_reply_a_hang_and_a_401_each_say_what_is_happening(desk, page, agent):
    explained, hang = page.locator(".composer .explained"), threading.Event()
    begin(page, agent)
    desk.model.will(refusal(429, "Slow down", **{"retry-after": "4"}))
    send(page, f"Use the password {AWKWARD}")
    expect(explained).to_contain_text(re.compile(r"rate limit.*Slow down.*asks to wait \d s"), timeout=SLOW)
    assert page.locator(".composer .badge, .step.error").all_inner_texts() == ["Rate limited"]
    expect(page.locator(".answer")).to_have_text([ANSWER])
    expect(explained).to_have_count(0)

    go_on = threading.Event()
    desk.model.will(broken, paused(go_on))
    send(page, "Again")
    wait_until(lambda: not desk.model.steps)
    expect(page.locator(".coming")).to_contain_text("Using")
    page.wait_for_timeout(1200)
    # Claude Code asks again without streaming, so nothing of its second reply has come.
    assert page.inner_text(".transcript").count("Using") == (agent == "codex")
    go_on.set()
    state(page).to_have_text("Ready")
    expect(page.locator(".answer").last).to_contain_text("The end.")
    assert (page.inner_text(".transcript").count("Using"), page.locator(".step.error").count()) == (1, 0)

    desk.model.will(lambda _: hang.wait(120) and Reply("Too late"))
    send(page, "And again")
    state(page).to_have_text("Waiting for the provider", timeout=30_000)
    expect(explained).to_contain_text(re.compile(r"sending nothing.*stop and send again.*For \d+ s"))
    press(page, "Stop")
    expect(page.locator(".step.stopped")).to_be_visible()
    expect(page.locator(".step.error")).to_have_count(0)
    hang.set()

    desk.model.will(*[refusal(401, f"No such key: {AWKWARD}")] * 30)
    send(page, "Once more")
    state(page).to_have_text("Login refused")
    expect(explained).to_contain_text(re.compile(r"Log in again.*No such key: MASKED_DB_PASSWORD.*Failed tries"))
    assert AWKWARD[:5] not in page.content()
    if agent == "codex":  # It gives up within seconds, and Claude Code only after minutes.
        expect(page.locator(".step.error")).to_contain_text("401", timeout=SLOW)
        state(page).to_have_text("Ready")
        expect(explained).to_contain_text(re.compile("Log in again.*Send again"))
    press(page, "End session")
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_stop_still_shows_once_the_next_prompt_has_brought_the_calls_result(desk, page, agent):
    running = desk.project / f"{agent}-running.out"
    desk.model.will(Shell(f"touch {running.name}; tail -f {running.name}"), Shell("touch never.out"))
    begin(page, agent)
    send(page, "Run it")
    page.get_by_role("button", name="Allow", exact=True).click(timeout=SLOW)
    wait_until(running.exists)
    press(page, "Stop")
    state(page).to_have_text("Ready")
    send(page, "Run another")
    expect(page.locator(".request")).to_contain_text("never.out")
    press(page, "Stop")
    state(page).to_have_text("Ready")
    send(page, "Leave it")
    expect(page.locator(".answer")).to_have_text([ANSWER])
    expect(page.locator(".call .badge, .step.stopped")).to_have_text(["Stopped", "Stopped", "Never ran", "Stopped"])


@pytest.mark.parametrize("agent", ["claude", "qwen"])
def test_the_chat_follows_clear(desk, page, agent):
    """Claude Code tells its driver of the new session, and Qwen Code only the gateway."""
    go_on = threading.Event()
    begin(page, agent)
    send(page, "Think of a fruit")
    expect(page.locator(".answer")).to_have_text(ANSWER, timeout=SLOW)
    desk.model.will(paused(go_on))
    send(page, "/clear")
    send(page, f"Begin anew with {AWKWARD}")
    expect(page.locator(".step.prompt")).to_contain_text(["Begin anew"])
    expect(page.locator(".coming strong")).to_contain_text("MASKED_DB_PASSWORD")
    assert "fruit" not in desk.model.turns[-1].text + page.inner_text(".transcript")
    go_on.set()
    expect(page.locator(".answer")).to_contain_text(["The end."])
    page.get_by_role("link", name="Earlier conversation").click()
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()
    expect(page.locator(".step.prompt").last).to_contain_text("/clear")
    page.go_back()
    press(page, "End session")
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()


def test_claude_codes_choices_keep_their_descriptions_and_an_ended_session_runs_nothing_more(desk, page):
    def ask(request):
        options = [
            {"label": "Pear", "description": f"Needs {request.placeholder()}"},
            {"label": "Fig", "description": "Dry"},
        ]
        question = {"question": "Which fruit?", "header": "Fruit", "options": options, "multiSelect": False}
        return Reply(calls=[Call("AskUserQuestion", {"questions": [question]})])

    begin(page, "claude")
    desk.model.will(ask)
    send(page, f"Choose, with {AWKWARD}")
    expect(page.locator(".request label")).to_have_text(
        [re.compile("PearNeeds MASKED_DB_PASSWORD"), "FigDry"], timeout=SLOW
    )
    page.get_by_label("Fig").check()
    press(page, "Answer")
    expect(page.locator(".answer")).to_have_text(ANSWER)
    assert '"Which fruit?"="Fig"' in desk.model.turns[-1].text

    desk.model.will(Shell("touch early.out"))
    send(page, "Make a file")
    press(page, "Always, for Bash")
    expect(page.locator(".answer")).to_have_count(2)
    go_on = threading.Event()
    desk.model.will(lambda _: go_on.wait(120) and Shell("touch late.out"))
    send(page, "Go on")
    wait_until(lambda: not desk.model.steps)
    with page.expect_request(lambda request: request.method == "DELETE"):
        press(page, "End session")
    threading.Timer(1.0, go_on.set).start()
    expect(page.locator(".step.stopped")).to_be_visible()
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()
    assert not (desk.project / "late.out").exists()
    press(page, "Continue this session")
    state(page).to_have_text("Ready", timeout=SLOW)
    press(page, "End session")


def test_a_task_is_made_and_run_from_the_page_in_a_worktree(desk, page):
    def report(agent, status):
        return mcp_call(agent, "coatcheck", "task_report", round=1, status=status)

    commit = "git add . && git -c user.name=A -c user.email=a@example.com commit -qm Add"
    desk.model.will(refusal(400, "No such model"))
    page.get_by_role("link", name="Tasks", exact=True).click()
    press(page, "New task")
    page.get_by_label("Title").fill("Add two notes")
    for slot, agent in (("Planner and reviewer", "codex"), ("Implementer", "claude")):
        page.get_by_label(slot, exact=True).select_option(agent)
    press(page, "Create")
    expect(page.locator(".title h2")).to_have_text("Add two notes")
    press(page, "Start")
    page.get_by_label("In a git worktree").check()
    press(page.locator("dialog"), "Start")
    expect(page.locator(".task .notice")).to_contain_text(re.compile("An agent failed.*No such model"), timeout=SLOW)
    expect(page.locator(".title .facts")).to_contain_text("Planner failedNo instruction yetBranch coatcheck/")

    desk.model.will(mcp_call("codex", "coatcheck", "task_send", instruction="Write them"), Reply(ANSWER))
    desk.model.will(
        Shell(f"echo one > committed.txt && : > .gitignore && {commit}"),
        Shell("cat ../../.env; echo two > loose.txt"),
        save("notes.out"),
    )
    desk.model.will(report("claude", "DONE"), Reply(ANSWER))
    desk.model.will(report("codex", "REVIEWING"), report("codex", "APPROVED"), Reply(ANSWER))
    press(page, "Start")
    press(page.locator("dialog"), "Start")
    expect(page.locator(".task .request")).to_contain_text("committed.txt", timeout=SLOW)
    expect(page.locator(".rows .badge")).to_have_text("Waiting for you")
    expect(page).to_have_title("(1) Waiting for you · Tasks · coatcheck")
    press(page, "Always, for Bash")
    expect(page.locator(".title .facts")).to_contain_text("Approved", timeout=SLOW)
    page.get_by_role("link", name="Diff").click()
    expect(page.locator(".changes .path")).to_have_text([".gitignore", "committed.txt", "loose.txt"])
    expect(page.locator(".diff").last).to_contain_text("+two")
    # The project ignores that file, but the worktree no longer does.
    assert "coatcheck blocked this call" in desk.model.turns[-4].text
    assert not desk.provider.saw(AWKWARD[:5])
    assert not (desk.project / "committed.txt").exists()
