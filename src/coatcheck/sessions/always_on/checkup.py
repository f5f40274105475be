"""`coatcheck doctor`: what `run` would do here. It starts no agent, opens no vault and writes nothing."""

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from coatcheck.agents.contract import Invocation
from coatcheck.agents.pi.installation import extension_folder, is_installed
from coatcheck.agents.registry import AGENT_NAMES, prepare_launch
from coatcheck.agents.upstreams import origin
from coatcheck.config import load_settings, state_folder
from coatcheck.detect.detector import Detector
from coatcheck.model.errors import LaunchError
from coatcheck.model.outgoing import Amend
from coatcheck.project.env_files import EnvFileReport, EnvFiles
from coatcheck.project.location import find_project
from coatcheck.sessions.nesting import read_surroundings


@dataclass(frozen=True, slots=True)
class RouteReport:
    name: str
    upstream: str | None
    """Its scheme and host alone. None stands for the provider's own address, whichever provider is picked."""


@dataclass(frozen=True, slots=True)
class AgentReport:
    name: str
    path: str | None
    routes: list[RouteReport]
    refusal: str | None = None


@dataclass(frozen=True, slots=True)
class Checkup:
    project: Path
    state: Path
    agents: list[AgentReport]
    pi_extension: Path | None
    env_files: list[EnvFileReport]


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
    # The report gives each file's problem.
    env_files = EnvFiles(project.root, settings, Detector(settings), lambda _: None)
    try:
        files = env_files.report()
    finally:
        env_files.close()
    extension = extension_folder(os.environ)
    agents = [_check_agent(name, invocation, _DryGateway(chosen)) for name in AGENT_NAMES]
    return Checkup(project.root, state_folder(), agents, extension if is_installed(extension) else None, files)


def _check_agent(name: str, invocation: Invocation, gateway: _DryGateway) -> AgentReport:
    path = shutil.which(name)
    if not path:
        return AgentReport(name, None, [])
    try:
        prepare_launch(name, invocation, gateway)
    except LaunchError as error:
        return AgentReport(name, path, [], str(error))
    return AgentReport(name, path, list(dict.fromkeys(gateway.routes)))
