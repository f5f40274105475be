"""Agents that can switch to any provider in mid-session get a script that relays each model request: relay.js."""

from coatcheck.agents.contract import Gateway
from coatcheck.model.jsonio import JsonObject


def relay_routes(gateway: Gateway) -> JsonObject:
    """What relay.js reads. It holds the gateway's token, so it goes in a private file or down a pipe."""
    chosen = {name: gateway.base(name, url) for name, url in gateway.upstreams.items()}
    return {"relay": gateway.relay_base(), "chosen": chosen}
