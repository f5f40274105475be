"""Starting Gemini CLI. Each kind of login has its own variable; all are set, as `/auth` can switch between them."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.gemini.settings import GeminiConfig, read_config
from coatcheck.agents.settings_files import table
from coatcheck.agents.upstreams import GEMINI, route, vertex_root
from coatcheck.model.errors import LaunchError

_CODE_ASSIST = "https://cloudcode-pa.googleapis.com"
_SESSION_HEADER = Path(__file__).with_name("session_header.cjs")


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    config = read_config(invocation)
    _refuse_containers(invocation.arguments, config)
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
    own_options = invocation.env.get("NODE_OPTIONS", "")
    env["NODE_OPTIONS"] = f"{own_options} --require {json.dumps(str(_SESSION_HEADER), ensure_ascii=False)}".lstrip()
    env["COATCHECK_GEMINI_NODE_OPTIONS"] = own_options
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


def _refuse_containers(arguments: tuple[str, ...], config: GeminiConfig) -> None:
    """A container cannot reach this machine's loopback, and a Google login in it gets no base URL at all."""
    sandbox = table(config.once_trusted, "tools").get("sandbox")
    if isinstance(sandbox, dict):
        sandbox = sandbox.get("enabled") and sandbox.get("command", True)
    if find_flag(arguments, "--no-sandbox") or "--sandbox=false" in arguments:
        sandbox = False
    elif find_flag(arguments, "-s", "--sandbox"):
        sandbox = True
    kind = config.env.get("GEMINI_SANDBOX", "").strip().lower() or str(sandbox or False).lower()
    seatbelt = sys.platform == "darwin" and kind in ("1", "true", "sandbox-exec")
    if kind not in ("0", "false") and not seatbelt and not config.env.get("SANDBOX"):
        raise LaunchError(
            "Gemini CLI's sandbox (--sandbox, GEMINI_SANDBOX or tools.sandbox) is a container, "
            "whose requests would bypass the gateway"
        )
