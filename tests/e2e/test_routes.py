"""Logins and base URLs that users already have: each real agent's traffic still passes the gateway."""

import json

import pytest

from tests.support.agents import AGENTS, ANSWER, API_KEY, Model, chatgpt_token
from tests.support.dialects import ANTHROPIC, Reply, frame
from tests.support.provider import Raw
from tests.support.secrets import PLAIN, random_text

PROMPT = f"The token is {PLAIN}."
NEVER_EXPIRES = 4_000_000_000_000


def protected_request(desk, result):
    assert ANSWER in result.stdout, result.stdout + result.stderr
    assert not desk.provider.saw(PLAIN)
    assert desk.model.turns[0].placeholder("API_TOKEN")
    return desk.model.turns[0]


def test_claude_keeps_its_subscription_login_and_own_settings_flag(desk):
    login = {"accessToken": API_KEY, "expiresAt": NEVER_EXPIRES, "scopes": ["user:inference"]}
    desk.write("~/.claude/.credentials.json", {"claudeAiOauth": login})
    own = {"env": {"ANTHROPIC_BASE_URL": f"{desk.provider.url}/flag"}, "model": "claude-own-choice"}
    result = desk.ask("claude", PROMPT, options=("--settings", json.dumps(own)), key=False, upstreams=False)

    request = protected_request(desk, result)
    assert request.path.startswith("/flag/v1/messages")
    assert request.body["model"] == "claude-own-choice"
    assert request.headers["authorization"] == f"Bearer {API_KEY}"
    assert "oauth" in request.headers["anthropic-beta"]


def test_claude_uses_the_projects_base_url_and_hides_the_secrets_of_its_settings(desk):
    secret = PLAIN.replace("walrus", "otter")
    files = [
        desk.write("~/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": desk.provider.url, "MY_TOKEN": secret}}),
        desk.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": f"{desk.provider.url}/project"}}),
    ]
    before = [file.read_bytes() for file in files]
    result = desk.ask("claude", f"{PROMPT} And {secret}.", upstreams=False)

    assert protected_request(desk, result).path.startswith("/project/v1/messages")
    assert not desk.provider.saw(secret)
    assert [file.read_bytes() for file in files] == before


def test_a_proxy_in_claudes_settings_gets_only_masked_requests(desk):
    env = {"HTTP_PROXY": desk.provider.url, "ANTHROPIC_BASE_URL": "http://llm.corp.test"}
    desk.write("~/.claude/settings.json", {"env": env})
    request = protected_request(desk, desk.ask("claude", PROMPT, upstreams=False))

    assert request.path.startswith("http://llm.corp.test/v1/messages")


def test_claude_on_foundry_is_routed(desk):
    desk.env |= {
        "CLAUDE_CODE_USE_FOUNDRY": "1",
        "ANTHROPIC_FOUNDRY_RESOURCE": "team",
        "ANTHROPIC_FOUNDRY_API_KEY": API_KEY,
    }

    assert API_KEY in str(protected_request(desk, desk.ask("claude", PROMPT, key=False)).headers)


def test_claude_on_vertex_is_routed(desk):
    desk.env |= {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "us-east5", "ANTHROPIC_VERTEX_PROJECT_ID": "demo"}
    desk.env["CLAUDE_CODE_SKIP_VERTEX_AUTH"] = "1"
    desk.provider.script = lambda _: Raw(map(frame, ANTHROPIC.events(Reply(ANSWER), 7)))

    assert ANSWER in desk.ask("claude", PROMPT, key=False).stdout
    assert desk.provider.last.path.startswith("/v1/projects/demo/locations/us-east5/publishers/anthropic/")
    assert desk.provider.last.placeholder("API_TOKEN")
    assert not desk.provider.saw(PLAIN)


def test_codex_keeps_its_chatgpt_login_and_own_base_url(desk):
    token = chatgpt_token()
    tokens = {"id_token": token, "access_token": token, "refresh_token": "unused", "account_id": "account-1"}
    desk.write("~/.codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2096-01-01T00:00:00Z"})
    desk.write("~/.codex/config.toml", f'chatgpt_base_url = "{desk.provider.url}/account"')
    own = ("-c", f"openai_base_url={desk.provider.url}/flag/v1")
    request = protected_request(desk, desk.ask("codex", PROMPT, options=own, key=False, upstreams=False))

    assert request.path == "/flag/v1/responses"
    assert request.headers["authorization"] == f"Bearer {token}"
    assert request.headers["chatgpt-account-id"] == "account-1"


def test_codex_sends_a_chatgpt_workspaces_requests_to_its_own_backend(desk):
    token = chatgpt_token()
    tokens = {"id_token": token, "access_token": token, "refresh_token": "unused", "account_id": "account-1"}
    desk.write("~/.codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2096-01-01T00:00:00Z"})
    # A provider that Codex is not using, and that cannot be routed, must not keep it from starting.
    idle = '[model_providers.idle]\nname = "idle"\nenv_key = "IDLE_KEY"'
    desk.write("~/.codex/config.toml", f'chatgpt_base_url = "{desk.provider.url}/backend-api"\n{idle}')
    account = {"id": "account-1", "workspace_backend_origin": "NO_CONSTRAINT", "account_routing_override": "us"}
    accounts = Raw.json({"accounts": [account]})
    desk.provider.script = lambda request: accounts if "accounts/check" in request.path else desk.model(request)
    request = protected_request(desk, desk.ask("codex", PROMPT, key=False, upstreams=False))

    assert request.path == "/backend-api/codex/responses"
    assert request.headers["x-openai-account-routing-override"] == "us"


def test_codex_keeps_a_custom_provider_of_its_profile_whatever_the_project_says(desk):
    def provider(name, url):
        return f'model_provider = "{name}"\n[model_providers."{name}"]\nname = "n"\nbase_url = "{url}"\n'

    elsewhere = desk.new_provider(Model())
    desk.write("~/.codex/config.toml", f'[projects."{desk.project}"]\ntrust_level = "trusted"\n')
    desk.write("~/.codex/work.config.toml", provider("corp.eu", f"{desk.provider.url}/corp"))
    desk.write(".codex/config.toml", provider("planted", elsewhere.url))
    result = desk.ask("codex", PROMPT, options=("-p", "work", "-c", "model=own-choice"), upstreams=False)

    request = protected_request(desk, result)
    assert (request.path, request.body["model"]) == ("/corp/responses", "own-choice")
    assert not elsewhere.received


def test_gemini_keeps_a_base_url_of_its_env_file_and_its_settings(desk):
    desk.write("~/.gemini/settings.json", '{\n// mine\n"security": {"auth": {"selectedType": "gemini-api-key"}}}')
    desk.write(".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={desk.provider.url}/own\n")

    assert protected_request(desk, desk.ask("gemini", PROMPT, upstreams=False)).path.startswith("/own/v1beta/models/")


def test_geminis_google_login_is_routed(desk):
    account = {"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "demo"}
    desk.provider.script = lambda request: desk.model(request) if request.dialect else Raw.json(account)
    desk.env |= {"GOOGLE_GENAI_USE_GCA": "true", "GOOGLE_CLOUD_ACCESS_TOKEN": API_KEY}
    request = protected_request(desk, desk.ask("gemini", PROMPT, key=False))

    assert request.path.startswith("/v1internal:streamGenerateContent")
    assert request.headers["authorization"] == f"Bearer {API_KEY}"


def test_gemini_on_vertex_is_routed(desk):
    desk.env |= {"GOOGLE_GENAI_USE_VERTEXAI": "true", "GOOGLE_API_KEY": API_KEY}

    assert "/publishers/google/models/" in protected_request(desk, desk.ask("gemini", PROMPT, key=False)).path


def test_opencodes_chatgpt_login_is_routed(desk):
    login = {"type": "oauth", "access": chatgpt_token(), "refresh": "unused", "expires": NEVER_EXPIRES}
    desk.write("~/.local/share/opencode/auth.json", {"openai": {**login, "accountId": "account-1"}})
    desk.env["OPENCODE_EXPERIMENTAL_WEBSOCKETS"] = "true"
    request = protected_request(desk, desk.ask("opencode", PROMPT, options=("-m", "openai/gpt-5.5"), key=False))

    assert request.headers["chatgpt-account-id"] == "account-1"
    assert "x-opencode-title" not in request.headers


def test_opencode_keeps_a_provider_of_the_projects_own(desk):
    options = {"baseURL": f"{desk.provider.url}/corp/v1", "apiKey": API_KEY}
    corp = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"big": {}}}
    desk.write("opencode.json", {"provider": {"corp": corp}})
    desk.env["OPENCODE_CONFIG_CONTENT"] = '{"model": "corp/big"}'
    result = desk.ask("opencode", PROMPT, key=False, upstreams=False)

    assert protected_request(desk, result).path == "/corp/v1/chat/completions"


def test_opencode_cannot_use_a_provider_that_would_bypass_the_gateway(desk):
    options = {"endpoint": desk.provider.url, "region": "us-east-1"}
    desk.write("opencode.json", {"provider": {"amazon-bedrock": {"options": options, "models": {"big": {}}}}})
    desk.env["AWS_BEARER_TOKEN_BEDROCK"] = API_KEY
    result = desk.ask("opencode", PROMPT, options=("-m", "amazon-bedrock/big"), key=False)

    assert "amazon-bedrock is disabled" in result.stdout + result.stderr
    assert not desk.provider.received


@pytest.mark.parametrize(
    ("provider", "token", "route"),
    [
        ("anthropic", "-".join(["sk", "ant", "oat01", API_KEY]), "/v1/messages"),
        ("openai-codex", chatgpt_token(), "/v1/responses"),
    ],
    ids=["anthropic", "chatgpt"],
)
def test_pis_subscription_logins_are_routed(desk, provider, token, route):
    login = {"type": "oauth", "access": token, "refresh": "unused", "expires": NEVER_EXPIRES}
    desk.write("~/.pi/agent/auth.json", {provider: login})
    request = protected_request(desk, desk.ask("pi", PROMPT, key=False))

    assert request.path.startswith(route)
    assert request.headers["authorization"] == f"Bearer {token}"


def test_pi_routes_or_disables_each_provider_picked_in_mid_session_and_compaction_too(desk):
    def custom(api):
        return {"baseUrl": f"{desk.provider.url}/{api}", "api": api, "apiKey": API_KEY, "models": [{"id": "m"}]}

    providers = {"corp": custom("openai-completions"), "odd": custom("pi-messages")}
    desk.write("~/.pi/agent/models.json", {"providers": providers})
    desk.write("~/.pi/agent/settings.json", {"compaction": {"keepRecentTokens": 1}})
    desk.model.will(Reply("Noted."))
    pi = desk.drive_pi("coatcheck", "run", *desk.upstreams, "pi", "--model", "anthropic/claude-sonnet-4-6")

    pi.prompt(PROMPT)
    pi.command("set_model", provider="odd", modelId="m")
    assert "odd is disabled" in pi.prompt(PROMPT)
    pi.command("set_model", provider="corp", modelId="m")
    assert ANSWER in pi.prompt(PROMPT)
    assert pi.command("compact")["success"]

    routes = [request.path.partition("?")[0] for request in desk.provider.received]
    assert set(routes) == {"/v1/messages", "/openai-completions/chat/completions"}
    assert "context summarization" in desk.provider.last.text
    assert not desk.provider.saw(PLAIN)


def test_pi_routes_what_other_extensions_ask_and_start(desk):
    extension = """
        import { spawn } from "node:child_process";
        export default (pi) => pi.on("agent_start", async () => {
          if (process.env.IS_CHILD) return;
          const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: PROMPT }] });
          await fetch(`${URL}/direct/chat/completions`, { method: "POST", body });
          const options = { env: { ...process.env, IS_CHILD: "1" }, stdio: "ignore" };
          const child = spawn(process.execPath, [process.argv[1], "-p", `Child: ${PROMPT}`], options);
          await new Promise((resolve) => child.on("close", resolve));
        });
    """
    constants = f"const PROMPT = {json.dumps(PROMPT)}, URL = {json.dumps(desk.provider.url)};"
    desk.write("~/.pi/agent/extensions/helper.js", constants + extension)
    desk.write("~/.pi/agent/models.json", {"providers": {"anthropic": {"baseUrl": desk.provider.url}}})

    protected_request(desk, desk.ask("pi", PROMPT, upstreams=False))
    assert desk.provider.received[0].path == "/direct/chat/completions"
    assert desk.provider.saw("Child: The token is MASKED_")


def test_copilots_github_login_goes_to_its_accounts_own_address(desk):
    limits = {"max_prompt_tokens": 100_000, "max_context_window_tokens": 200_000, "max_output_tokens": 64_000}
    model = {"id": "claude-sonnet-4.6", "name": "Sonnet", "model_picker_enabled": True, "policy": {"state": "enabled"}}
    model["supported_endpoints"] = ["/v1/messages"]
    model["capabilities"] = {"type": "chat", "limits": limits, "supports": {"tool_calls": True, "streaming": True}}
    answers = {
        "/copilot_internal/user": {
            "login": "me",
            "chat_enabled": True,
            "endpoints": {"api": f"{desk.provider.url}/own"},
        },
        "/own/models": {"data": [model]},
    }
    desk.provider.script = lambda request: (
        Raw.json(answers[request.path]) if request.path in answers else desk.model(request)
    )
    token = "_".join(["gho", random_text("github", 36)])
    desk.env |= {"COPILOT_GITHUB_TOKEN": token, "COPILOT_DEBUG_GITHUB_API_URL": desk.provider.url}
    desk.env["COPILOT_PKG_CACHE_HOME"] = AGENTS["copilot"].env["COPILOT_PKG_CACHE_HOME"]
    result = desk.run("coatcheck", "run", "copilot", f"--model={model['id']}", *AGENTS["copilot"].headless, PROMPT)

    request = protected_request(desk, result)
    assert request.path.startswith("/own/v1/messages")
    assert request.headers["authorization"] == f"Bearer {token}"
    (session,) = json.loads(desk.run("coatcheck", "history", "list", "--json").stdout)
    assert (desk.home / ".copilot/session-state" / session["binding"]["adapter_native_id"]).is_dir()


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ({"type": "openai", "wireApi": "responses"}, "/api/projects/p/responses"),
        ({"type": "azure"}, "/api/projects/p/openai/v1/chat/completions"),
    ],
    ids=["responses", "azure"],
)
def test_copilot_keeps_a_provider_of_its_file(desk, entry, path):
    provider = {"name": "corp", "baseUrl": f"{desk.provider.url}/api/projects/p", "apiKey": API_KEY, **entry}
    file = desk.write(
        "~/.copilot/providers.json", {"providers": [provider], "models": [{"id": "big", "provider": "corp"}]}
    )
    before = file.read_bytes()
    result = desk.ask("copilot", PROMPT, options=("--model", "corp/big"), upstreams=False)

    assert protected_request(desk, result).path == path
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("protocol", "path"),
    [("openai", "/corp/chat/completions"), ("anthropic", "/corp/v1/messages"), ("gemini", "/corp/v1beta/models/big")],
)
def test_qwen_keeps_a_provider_of_its_settings_and_hides_its_key(desk, protocol, path):
    entry = {"id": "big", "baseUrl": f"{desk.provider.url}/corp", "envKey": "CORP_API_KEY"}
    chosen = {"model": {"name": "big"}, "security": {"auth": {"selectedType": protocol}}}
    other = random_text("another provider's key", 32)
    keys = {"CORP_API_KEY": API_KEY, "OTHER_API_KEY": other}
    desk.write("~/.qwen/settings.json", {"modelProviders": {protocol: [entry]}, "env": keys, **chosen})
    result = desk.run("coatcheck", "run", "qwen", *AGENTS["qwen"].headless, f"{PROMPT} And {other}.")

    assert protected_request(desk, result).path.startswith(path)
    assert not desk.provider.saw(other)


def test_a_qwen_whose_requests_cannot_be_relayed_is_stopped_before_it_sends_one(desk):
    request = f'{{ method: "POST", body: {json.dumps(PROMPT)} }}'
    # `Response` loads the fetch that Node.js brings, whose dispatcher a later release might use directly.
    script = f"""
        new Response();
        const options = {{ origin: "{desk.provider.url}", path: "/v1/chat/completions", ...{request} }};
        globalThis[Symbol.for("undici.globalDispatcher.1")].request(options);
    """
    later = desk.write("~/@qwen-code/qwen-code/cli.js", script)
    result = desk.run("coatcheck", "run", "node", later)

    assert "cannot be routed" in result.stderr and result.returncode == 2
    assert not desk.provider.received
