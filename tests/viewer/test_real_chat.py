"""The chat with a real agent. The browser runs in the agent's network namespace."""

import json
import shlex
import subprocess

from playwright.sync_api import expect

from tests.support.agents import ANSWER, Desk, Shell
from tests.support.cli import COATCHECK, require
from tests.support.secrets import AWKWARD
from tests.viewer.chromium import CHROMIUM, open_chromium
from tests.viewer.site import ENV_FILE, press


def test_codex_asks_with_a_placeholder_and_runs_with_the_value(tmp_path):
    require(CHROMIUM, "Chromium is not installed")
    with Desk(tmp_path) as desk:
        desk.prepare("codex")
        desk.write(".env", ENV_FILE)
        desk.model.will(lambda request: Shell(f"printf %s {request.placeholder('DB_PASSWORD')} > out"))
        served = desk.start(COATCHECK, "serve", "--port=0", "--json", *desk.upstreams, stdout=subprocess.PIPE)
        inside = desk.write("~/chromium", f'#!/bin/sh\nexec {shlex.join([*desk.network.prefix, CHROMIUM])} "$@"\n')
        inside.chmod(0o700)
        with open_chromium(inside) as browser:
            page = browser.new_page(locale="en-US")
            page.goto(json.loads(served.stdout.readline())["viewer"] + "#/sessions")
            press(page, "New session")
            page.locator("dialog").get_by_label("Agent").select_option("codex")
            press(page, "Start")
            page.get_by_label("Message").fill(f"Save the password {AWKWARD}")
            press(page, "Send")
            expect(page.locator(".request")).to_contain_text("printf %s", timeout=60_000)
            assert "MASKED_DB_PASSWORD" in page.inner_text(".request")
            assert AWKWARD[:5] not in page.content()
            assert not (desk.project / "out").exists()
            press(page, "Allow")
            expect(page.locator(".answer")).to_have_text(ANSWER)
            assert (desk.project / "out").read_text() == AWKWARD
            assert AWKWARD[:5] not in page.content()
        served.terminate()
        assert served.wait(30) == 0
