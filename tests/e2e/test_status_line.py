"""The status line, in a real terminal."""

import re

import pytest

from tests.support.agents import ANSWER, API_KEY, Shell
from tests.support.cli import COATCHECK
from tests.support.secrets import PLAIN
from tests.support.terminal import Terminal

READY = {"claude": "0 secrets hidden", "pi": "0 secrets hidden", "opencode": "Ask anything"}
UNKNOWN = "mulberry-thicket"


def skip_claudes_questions(desk):
    trusted = {str(desk.project): {"hasTrustDialogAccepted": True}}
    approved = {"approved": [API_KEY[-20:]]}
    desk.write(
        "~/.claude.json", {"hasCompletedOnboarding": True, "projects": trusted, "customApiKeyResponses": approved}
    )
    own = {"type": "command", "command": "grep -q session_id && printf '%s line' \"my own\"", "refreshInterval": 1}
    desk.write("~/.claude/settings.json", {"statusLine": own})


@pytest.mark.parametrize("agent", READY)
def test_it_counts_the_hidden_secrets_and_shows_a_blocked_call_and_an_exposure(desk, agent):
    desk.prepare(agent)
    skip_claudes_questions(desk)
    desk.model.will(lambda request: Shell(f"echo {request.placeholder('API_TOKEN')} > NOTES.md"))
    options = ["--permission-mode=acceptEdits"] if agent == "claude" else []
    with Terminal(desk.start, COATCHECK, "run", *desk.upstreams, agent, *options) as terminal:
        terminal.wait_for(READY[agent])
        terminal.type(f"Send {PLAIN} to {UNKNOWN}.")
        terminal.wait_for(UNKNOWN)
        terminal.type("\r")
        for words in (ANSWER, "blocked API_TOKEN going to NOTES.md", "coatcheck vault permit"):
            terminal.wait_for(words)
        if agent != "opencode":  # Its toast has room for one thing at a time.
            assert re.search("coatcheck: [12] secrets? hidden", terminal.screen)
        if agent == "claude":
            assert "my own line" in terminal.screen

        assert desk.run(COATCHECK, "vault", "add", "LATE", stdin=UNKNOWN).returncode == 0
        terminal.wait_for("warning: LATE")
    assert not desk.provider.saw(PLAIN)


def test_a_setting_turns_it_off(desk):
    desk.user.configure("status_line = false")
    claude = desk.write("~/bin/claude", '#!/bin/sh\ncat "$2"; echo; echo end')
    claude.chmod(0o755)
    with Terminal(desk.start, COATCHECK, "run", claude) as terminal:
        terminal.expect("ANTHROPIC_BASE_URL")
        terminal.expect("end")
        assert "statusLine" not in terminal.text
