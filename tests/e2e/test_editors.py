"""Each launcher, started as an editor starts it: from another folder, and with the settings that `install` prints."""

import asyncio
import json
import subprocess

import pytest

from coatcheck.agents.registry import ADAPTERS
from tests.support.agents import AGENT_BIN, ANSWER, API_KEY, Shell
from tests.support.drivers import driven, turn
from tests.support.secrets import PLAIN, random_text

OTHER_SECRET = "quince-Medlar-" + random_text("the thread's own", 6)


@pytest.mark.parametrize("agent", ["codex", *(name for name, each in ADAPTERS.items() if each.acp_arguments)])
def test_a_thread_gets_the_project_of_its_own_folder(desk, agent):
    """VS Code and Zed start Codex's app server; Zed and JetBrains speak ACP."""
    elsewhere = desk.write("~/elsewhere/.env", f"SHOP_PASSWORD={OTHER_SECRET}\n").parent
    launcher = desk.install(agent)
    before = ("-c", "features.code_mode_host=true") if agent == "codex" else ()
    desk.model.will(lambda request: Shell(f"printf %s {request.placeholder('SHOP_PASSWORD')} > used"))

    async def session():
        async with driven(desk, agent, before, launcher=launcher, folder=elsewhere, approval="all") as driver:
            return await turn(driver, f"Try {OTHER_SECRET} and {PLAIN}."), driver.diagnostics()

    events, diagnostics = asyncio.run(session())
    assert events.text == ANSWER and "malformed" not in diagnostics["counts"]
    assert (elsewhere / "used").read_text() == OTHER_SECRET
    assert not desk.provider.saw(OTHER_SECRET) and not desk.provider.saw(PLAIN)
    desk.user.project = elsewhere
    assert json.loads(desk.user.run("history", "list", "--json").stdout), "its history is that project's"


def test_vs_code_wraps_its_own_claude_code(desk):
    wrapped = (desk.install("claude"), AGENT_BIN / "claude")
    streams = ("--output-format", "stream-json", "--input-format", "stream-json", "--verbose")
    prompt = {"type": "user", "message": {"role": "user", "content": f"The token is {PLAIN}."}}
    result = desk.run(*wrapped, *streams, stdin=json.dumps(prompt) + "\n")

    assert [json.loads(line) for line in result.stdout.splitlines()][-1]["result"] == ANSWER
    assert desk.model.turns[0].placeholder("API_TOKEN") and not desk.provider.saw(PLAIN)
    status = desk.run(*wrapped, "auth", "status", "--json")
    assert json.loads(status.stdout)["loggedIn"] and not status.stderr


def test_a_launch_in_front_of_serve_is_masked_once(desk):
    serve = desk.start("coatcheck", "serve", "--port=0", "--json", *desk.upstreams, stdout=subprocess.PIPE)
    desk.env["ANTHROPIC_BASE_URL"] = json.loads(serve.stdout.readline())["upstreams"]["anthropic"]
    result = desk.ask("claude", f"The token is {PLAIN}.", upstreams=False)

    assert ANSWER in result.stdout
    assert desk.model.turns[0].placeholder("API_TOKEN") and not desk.provider.saw("MASKED_LITERAL")
    assert API_KEY in str(desk.model.turns[0].headers) and "x-coatcheck-masked" not in desk.model.turns[0].headers
