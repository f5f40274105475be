"""Agents that can switch to any provider in mid-session get a script that relays each model request: relay.js."""

import json
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.contract import Gateway
from coatcheck.model.jsonio import JsonObject


def relay_routes(gateway: Gateway, status_file: Path | None = None) -> JsonObject:
    """What relay.js reads. It holds the gateway's token, so it goes in a private file or down a pipe."""
    chosen = {name: gateway.base(name, url) for name, url in gateway.upstreams.items()}
    return {"relay": gateway.relay_base(), "chosen": chosen, "status": status_file and str(status_file)}


def node_options(env: Mapping[str, str], script: Path) -> str:
    """The value of NODE_OPTIONS with which Node.js loads the script before the agent."""
    return f"{env.get('NODE_OPTIONS', '')} --require {json.dumps(str(script), ensure_ascii=False)}".lstrip()
