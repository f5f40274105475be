"""A gateway for an agent's installed extension, which outlives upgrades: what this reads and prints must not change."""

import json
import os
import sys
from collections.abc import Callable

from coatcheck.agents.relay import relay_routes
from coatcheck.agents.upstreams import loopback_exemption
from coatcheck.gateway.hosting import host_gateway
from coatcheck.project.workspace import open_workspace
from coatcheck.sessions.nesting import read_surroundings
from coatcheck.sessions.private_folder import LAUNCHES, private_folder


def serve_sidecar(agent: str, notify: Callable[[str], None]) -> None:
    """Prints one line of JSON with the routes and the variables to set, and serves until its input closes."""
    upstreams = read_surroundings(os.environ).upstreams
    with (
        open_workspace(notify=notify) as workspace,
        private_folder(workspace.home / LAUNCHES) as private,
        host_gateway(workspace, upstreams, adapter=agent) as gateway,
        gateway.status_file(private) as status_file,
    ):
        routes = relay_routes(gateway, status_file)
        print(json.dumps({"routes": routes, "env": loopback_exemption(os.environ)}), flush=True)
        sys.stdin.buffer.read()
    for line in gateway.summary():
        notify(line)
