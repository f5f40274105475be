"""`coatcheck doctor`: what `run` would do here, and whether it would be used.

It starts no agent, opens no vault and writes nothing.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from coatcheck.agents.contract import Invocation
from coatcheck.agents.registry import AGENT_NAMES, prepare_launch
from coatcheck.agents.upstreams import origin
from coatcheck.config import load_settings, state_folder
from coatcheck.model.errors import CoatcheckError, LaunchError
from coatcheck.model.outgoing import Amend
from coatcheck.model.server_url import parse_server_url
from coatcheck.project.location import find_project
from coatcheck.project.secret_files.watch import FileReport, report_files
from coatcheck.sessions.always_on.plain_names import PlainName, check_plain_names, installed_extensions
from coatcheck.sessions.nesting import read_surroundings
from coatcheck.sessions.programs import find_program


@dataclass(frozen=True, slots=True)
class RouteReport:
    """One upstream of an agent."""

    name: str
    upstream: str | None
    """Its scheme and host alone. None stands for the provider's own address, whichever provider is picked."""


@dataclass(frozen=True, slots=True)
class AgentReport:
    """One agent: where it is, and where its requests would go."""

    name: str
    path: str | None
    routes: list[RouteReport]
    refusal: str | None = None
    protected: bool = False
    """Whether its plain name starts it behind the gateway."""
    protection: str | None = None
    """How it does, or why it does not."""


@dataclass(frozen=True, slots=True)
class ServerReport:
    """The team's server."""

    name: str | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class Checkup:
    """All that `doctor` reports."""

    project: Path
    state: Path
    agents: list[AgentReport]
    extensions: dict[str, Path | None]
    """For each agent that can have one, its folder if it is installed."""
    server: ServerReport | None
    env_files: list[FileReport]


@dataclass(slots=True)
class _DryGateway:
    upstreams: Mapping[str, str]
    routes: list[RouteReport] = field(default_factory=list)

    def base(self, name: str, url: str, by_header: Mapping[str, str] | None = None, amend: Amend | None = None) -> str:
        self.routes += [RouteReport(name, origin(target)) for target in (url, *(by_header or {}).values())]
        return "http://127.0.0.1"

    def relay_base(self) -> str:
        self.routes.append(RouteReport("*", None))
        return "http://127.0.0.1"


def check_up(upstreams: Mapping[str, str], notify: Callable[[str], None]) -> Checkup:
    project = find_project(Path.cwd())
    settings = load_settings(project, notify).settings
    surroundings = read_surroundings(os.environ)
    chosen = {**settings.upstreams, **surroundings.upstreams, **upstreams}
    invocation = Invocation((), surroundings.env, Path.cwd(), on_terminal=True, private=state_folder())
    files = report_files(project, settings, os.environ)
    found = {name: path for name in AGENT_NAMES if (path := find_program(name))}
    plain = check_plain_names(list(found), surroundings.env)
    agents = [
        _check_agent(name, found[name], plain[name], invocation, _DryGateway(chosen))
        if name in found
        else AgentReport(name, None, [])
        for name in AGENT_NAMES
    ]
    server = _check_server(settings.store.url) if settings.store.url else None
    return Checkup(project.root, state_folder(), agents, installed_extensions(os.environ), server, files)


def _check_agent(name: str, path: Path, plain: PlainName, invocation: Invocation, gateway: _DryGateway) -> AgentReport:
    try:
        prepare_launch(name, invocation, gateway)
    except LaunchError as error:
        return AgentReport(name, str(path), [], str(error), *plain)
    return AgentReport(name, str(path), list(dict.fromkeys(gateway.routes)), None, *plain)


def _check_server(url: str) -> ServerReport:
    from coatcheck.store.postgres import check_server

    name = None
    try:
        server = parse_server_url(url)
        name = server.name
        check_server(server)
    except CoatcheckError as error:
        return ServerReport(name, str(error))
    return ServerReport(name, None)
