"""`coatcheck run`: a gateway that lives as long as the agent in front of it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coatcheck.agents.commands import parse_command
from coatcheck.agents.contract import Invocation
from coatcheck.agents.registry import load_adapter
from coatcheck.agents.upstreams import loopback_exemption
from coatcheck.app.hosting import host_gateway
from coatcheck.app.workspace import Workspace, open_workspace
from coatcheck.detect.detector import Detector
from coatcheck.detect.variables import secrets_in_variable
from coatcheck.model.errors import describe
from coatcheck.runtime.nesting import launch_environment, read_surroundings
from coatcheck.runtime.posix import hold_signals, run_foreground
from coatcheck.runtime.private_folder import private_folder, write_private

# A shell's codes.
_CANNOT_EXECUTE = 126
_NOT_FOUND = 127
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def run_agent(words: Sequence[str], upstreams: Mapping[str, str], notify: Callable[[str], None]) -> int:
    """Returns the agent's exit code, negative for a signal. `notify` is called only while no agent is running."""
    found = shutil.which(words[0]) or shutil.which(words[0], os.F_OK)
    if not found:
        notify(f"{words[0]}: no such program{'' if os.sep in words[0] else ' on PATH'}")
        return _NOT_FOUND
    executable = Path(found).absolute()
    command = parse_command(words, executable)
    surroundings = read_surroundings(os.environ)
    surroundings.env.pop("COATCHECK_KEY", None)
    surroundings = replace(surroundings, upstreams={**surroundings.upstreams, **upstreams})
    adapter = load_adapter(command.agent)

    hold_signals()
    notices: list[str] = []
    try:
        with (
            open_workspace(command.other_folder, notices.append) as workspace,
            private_folder(workspace.home / "launches") as private,
            host_gateway(workspace, surroundings.upstreams, adapter=command.agent) as gateway,
        ):
            invocation = Invocation(command.arguments, surroundings.env, Path.cwd(), on_terminal(), private)
            launch = adapter.prepare(invocation, gateway)
            _adopt(workspace, {name: value for name, value in launch.own_variables.items() if os.getenv(name) != value})
            for name, text in launch.files.items():
                write_private(private / name, text)
            env = launch_environment(surroundings, {**loopback_exemption(surroundings.env), **launch.env}, private)
            try:
                code = run_foreground(executable, (*command.program, *launch.arguments), env)
            except OSError as error:
                notices.append(f"cannot run {words[0]}: {describe(error)}")
                return _CANNOT_EXECUTE
        notices += gateway.summary()
        return code
    finally:
        for notice in dict.fromkeys(notices):
            notify(notice)


def on_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def _adopt(workspace: Workspace, variables: Mapping[str, str]) -> None:
    """Variables from the agent's settings are hidden like those of its environment, and its proxy becomes ours."""
    detector = Detector(workspace.settings)
    for name, value in variables.items():
        if name.upper() in _PROXY_VARIABLES:
            os.environ[name] = value
        for secret in secrets_in_variable(name, value, "environment", detector, workspace.settings):
            if not secret.weak:
                workspace.protect(name, secret.value)
