"""`coatcheck run`: a gateway that lives as long as the agent in front of it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from coatcheck.agents.commands import parse_command
from coatcheck.agents.contract import Invocation
from coatcheck.app.hosting import host_gateway
from coatcheck.app.routing import route_agent
from coatcheck.app.workspace import open_workspace
from coatcheck.model.errors import describe
from coatcheck.runtime.nesting import read_surroundings
from coatcheck.runtime.posix import hold_signals, run_foreground
from coatcheck.runtime.private_folder import private_folder

if TYPE_CHECKING:
    from coatcheck.app.provisioning import Extras

# A shell's codes.
_CANNOT_EXECUTE = 126
_NOT_FOUND = 127


def run_agent(
    words: Sequence[str],
    upstreams: Mapping[str, str],
    notify: Callable[[str], None],
    profile: str | None = None,
    extras: "Extras | None" = None,
) -> int:
    """Returns the agent's exit code, negative for a signal. `notify` is called only while no agent is running.

    With `extras` and no `profile`, the agent gets the default profile. With neither, it is left as it is.
    """
    surroundings = read_surroundings(os.environ)
    env = {name: value for name, value in surroundings.env.items() if name != "COATCHECK_KEY"}
    upstreams = {**surroundings.upstreams, **upstreams}
    setup = None
    if profile is not None or extras:
        from coatcheck.app.setups import choose_for_command

        setup, command, env = choose_for_command(words, profile, env)
        executable = Path(command.program[0])
    elif found := shutil.which(words[0]) or shutil.which(words[0], os.F_OK):
        executable = Path(found).absolute()
        command = parse_command(words, executable)
    else:
        notify(f"{words[0]}: no such program{'' if os.sep in words[0] else ' on PATH'}")
        return _NOT_FOUND

    hold_signals()
    notices: list[str] = []
    try:
        with ExitStack() as stack:
            workspace = stack.enter_context(open_workspace(command.other_folder, notices.append))
            if setup:
                from coatcheck.app.provisioning import provision_run

                invocation = stack.enter_context(provision_run(workspace, setup, extras, command, env, on_terminal()))
            else:
                private = stack.enter_context(private_folder(workspace.home / "launches"))
                invocation = Invocation(command.arguments, env, Path.cwd(), on_terminal(), private)
            gateway = stack.enter_context(host_gateway(workspace, upstreams, adapter=command.agent))
            if setup:
                gateway.name_instance(setup.profile.instance)
            arguments, env = route_agent(workspace, command.agent, invocation, gateway, upstreams)
            if gateway.viewer:
                notify(f"see what the provider sees: {gateway.viewer.url}")
            try:
                code = run_foreground(executable, (*command.program, *arguments), env)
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
