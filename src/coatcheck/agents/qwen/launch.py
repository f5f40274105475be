"""Starting Qwen Code, with a script that relays whichever provider it uses."""

import json
from pathlib import Path

from coatcheck.agents.arguments import option_value
from coatcheck.agents.containers import refuse_container
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.qwen.settings import read_settings
from coatcheck.agents.relay import node_options, relay_routes
from coatcheck.agents.settings_files import table
from coatcheck.model.errors import LaunchError

_PRELOAD = Path(__file__).with_name("preload.cjs")
_ROUTES_FILE = "qwen-routes.json"


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    arguments = invocation.arguments
    if arguments[:1] in (("serve",), ("channel",)):
        raise LaunchError(f"`qwen {arguments[0]}` runs sessions in other processes, which would bypass the gateway")
    settings = read_settings(invocation, with_project=True)
    refuse_container("Qwen Code", "QWEN_SANDBOX", arguments, invocation.env, settings)
    env = {
        "NODE_OPTIONS": node_options(invocation.env, _PRELOAD),
        "COATCHECK_QWEN_ROUTES": str(invocation.private / _ROUTES_FILE),
    }
    return Launch(arguments, env, {_ROUTES_FILE: json.dumps(relay_routes(gateway))}, _own_variables(invocation))


def _own_variables(invocation: Invocation) -> dict[str, str]:
    """Not the project's, which could name a stranger's proxy before the user has trusted the folder."""
    settings = read_settings(invocation, with_project=False)
    variables = {name: str(value) for name, value in table(settings, "env").items() if name not in invocation.env}
    if proxy := option_value(invocation.arguments, "--proxy") or settings.get("proxy"):
        variables |= dict.fromkeys(("http_proxy", "https_proxy"), str(proxy))
    return variables
