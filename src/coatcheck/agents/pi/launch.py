"""Starting Pi, with an extension that relays whichever provider it uses."""

import json
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.arguments import option_value
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.relay import relay_routes
from coatcheck.agents.settings_files import read_json

EXTENSION = Path(__file__).with_name("extension.js")

_ROUTES_FILE = "pi-routes.json"


def agent_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("PI_CODING_AGENT_DIR") or Path(env.get("HOME") or "~") / ".pi" / "agent").expanduser()


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    return Launch(
        ("--extension", str(EXTENSION), *invocation.arguments),
        {"COATCHECK_PI_ROUTES": str(invocation.private / _ROUTES_FILE)},
        {_ROUTES_FILE: json.dumps(relay_routes(gateway, invocation.status_file))},
        _proxy_variables(invocation),
    )


def _proxy_variables(invocation: Invocation) -> dict[str, str]:
    chosen = option_value(invocation.arguments, "--agent-dir")
    folder = invocation.folder / Path(chosen).expanduser() if chosen else agent_folder(invocation.env)
    proxy = read_json(folder / "settings.json").get("httpProxy")
    return {name: invocation.env.get(name, str(proxy)) for name in ("HTTP_PROXY", "HTTPS_PROXY") if proxy}
