import copy
import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from playwright.sync_api import expect

from coatcheck.history.activity import Presence
from coatcheck.model.entries import Entry, TextPart
from coatcheck.model.profiles import Profile
from coatcheck.model.sessions import Project, native_session_id
from coatcheck.sessions.foreground.claims import Claims
from coatcheck.sessions.generation import open_generation
from coatcheck.sessions.private_folder import LAUNCHES, private_folder
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.viewer.chat import LONGEST_PROMPT, MOST_QUEUED
from coatcheck.viewer.chats import MOST_OPEN
from tests.support.driving import SCRIPTED_INSTANCES, is_running, seen_by_agents, wait_until
from tests.support.secrets import AWKWARD
from tests.viewer.site import DEPLOY, HOSTILE, TOKEN, fetch, open_site, press

MISSING = '[instances.missing]\nadapter = "pi"\ncommand = ["no-such-agent"]\n'
TURN = [Entry("user", [TextPart("Go")]), Entry("assistant", [TextPart("Done")])]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with open_site(tmp_path_factory.mktemp("chat"), SCRIPTED_INSTANCES + MISSING) as site:
        yield site


def post(site, path, body, method="POST"):
    headers = {**site.bearer, "content-type": "application/json"}
    response = fetch(site.url, f"/page/chats{path}", method, headers, json.dumps(body))
    return response.status, json.loads(response.data)


def waiting_request(site, chat_id):
    for _ in range(300):
        if requests := next(chat["requests"] for chat in site.call("/page/setup")["chats"] if chat["id"] == chat_id):
            return requests[0]["id"]
        time.sleep(0.05)
    raise AssertionError("the agent asked nothing")


def approval(command):
    call = {"toolCallId": "c1", "toolName": "bash", "input": {"command": command, "env": [{TOKEN: AWKWARD}]}}
    return json.dumps({"method": "confirm", "title": "coatcheck:approval", "message": json.dumps(call)})


def say(page, text):
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def last_answer(site):
    return json.loads((site.served.user.project / "answers.jsonl").read_text().splitlines()[-1])


def test_start_approve_answer_stop_end_continue_and_crash(visit, site):
    Profiles(site.workspace.home).write("small", Profile("steady", model="small-model"))
    page, seen = visit("/sessions"), []
    page.on("response", lambda response: "/page/setup" in response.url and seen.append(response))
    press(page, "New session")
    page.locator("dialog").get_by_label("Agent").select_option("steady")
    page.get_by_label("Profile").select_option("small")
    press(page.locator("dialog"), "Start")
    expect(page.get_by_label("Message")).to_be_focused()
    status = page.locator(".composer .badge")

    for choice, confirmed in (("Allow", True), ("Refuse", False)):
        say(page, approval(f"echo {TOKEN} {HOSTILE}"))
        expect(page.locator(".request")).to_contain_text(HOSTILE)
        expect(page.locator(".request .placeholder")).to_have_count(2)
        page.get_by_label("Message").fill("a draft")
        page.get_by_role("button", name=choice, exact=True).click()
        expect(status).to_have_text("Ready")
        assert last_answer(site)["confirmed"] is confirmed
        expect(page.get_by_label("Message")).to_have_value("a draft")

    say(page, json.dumps({"method": "select", "title": f"{HOSTILE} {TOKEN}", "options": [HOSTILE, AWKWARD]}))
    page.get_by_label("MASKED_DB_PASSWORD").check()
    expect(page.locator("main").locator("img, script")).to_have_count(0)
    press(page, "Answer")
    expect(status).to_have_text("Ready")
    assert last_answer(site)["value"] == AWKWARD
    assert not [response for response in seen if TOKEN in response.text() or AWKWARD[:5] in response.text()]

    say(page, "hang")
    press(page, "Stop")
    expect(status).to_have_text("Ready")
    expect(page.locator(".step.stopped")).to_have_text("Stopped")
    expect(page.locator(".step.error")).to_have_count(0)
    press(page, "End session")
    page.get_by_label("Approvals").select_option("all")
    press(page, "Continue this session")
    expect(page.locator(".composer .facts")).to_contain_text("Allow every tool")
    say(page, approval("true"))
    expect(page.locator(".title")).to_contain_text("5 turns")
    assert last_answer(site)["confirmed"] is True
    assert sum("small-model" in each.read_text() for each in site.served.user.project.glob("seen-*.json")) == 2
    say(page, "crash")
    expect(page.locator(".step.error")).to_contain_text("exit code 3")
    expect(page.locator(".composer .notice")).to_contain_text("The agent ended unexpectedly. Continue this session")
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()
    assert TOKEN not in page.content()
    assert len(site.call("/api/v1/sessions?agent=pi")["items"]) == 1


def stored(site, name, entries=TURN, **fields):
    session = native_session_id("pi", name)
    site.write(session, copy.deepcopy(entries), **{"adapter": "pi", "instance": "steady", "native_id": name} | fields)
    return session


def test_a_session_that_is_open_elsewhere_is_not_offered_until_it_is_left(visit, site):
    session = stored(site, "elsewhere", TURN[:1])
    gateway = Presence(site.workspace.home)
    gateway.add(session)
    page = visit(f"/sessions/{session}")
    offer = page.get_by_role("button", name="Continue this session")
    expect(page.locator(".composer")).to_have_attribute("hidden", "")
    with open_generation(site.workspace.home) as generation:
        generation.update(session_id=session)
        gateway.close()
        expect(page.locator(".composer")).to_contain_text("Another process or a task has this session open")
        expect(offer).to_be_hidden()
    expect(offer).to_be_visible()
    with private_folder(site.workspace.home / LAUNCHES) as folder:
        Claims(folder).presume("pi", ["--session=elsewhere"])
        expect(page.get_by_text("open in a terminal")).to_be_visible()
        expect(offer).to_be_hidden()
    expect(offer).to_be_visible()


def test_continue_gives_way_to_the_reason_where_it_cannot_work(visit, site, tmp_path):
    unused = post(site, "", {"agent": "steady"})[1]
    post(site, f"/{unused}", None, "DELETE")
    reasons = {
        unused: "pi has no transcript of this session",
        stored(site, "uninstalled", instance="missing"): "pi is not on coatcheck's PATH",
        stored(site, "renamed", instance="former"): "former is no agent or instance",
        stored(site, "away", project=Project(tmp_path, tmp_path)): "run coatcheck ui in its project",
    }
    page = visit("/sessions")
    for session, reason in reasons.items():
        page.goto(f"{site.origin}/#/sessions/{session}")
        expect(page.locator(".composer")).to_contain_text(reason)
        expect(page.get_by_role("button", name="Continue this session")).to_have_count(0)


def test_a_missing_agent_is_marked_and_cancel_ends_a_slow_start(visit, site):
    page, earlier = visit("/sessions"), len(seen_by_agents(site.served.user.project))
    page.clock.install()
    press(page, "New session")
    expect(page.get_by_role("option", name="missing (not installed)")).to_have_attribute("disabled", "")
    page.locator("dialog").get_by_label("Agent").select_option("mute")
    press(page.locator("dialog"), "Start")
    expect(page.locator("dialog .launch")).to_contain_text("Starting mute")
    page.clock.fast_forward(20_000)
    expect(page.locator("dialog .launch")).to_contain_text("mute is slow to start")
    wait_until(lambda: [seen for seen in seen_by_agents(site.served.user.project)[earlier:] if len(seen["pids"]) > 1])
    with page.expect_response("**/page/chats") as started:
        press(page, "Cancel")
    assert started.value.json() == {"error": "the start was cancelled"}
    assert not any(map(is_running, seen_by_agents(site.served.user.project)[-1]["pids"]))


def test_enter_queues_while_the_agent_works_and_a_stop_holds_the_queue(visit, site):
    chat = post(site, "", {"agent": "steady"})[1]
    page = visit(f"/sessions/{chat}")
    say(page, "hang")
    for text in (f"first {TOKEN}", "second", "third"):
        expect(page.get_by_label("Message")).to_have_value("")
        page.get_by_label("Message").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".queue li").last).to_contain_text(text[:5])
    press(page, "Stop")
    expect(page.locator(".queue .aside")).to_have_text(["Not sent"] * 3)
    assert TOKEN not in page.content()
    press(page.locator(".queue li").nth(1), "Remove")
    expect(page.locator(".queue li")).to_have_count(2)
    press(page.locator(".queue li").first, "Send now")
    expect(page.locator(".step.prompt")).to_contain_text(["hang", "first MASKED_GITHUB_TOKEN", "third"])
    expect(page.locator(".step.prompt")).to_have_count(3)
    assert post(site, f"/{chat}", None, "DELETE")[0] == 200


def test_an_agent_that_freezes_or_dies_between_turns_is_told_of(visit, site):
    frozen, killed = post(site, "", {"agent": "steady"})[1], post(site, "", {"agent": "steady"})[1]
    for seen, number in zip(
        seen_by_agents(site.served.user.project)[-2:], (signal.SIGSTOP, signal.SIGKILL), strict=True
    ):
        os.kill(seen["pids"][0], number)
    post(site, f"/{frozen}/send", {"text": "hello"})
    page = visit(f"/sessions/{killed}")
    told = page.locator(".composer .explained")
    expect(told).to_contain_text(re.compile("ended unexpectedly.*exit code -9"))
    page.click(f'[data-key="open-{frozen}"]')
    expect(page.locator(".composer .badge")).to_have_text("Agent is silent")
    expect(told).to_contain_text("It may be frozen")
    press(page, "Stop")
    expect(told).to_contain_text("steady has not stopped yet")
    expect(told).to_contain_text("stopped answering, so it was ended")
    expect(page.get_by_role("button", name="Continue this session")).to_be_visible()


def test_an_approval_hides_no_character_and_leaves_stop_in_view(visit, site):
    chat = post(site, "", {"agent": "steady"})[1]
    page = visit(f"/sessions/{chat}", viewport={"width": 380, "height": 640})
    say(page, approval("echo \u202e\x1b[8m" + " and more" * 300))
    expect(page.locator(".request")).to_contain_text(r"echo \u202e\x1b[8m and more")
    expect(page.get_by_role("button", name="Stop")).to_be_in_viewport(ratio=1)
    assert post(site, f"/{chat}", None, "DELETE")[0] == 200


def test_a_draft_and_a_late_reply_stay_with_their_session(visit, site):
    first, second = (post(site, "", {"agent": "steady"})[1] for _ in range(2))
    page, held = visit(f"/sessions/{first}"), []
    page.route("**/send", lambda route: held.append(route))
    say(page, "question")
    page.click(f'[data-key="open-{second}"]')
    expect(page.get_by_label("Message")).to_have_value("")
    page.get_by_label("Message").fill("question")
    held[0].continue_()
    expect(page.locator(f'[data-key="open-{first}"]')).to_contain_text("Waiting for you")
    expect(page.locator(".request")).to_have_count(0)
    expect(page.get_by_label("Message")).to_have_value("question")
    page.click(f'[data-key="open-{first}"]')
    expect(page.locator(".request")).to_contain_text("Which one?")
    expect(page.get_by_label("Message")).to_have_value("")
    assert [post(site, f"/{each}", None, "DELETE")[0] for each in (first, second)] == [200, 200]


def test_refusals_name_their_cause_and_change_nothing(site):
    def refused(path, body, cause):
        status, result = post(site, path, body)
        assert status in (400, 404)
        assert cause in result["error"]

    refused("", {"agent": "/bin/sh"}, "choose an agent")
    refused("", {"agent": "steady", "approval": "maybe"}, "approval")
    refused("", {"agent": "steady", "profile": "../none"}, "profile")
    refused("", {"session": DEPLOY}, "no session")
    refused(f"/{DEPLOY}/send", {"text": "hello"}, "not open")
    chat = post(site, "", {"agent": "steady"})[1]
    refused("", {"session": chat}, "open already")
    refused(f"/{chat}/send", {"text": " \n"}, "empty")
    refused(f"/{chat}/send", {"text": "é" * (LONGEST_PROMPT // 2 + 1)}, "limit of 1 MiB")
    post(site, f"/{chat}/send", {"text": "question"})
    asked = waiting_request(site, chat)
    refused(f"/{chat}/approvals/{asked}", {"granted": True}, "no longer waits")
    for answers, cause in (([], "one answer"), ([[-1]], "choices"), ([[2]], "choices"), ([[0, 1]], "one choice")):
        refused(f"/{chat}/questions/{asked}", {"answers": answers}, cause)
    assert post(site, f"/{chat}/questions/{asked}", {"answers": None})[0] == 200

    # The agent uses the same id again, and a click on the old request must not answer the new one.
    post(site, f"/{chat}/send", {"text": "question"})
    assert waiting_request(site, chat) != asked
    refused(f"/{chat}/questions/{asked}", {"answers": ["late"]}, "no longer waits")
    assert {post(site, f"/{chat}/send", {"text": "later"})[0] for _ in range(MOST_QUEUED)} == {200}
    refused(f"/{chat}/send", {"text": "later"}, "messages are queued")
    refused(f"/{chat}/queue/none", {"send": True}, "no longer queued")
    assert post(site, f"/{chat}", None, "DELETE")[0] == 200


def test_sessions_are_bounded_and_end_with_the_viewer_even_while_they_start(tmp_path):
    def agents():
        return [json.loads(seen.read_text() or "{}") for seen in own.served.user.project.glob("seen-*.json")]

    with open_site(tmp_path, SCRIPTED_INSTANCES) as own, ThreadPoolExecutor(MOST_OPEN) as pool:
        pool.submit(post, own, "", {"agent": "mute"})
        while not agents():
            time.sleep(0.05)
        results = list(pool.map(lambda _: post(own, "", {"agent": "steady"}), range(MOST_OPEN)))
        assert sorted(status for status, _ in results) == [200] * (MOST_OPEN - 1) + [400]
        chat = next(result for status, result in results if status == 200)
        post(own, f"/{chat}/send", {"text": "question"})
        waiting_request(own, chat)
        processes = [psutil.Process(pid) for seen in agents() for pid in seen["pids"]]
        own.served.stop()
    assert own.served.process.returncode == 0
    assert len(processes) >= MOST_OPEN
    assert not [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_a_task_starts_with_each_slots_profile_and_stops_even_while_it_starts(visit, site):
    project, earlier = site.served.user.project, len(seen_by_agents(site.served.user.project))
    Profiles(site.workspace.home).write("wise", Profile("steady", model="wise-model"))
    page = visit("/tasks")
    press(page, "New task")
    press(page, "Create")
    expect(page.locator("dialog .problem")).to_have_text("A task needs a title.")
    page.get_by_label("Title").fill(f"Use {TOKEN}")
    for slot, agent in (("Planner and reviewer", "steady"), ("Implementer", "mute")):
        page.get_by_label(slot, exact=True).select_option(agent)
    page.get_by_label("Profile of Planner").select_option("wise")
    press(page, "Create")
    expect(page.locator(".slots .facts")).to_have_text(["steadywise", "mute"])

    press(page, "Start")
    page.get_by_label("In a git worktree").check()
    press(page.locator("dialog"), "Start")
    expect(page.locator(".task .notice")).to_contain_text(re.compile("could not be started.*needs a git repository"))
    press(page, "Start")
    press(page.locator("dialog"), "Start")
    expect(page.locator(".slots .badge")).to_have_text(["Waiting for its turn", "Starting"])
    wait_until(lambda: len(seen_by_agents(project)) == earlier + 2)
    press(page, "Stop")
    expect(page.locator(".task .notice")).to_have_text("You stopped the task. Start it to go on from here.")
    planner, implementer = seen_by_agents(project)[earlier:]
    assert ("wise-model" in planner["arguments"], "wise-model" in implementer["arguments"]) == (True, False)
    assert not any(map(is_running, planner["pids"] + implementer["pids"]))
    assert TOKEN not in page.content()
