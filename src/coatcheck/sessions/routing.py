"""Pointing an agent at a gateway, whether coatcheck drives it or a person does."""

import os
from collections.abc import Mapping

from coatcheck.agents.contract import Invocation
from coatcheck.agents.registry import prepare_launch
from coatcheck.agents.upstreams import loopback_exemption
from coatcheck.config.private_files import write_private
from coatcheck.detect.detector import Detector
from coatcheck.detect.variables import secrets_in_variable
from coatcheck.gateway.hosting import HostedGateway
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.nesting import RoutedCommand, Surroundings, launch_environment


def route_agent(
    workspace: Workspace, adapter: str | None, invocation: Invocation, gateway: HostedGateway, upstreams: dict[str, str]
) -> tuple[tuple[str, ...], dict[str, str]]:
    """The arguments and the whole environment that send an agent's model requests through the gateway."""
    launch = prepare_launch(adapter, invocation, gateway)
    protect_variables(workspace, launch.own_variables)
    gateway.agent_variables |= {**invocation.env, **launch.own_variables}
    for name, text in launch.files.items():
        write_private(invocation.private / name, text)
    changes = {**loopback_exemption(invocation.env), **launch.env}
    surroundings = Surroundings(dict(invocation.env), upstreams)
    command = RoutedCommand.of(adapter, launch.arguments, invocation.folder, gateway.server.url)
    return launch.arguments, launch_environment(surroundings, changes, invocation.private, command)


def protect_variables(workspace: Workspace, variables: Mapping[str, str]) -> None:
    """Variables from the agent's settings are masked like those of its environment."""
    detector = Detector(workspace.settings)
    for name, value in variables.items():
        if os.getenv(name) == value:
            continue
        for secret in secrets_in_variable(name, value, "environment", detector, workspace.settings):
            if not secret.weak:
                workspace.protect(name, secret.value)
