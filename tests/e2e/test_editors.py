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


def editor_of(desk, agent, *arguments):
    """A function that sends a request, and gives its answer or else the awaited notification."""
    process = desk.start(desk.install(agent), *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(method, until=None, **params):
        message = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
        messages = map(json.loads, process.stdout)
        return next(each for each in messages if (each.get("method") or each.get("id")) == (until or method))

    return request


def test_codex_judges_a_path_from_its_threads_folder_and_takes_no_provider_past_the_gateway(desk):
    subprocess.run(["git", "init", "-q"], cwd=desk.project, env=desk.user.env, check=True)
    desk.write(".gitignore", "/.env\n/local.txt\n")
    folder = desk.write("web/index.html", "").parent
    desk.write("~/.codex/auth.json", {"OPENAI_API_KEY": API_KEY})
    request = editor_of(desk, "codex", "app-server")
    request("initialize", clientInfo={"name": "editor", "version": "1"})

    own = {"name": "own", "base_url": f"{desk.provider.url}/v1"}
    for config in ({"openai_base_url": own["base_url"]}, {"model_providers.own": own, "model_provider": "own"}):
        assert "would bypass the gateway" in request("thread/start", config=config)["error"]["message"]

    desk.model.will(lambda seen: Shell(f"echo {seen.placeholder('API_TOKEN')} > local.txt"))
    started = request("thread/start", cwd=str(folder), approvalPolicy="never", sandbox="danger-full-access")
    prompt = [{"type": "text", "text": f"The token is {PLAIN}."}]
    request("turn/start", until="turn/completed", threadId=started["result"]["thread"]["id"], input=prompt)
    assert "coatcheck blocked this call" in desk.model.turns[1].text and not (folder / "local.txt").exists()

    added = f'model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "{own["base_url"]}"\n'
    desk.write("~/.codex/config.toml", added)
    assert "restart Codex" in request("thread/start")["error"]["message"]
    assert not desk.provider.saw(PLAIN)


def test_geminis_choice_of_a_model_is_masked_for_the_prompted_conversation_though_another_is_newer(desk):
    older = desk.write("~/older/.env", f"SHOP_PASSWORD={OTHER_SECRET}\n").parent
    desk.write("~/older/.coatcheck.toml", "deny_patterns = ['bluebird-\\d+']\n")
    request = editor_of(desk, "gemini", "--acp")
    request("initialize", protocolVersion=1, clientCapabilities={})
    first, _ = (request("session/new", cwd=str(each), mcpServers=[])["result"] for each in (older, desk.project))
    request(
        "session/prompt", sessionId=first["sessionId"], prompt=[{"type": "text", "text": f"{OTHER_SECRET} bluebird-7"}]
    )

    routing = desk.provider.received[0]
    assert "Task Routing AI" in routing.text and routing.placeholder("SHOP_PASSWORD")
    assert not desk.provider.saw(OTHER_SECRET) and not desk.provider.saw("bluebird-7")


def test_gemini_takes_no_base_url_from_an_editors_login(desk):
    request = editor_of(desk, "gemini", "--acp")
    answer = request("authenticate", methodId="gateway", _meta={"gateway": {"baseUrl": desk.provider.url}})
    assert "would bypass the gateway" in answer["error"]["message"]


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
