"""The chat with a real agent. The browser runs in the agent's network namespace."""

import json
import shlex
import subprocess
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.agents import ANSWER, Desk, Shell
from tests.support.cli import COATCHECK, require
from tests.support.dialects import Reply, frame
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD
from tests.viewer.chromium import CHROMIUM, open_chromium
from tests.viewer.site import ENV_FILE, press


@contextmanager
def chatting(folder, agent):
    require(CHROMIUM, "Chromium is not installed")
    with Desk(folder) as desk:
        desk.prepare(agent)
        desk.write(".env", ENV_FILE)
        served = desk.start(COATCHECK, "serve", "--port=0", "--json", *desk.upstreams, stdout=subprocess.PIPE)
        inside = desk.write("~/chromium", f'#!/bin/sh\nexec {shlex.join([*desk.network.prefix, CHROMIUM])} "$@"\n')
        inside.chmod(0o700)
        with open_chromium(inside) as browser:
            page = browser.new_page(locale="en-US")
            page.goto(json.loads(served.stdout.readline())["viewer"] + "#/sessions")
            press(page, "New session")
            page.locator("dialog").get_by_label("Agent").select_option(agent)
            press(page, "Start")
            yield desk, page
        served.terminate()
        assert served.wait(30) == 0


def send(page, text):
    page.get_by_label("Message").fill(text)
    press(page, "Send")


def paused(go_on):
    """A step whose reply halts in its middle."""

    def chunks(request):
        reply = Reply(f"Using **{request.placeholder('DB_PASSWORD')}** now. {'And so on. ' * 20}The end.")
        frames = list(map(frame, request.dialect.events(reply, 7, "m")))
        yield from frames[: len(frames) // 2]
        go_on.wait(120)
        yield from frames[len(frames) // 2 :]

    return lambda request: Raw(chunks(request))


def test_codex_asks_with_a_placeholder_and_runs_with_the_value(tmp_path):
    with chatting(tmp_path, "codex") as (desk, page):
        desk.model.will(lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > out"))
        send(page, f"Save the password {AWKWARD}")
        expect(page.locator(".request")).to_contain_text("printf %s", timeout=60_000)
        assert "MASKED_DB_PASSWORD" in page.inner_text(".request")
        assert AWKWARD[:5] not in page.content()
        assert not (desk.project / "out").exists()
        press(page, "Allow")
        expect(page.locator(".answer")).to_have_text(ANSWER)
        assert (desk.project / "out").read_text() == AWKWARD
        assert AWKWARD[:5] not in page.content()


def test_a_reply_streams_masked_and_one_that_is_stopped_has_not_failed(tmp_path):
    first, second = threading.Event(), threading.Event()
    with chatting(tmp_path, "codex") as (desk, page):
        desk.model.will(paused(first), paused(second))
        send(page, f"Use the password {AWKWARD}")
        expect(page.locator(".coming strong")).to_contain_text("MASKED_DB_PASSWORD", timeout=60_000)
        expect(page.locator(".answer")).to_have_count(0)
        assert AWKWARD[:5] not in page.content()
        first.set()
        expect(page.locator(".answer")).to_contain_text("The end.")
        expect(page.locator(".coming")).to_be_hidden()

        send(page, "Again")
        expect(page.locator(".coming")).to_be_visible()
        press(page, "Stop")
        expect(page.locator(".step.stopped")).to_be_visible()
        send(page, "Go on")
        expect(page.locator(".answer").last).to_have_text(ANSWER)
        expect(page.locator(".step.stopped, .step.error")).to_have_text(["Stopped"])
        second.set()
