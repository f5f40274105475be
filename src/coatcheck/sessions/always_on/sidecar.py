"""The gateway that Pi's installed extension starts. It prints its routes, and ends when its input closes."""

import json
import os
import sys

from coatcheck.agents.relay import relay_routes
from coatcheck.agents.upstreams import loopback_exemption
from coatcheck.model.errors import describe
from coatcheck.sessions.nesting import read_surroundings

# -P: a project's own modules must not shadow ours.
COMMAND = (sys.executable, "-P", "-m", "coatcheck.sessions.always_on.sidecar")


def _notify(message: str) -> None:
    print(f"coatcheck: {message}", file=sys.stderr, flush=True)


def _serve() -> None:
    from coatcheck.gateway.hosting import host_gateway
    from coatcheck.project.workspace import open_workspace

    upstreams = read_surroundings(os.environ).upstreams
    with open_workspace(notify=_notify) as workspace, host_gateway(workspace, upstreams, adapter="pi") as gateway:
        print(json.dumps({"routes": relay_routes(gateway), "env": loopback_exemption(os.environ)}), flush=True)
        sys.stdin.buffer.read()
    for line in gateway.summary():
        _notify(line)


if __name__ == "__main__":
    try:
        _serve()
    except Exception as error:
        sys.exit(f"coatcheck: {describe(error)}")
