"""Starting Gemini CLI. Each kind of login has its own variable; all are set, as `/auth` can switch between them."""

from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.containers import refuse_container
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.gemini.settings import GeminiConfig, read_config
from coatcheck.agents.relay import node_options
from coatcheck.agents.settings_files import table
from coatcheck.agents.upstreams import GEMINI, route, vertex_root

_CODE_ASSIST = "https://cloudcode-pa.googleapis.com"
_SESSION_HEADER = Path(__file__).with_name("session_header.cjs")


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    config = read_config(invocation)
    refuse_container("Gemini CLI", "GEMINI_SANDBOX", invocation.arguments, config.env, config.once_trusted)
    env = {}
    for name, variable, vendor in (
        ("gemini", "GOOGLE_GEMINI_BASE_URL", GEMINI),
        ("code-assist", "CODE_ASSIST_ENDPOINT", _CODE_ASSIST),
        ("vertex", "GOOGLE_VERTEX_BASE_URL", _vertex_url(config.env)),
    ):
        env[variable] = route(gateway, name, gateway.upstreams.get("gemini") or config.env.get(variable) or vendor)

    headless = not invocation.on_terminal or find_flag(invocation.arguments, "-p", "--prompt")
    if headless and (login := _implied_login(config)):
        env["GEMINI_CLI_AUTH_OVERRIDE"] = login
    env["NODE_OPTIONS"] = node_options(invocation.env, _SESSION_HEADER)
    env["COATCHECK_GEMINI_NODE_OPTIONS"] = invocation.env.get("NODE_OPTIONS", "")
    return Launch(invocation.arguments, env)


def _vertex_url(env: Mapping[str, str]) -> str:
    location = env.get("GOOGLE_CLOUD_LOCATION", "")
    express = env.get("GOOGLE_API_KEY") and location not in ("us", "eu")
    return vertex_root("global" if express else location.lower())


def _implied_login(config: GeminiConfig) -> str | None:
    """With no login in its settings, Gemini CLI takes a base URL for a kind of login, which it then rejects."""
    if table(config.settings, "security", "auth").get("selectedType"):
        return None
    on = {name for name, value in config.env.items() if value == "true"}
    if on & {"GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI"}:
        return None
    if on & {"CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"} and not config.env.get("GEMINI_API_KEY"):
        return "compute-default-credentials"
    return "gemini-api-key"
