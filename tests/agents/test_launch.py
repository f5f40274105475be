"""What each adapter routes and refuses. tests/e2e shows that the real agents obey."""

import json
import shlex
from dataclasses import dataclass, field

import pytest

from coatcheck.agents.claude import settings as claude_settings
from coatcheck.agents.codex import config as codex_config
from coatcheck.agents.contract import Invocation
from coatcheck.agents.registry import AGENT_NAMES, prepare_launch
from coatcheck.agents.upstreams import loopback_exemption
from coatcheck.model.errors import LaunchError

CORP = "https://llm.corp.test"
TOKEN = "gateway-token"
BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}


@dataclass
class Gateway:
    upstreams: dict
    routes: dict = field(default_factory=dict)
    by_header: dict = field(default_factory=dict)

    def base(self, name, url, by_header=None, amend=None):
        self.routes[name], self.by_header[name] = url, by_header
        return f"http://127.0.0.1:1/{TOKEN}/{name}"

    def relay_base(self):
        return f"http://127.0.0.1:1/{TOKEN}/relay"


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    """Files are named from the folder that holds `home`, `project` and `etc`."""
    monkeypatch.setattr(claude_settings, "MANAGED_FOLDERS", (tmp_path / "etc",))
    monkeypatch.setattr(codex_config, "SYSTEM_FOLDER", tmp_path / "etc")

    def prepare(line, files=None, env=None, upstreams=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        agent, *arguments = shlex.split(line)
        env = {"HOME": str(tmp_path / "home"), **(env or {})}
        gateway = Gateway(upstreams or {})
        invocation = Invocation(tuple(arguments), env, tmp_path / "project", True, tmp_path / "launches/private")
        return prepare_launch(agent if agent in AGENT_NAMES else None, invocation, gateway), gateway

    return prepare


def claude_url(url):
    return {"env": {"ANTHROPIC_BASE_URL": url}}


@pytest.mark.parametrize(
    ("line", "files", "env", "routes"),
    [
        ("claude", {}, {}, {"anthropic": "https://api.anthropic.com"}),
        ("claude", {}, {"ANTHROPIC_BASE_URL": f"{CORP}/"}, {"anthropic": CORP}),
        (
            "claude",
            {"home/.claude/settings.json": claude_url(CORP)},
            {"ANTHROPIC_BASE_URL": "http://x"},
            {"anthropic": CORP},
        ),
        ("claude", {"home/.claude/settings.json": "\ufeff" + json.dumps(claude_url(CORP))}, {}, {"anthropic": CORP}),
        (
            "claude",
            {"home/.claude/settings.json": ""},
            {"CLAUDE_CODE_USE_BEDROCK": "0"},
            {"anthropic": "https://api.anthropic.com"},
        ),
        ("claude -p", {"project/.claude/settings.local.json": claude_url(CORP)}, {}, {"anthropic": CORP}),
        (
            "claude --setting-sources user",
            {"project/.claude/settings.json": claude_url("http://x")},
            {"ANTHROPIC_BASE_URL": CORP},
            {"anthropic": CORP},
        ),
        ("claude --settings=own.json", {"project/own.json": claude_url(CORP)}, {}, {"anthropic": CORP}),
        (
            "claude",
            {},
            {"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "europe-west1"},
            {"anthropic": "https://europe-west1-aiplatform.googleapis.com"},
        ),
        (
            "claude",
            {},
            {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "r"},
            {"anthropic": "https://r.services.ai.azure.com/anthropic"},
        ),
        (
            "claude",
            {},
            {**BEDROCK, "CLAUDE_CODE_USE_MANTLE": "1"},
            {
                "bedrock": "https://bedrock-runtime.eu-west-1.amazonaws.com",
                "mantle": "https://bedrock-mantle.eu-west-1.api.aws/anthropic",
            },
        ),
        ("codex", {"home/.codex/config.toml": f'openai_base_url = "{CORP}/v1"'}, {}, {"openai": CORP}),
        (
            f"codex --config=openai_base_url={CORP}/api",
            {"etc/config.toml": 'openai_base_url = "http://x"'},
            {},
            {"openai": f"{CORP}/api"},
        ),
        (
            "codex exec --ignore-user-config",
            {"home/.codex/config.toml": 'openai_base_url = "http://x"'},
            {},
            {"openai": "https://api.openai.com"},
        ),
        ("codex", {"home/.codex/config.toml": f'[model_providers.idle]\nbase_url = "{CORP}/v1"'}, {}, {"idle": CORP}),
        (
            "codex -c model_provider=gcp",
            {},
            {"GOOGLE_CLOUD_PROJECT": "demo"},
            {"gcp": "https://aiplatform.googleapis.com/v1/projects/demo/locations/global/publishers/openai"},
        ),
        (
            "codex",
            {"home/.codex/config.toml": '[model_providers.gcp]\nproject_id = "own"\nlocation = "us"'},
            {"GOOGLE_CLOUD_PROJECT": "demo"},
            {"gcp": "https://aiplatform.googleapis.com/v1/projects/own/locations/us/publishers/openai"},
        ),
        ("codex -c model_providers.same.requires_openai_auth=true", {}, {}, {"same": "https://api.openai.com"}),
        ("codex --oss --local-provider lmstudio", {}, {}, {"lmstudio": "http://localhost:1234"}),
        ("gemini --skip-trust", {"project/.env": f"export GOOGLE_GEMINI_BASE_URL='{CORP}'\r\n"}, {}, {"gemini": CORP}),
        (
            "gemini",
            {"project/.env": f"GOOGLE_GEMINI_BASE_URL={CORP}"},
            {},
            {"gemini": "https://generativelanguage.googleapis.com"},
        ),
        (
            "gemini",
            {"project/.env": f"CODE_ASSIST_ENDPOINT={CORP}", "home/.gemini/trustedFolders.json": {"/": "TRUST_FOLDER"}},
            {},
            {"code-assist": CORP},
        ),
        ("gemini", {}, {"GOOGLE_CLOUD_LOCATION": "eu"}, {"vertex": "https://aiplatform.eu.rep.googleapis.com"}),
        ("aider", {}, {"OPENAI_API_BASE": f"{CORP}/v1"}, {"openai": CORP, "anthropic": "https://api.anthropic.com"}),
    ],
)
def test_the_url_that_the_agent_would_have_used_is_the_upstream(prepare, line, files, env, routes):
    assert routes.items() <= prepare(line, files, env)[1].routes.items()


@pytest.mark.parametrize("line", ["claude", "codex -c openai_base_url=http://x", "gemini", "pi", "opencode", "aider"])
def test_a_chosen_upstream_wins(prepare, line):
    env = dict.fromkeys(("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), "http://x")
    _, gateway = prepare(line, env=env, upstreams=dict.fromkeys(("anthropic", "openai", "gemini"), CORP))

    assert set(gateway.routes.values()) == {CORP}
    assert not any(gateway.by_header.values())


@pytest.mark.parametrize(
    ("line", "files", "env", "cause"),
    [
        ("claude", {}, {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "true"}, "CLAUDE_CODE_USE_ANTHROPIC_AWS"),
        ("claude", {"project/.claude/settings.json": {"env": {"CLAUDE_CODE_USE_GATEWAY": 1}}}, {}, "cloud gateway"),
        ("claude", {"home/.claude.json": {"env": {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1"}}}, {}, "Claude on AWS"),
        ("claude", {}, {**BEDROCK, "AWS_REGION": "x.test/"}, "not the name of a region"),
        ("claude", {}, {**BEDROCK, "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION": "us-west-2"}, "one region"),
        ("claude", {"project/.claude/settings.json": {"env": {"ANTHROPIC_BEDROCK_BASE_URL": CORP}}}, BEDROCK, "trust"),
        ("claude", {}, {"CLAUDE_CODE_USE_VERTEX": "1"}, "CLOUD_ML_REGION"),
        ("claude", {}, {"CLAUDE_CODE_USE_FOUNDRY": "1"}, "ANTHROPIC_FOUNDRY_RESOURCE"),
        ("claude", {}, {"ANTHROPIC_UNIX_SOCKET": "socket"}, "ANTHROPIC_UNIX_SOCKET"),
        ("claude", {}, {"ANTHROPIC_BASE_URL": "llm.corp.test"}, "does not start with http"),
        ("claude", {"etc/managed-settings.d/10.json": claude_url(CORP)}, {}, "managed settings in .*10.json"),
        ("claude", {"etc/managed-settings.json": {"env": {"NO_PROXY": "corp.test"}}}, {}, "NO_PROXY"),
        ("claude", {"project/.claude/settings.json": claude_url(CORP)}, {}, "does not trust the folder"),
        ("claude", {"home/.claude/settings.json": "{oops"}, {}, "settings.json is not a valid JSON"),
        ("claude --settings gone.json", {}, {}, "gone.json does not exist"),
        ("claude --bg fix", {}, {}, "--bg"),
        ("claude attach 1", {}, {}, "attach"),
        ("codex -c model_provider=amazon-bedrock", {}, {}, "amazon-bedrock"),
        ("codex", {"etc/managed_config.toml": f'openai_base_url = "{CORP}"'}, {}, "managed_config.toml"),
        ("codex", {"home/.codex/config.toml": "model ="}, {}, "config.toml is not a valid TOML"),
        ("codex -c model_provider=gcp", {}, {}, "'gcp', whose address is not known. Set its project_id"),
        ("codex -c model_provider=new -c model_providers.new.env_key=NEW_KEY", {}, {}, "address is not known"),
        ("aider", {}, {"OPENAI_BASE_URL": CORP, "OPENAI_API_BASE": "http://x"}, "differ"),
        ("aider", {"project/.env": f"OPENAI_API_BASE={CORP}"}, {}, ".env sets OPENAI_API_BASE"),
        ("codex app-server --listen ws://127.0.0.1:1", {}, {}, "--listen"),
        ("codex --oss", {}, {}, "--local-provider"),
        ("codex resume --remote unix://", {}, {}, "--remote"),
        ("codex -c a=b app-server proxy", {}, {}, "app-server proxy"),
        ("gemini -s", {}, {"GEMINI_SANDBOX": "docker"}, "sandbox"),
        ("gemini", {"project/.gemini/settings.json": {"tools": {"sandbox": "podman"}}}, {}, "sandbox"),
        ("copilot --remote", {}, {}, "--remote"),
        ("copilot -p hi --share-gist", {}, {}, "--share-gist"),
        ("copilot --acp --port 1", {}, {}, "--port"),
        ("copilot", {"home/.copilot/providers.json": {"providers": [{"name": "odd"}]}}, {}, "does not start with http"),
        ("qwen serve", {}, {}, "qwen serve"),
        ("qwen", {}, {"QWEN_SANDBOX": "docker"}, "sandbox"),
        ("opencode run --pure hi", {}, {}, "--pure"),
        ("opencode", {}, {"OPENCODE_PURE": "1"}, "OPENCODE_PURE"),
        ("opencode --log-level DEBUG serve", {}, {}, "opencode serve"),
        ("opencode --port 4096", {}, {}, "opencode --port"),
        ("opencode acp --hostname=localhost", {}, {}, "opencode --hostname"),
        ("opencode --mdns", {}, {}, "opencode --mdns"),
        ("opencode run --attach=http://127.0.0.1:1", {}, {}, "attach"),
        ("opencode", {}, {"OPENCODE_CONFIG_CONTENT": "[]"}, "OPENCODE_CONFIG_CONTENT"),
    ],
)
def test_a_bypass_is_refused_by_name(prepare, line, files, env, cause):
    with pytest.raises(LaunchError, match=cause):
        prepare(line, files, env)


@pytest.mark.parametrize("agent", ["claude", "copilot", "gemini", "opencode", "pi", "qwen"])
def test_the_token_stays_out_of_the_process_list(prepare, agent):
    launch, _ = prepare(f"{agent} -- --bg --pure")

    assert TOKEN not in str(launch.arguments)
    assert TOKEN in str([launch.env, launch.files])
    assert launch.arguments[-3:] == ("--", "--bg", "--pure")


def test_claude_keeps_tool_search_unless_it_had_a_base_url_or_a_choice(prepare):
    assert prepare("claude")[0].env["ENABLE_TOOL_SEARCH"] == "true"
    assert prepare("claude", env={"ENABLE_TOOL_SEARCH": "false"})[0].env["ENABLE_TOOL_SEARCH"] == "false"
    assert "ENABLE_TOOL_SEARCH" not in prepare("claude", env={"ANTHROPIC_BASE_URL": CORP})[0].env


def test_only_opencode_knows_the_password_of_its_acp_server(prepare):
    launch, _ = prepare("opencode acp", env={"OPENCODE_SERVER_PASSWORD": "shared"})
    assert launch.env["OPENCODE_SERVER_PASSWORD"] == launch.own_variables["OPENCODE_SERVER_PASSWORD"] != "shared"


def test_codex_sends_a_chatgpt_login_to_chatgpt(prepare):
    assert prepare("codex")[1].by_header["openai"] == {"chatgpt-account-id": "https://chatgpt.com/backend-api/codex"}


@pytest.mark.parametrize(("line", "is_pinned"), [("codex", True), ("codex resume --last", False)])
def test_codex_in_a_terminal_keeps_its_provider_unless_the_thread_has_its_own(prepare, line, is_pinned):
    assert ('model_provider="openai"' in prepare(line)[0].arguments) == is_pinned


def test_the_resume_command_that_claude_prints_still_works(prepare, tmp_path):
    launch, _ = prepare(f"claude --settings {tmp_path}/launches/ended/claude-settings.json --resume s")

    assert launch.arguments == ("--settings", f"{tmp_path}/launches/private/claude-settings.json", "--resume", "s")


@pytest.mark.parametrize("line", ["claude logs 1", "pi install npm:x", "gemini mcp list", "codex sandbox sh -c true"])
def test_commands_that_ask_no_model_keep_their_arguments(prepare, line):
    assert prepare(line)[0].arguments == tuple(line.split()[1:])


@pytest.mark.parametrize(
    ("env", "hosts"), [({}, "127.0.0.1"), ({"no_proxy": "corp.test"}, "corp.test,127.0.0.1"), ({"NO_PROXY": "*"}, "*")]
)
def test_loopback_is_added_to_the_hosts_that_skip_the_proxy(env, hosts):
    assert loopback_exemption(env) == {"NO_PROXY": hosts, "no_proxy": hosts}


def test_a_thread_cannot_be_resumed_on_a_provider_whose_address_is_not_known(prepare):
    launch, gateway = prepare("codex -c model_providers.idle.env_key=IDLE_KEY", upstreams={"openai": CORP})

    assert 'model_providers.idle.base_url="coatcheck-cannot-route-this-provider"' in launch.arguments
    assert list(gateway.routes) == ["openai"]
