"""Starting opencode, with a plugin that relays whichever provider it uses."""

import json
import secrets
from pathlib import Path

from coatcheck.agents.arguments import find_flag, first_operand
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.relay import relay_routes
from coatcheck.agents.settings_files import parse_json
from coatcheck.model.errors import LaunchError

_PLUGIN = Path(__file__).with_name("plugin.js")
CONFIG_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_ROUTES_FILE = "opencode-routes.json"
# Before it loads any plugin opencode waits for an npm install, which takes over a minute to fail when offline.
_IMPATIENT_NPM = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "15000"}


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    arguments = invocation.arguments
    if find_flag(arguments, "--pure") or invocation.env.get("OPENCODE_PURE", "").lower() in ("1", "true", "yes", "on"):
        raise LaunchError("--pure and OPENCODE_PURE turn off the plugin that routes opencode through the gateway")
    command = first_operand(arguments, "--log-level")
    if command == "attach" or find_flag(arguments, "--attach"):
        raise LaunchError("the server that opencode would attach to would bypass the gateway")
    if cause := command if command in ("serve", "web") else find_flag(arguments, "--port", "--hostname", "--mdns"):
        raise LaunchError(
            f"`opencode {cause}` runs sessions under /api without plugins, which would bypass the gateway"
        )
    # The ACP command always listens. With a password that only it knows, nobody else can open such a session.
    lock = {"OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(24)} if "acp" in arguments else {}
    startup_only = {name: value for name, value in _IMPATIENT_NPM.items() if name not in invocation.env}
    env = {
        CONFIG_VARIABLE: with_plugin(invocation.env.get(CONFIG_VARIABLE, ""), _PLUGIN),
        "COATCHECK_OPENCODE_ROUTES": str(invocation.private / _ROUTES_FILE),
        "COATCHECK_OPENCODE_STARTUP_ONLY": " ".join(startup_only),
        # It may hold on to fetch from before the plugin wraps it.
        "OPENCODE_EXPERIMENTAL_NATIVE_LLM": "false",
    }
    return Launch(
        arguments,
        env | startup_only | lock,
        {_ROUTES_FILE: json.dumps(relay_routes(gateway, invocation.status_file))},
        lock,
    )


def with_plugin(own_config: str, plugin: Path) -> str:
    """Lists of plugins add up across opencode's layers, so the user's files lose nothing."""
    try:
        config = parse_json(own_config)
        return json.dumps({**config, "plugin": [plugin.as_uri(), *config.get("plugin", [])]})
    except (ValueError, TypeError):
        raise LaunchError(f"{CONFIG_VARIABLE} is not a valid JSON object of settings") from None
