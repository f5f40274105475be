"""`coatcheck run`: a gateway that lives as long as the agent in front of it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from coatcheck.agents.commands import parse_command
from coatcheck.agents.contract import Invocation
from coatcheck.gateway.hosting import Mount, host_gateway
from coatcheck.model.errors import describe
from coatcheck.model.settings import OWN_VARIABLES
from coatcheck.project.workspace import open_workspace
from coatcheck.sessions.foreground.claims import Claims
from coatcheck.sessions.nesting import read_surroundings
from coatcheck.sessions.posix import hold_signals, run_foreground
from coatcheck.sessions.private_folder import GENERATIONS, LAUNCHES, private_folder
from coatcheck.sessions.routing import route_agent

# A shell's codes.
_CANNOT_EXECUTE = 126
_NOT_FOUND = 127


def run_agent(
    words: Sequence[str],
    upstreams: Mapping[str, str],
    notify: Callable[[str], None],
    profile: str | None = None,
    task_and_slot: tuple[str, str] | None = None,
    viewer: Mount | None = None,
) -> int:
    """Returns the agent's exit code, negative for a signal. `notify` is called only while no agent is running.

    In a task's slot and with no `profile`, an agent gets the default profile. With neither, it is left as it is.
    """
    surroundings = read_surroundings(os.environ)
    env = {name: value for name, value in surroundings.env.items() if name not in OWN_VARIABLES}
    upstreams = {**surroundings.upstreams, **upstreams}
    setup = None
    if profile is not None or (task_and_slot and _names_agent(words)):
        from coatcheck.sessions.profiles.setups import choose_for_command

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
            attached = extras = None
            if task_and_slot:
                from coatcheck.tasks.attaching import attach_foreground

                name, folder = setup.profile.instance if setup else executable.name, command.other_folder or Path()
                attached = stack.enter_context(attach_foreground(workspace, *task_and_slot, name, folder.absolute()))
                extras = attached.extras
            private = stack.enter_context(private_folder(workspace.home / LAUNCHES))
            claims = Claims(private)
            if command.agent:
                claims.presume(command.agent, command.arguments)
            if setup:
                from coatcheck.sessions.profiles.provisioning import provision_run

                invocation = stack.enter_context(provision_run(workspace, setup, extras, command, env, on_terminal()))
            else:
                _clean_up_crashed(workspace.home)
                invocation = Invocation(command.arguments, env, Path.cwd(), on_terminal(), private)
                if extras:
                    from coatcheck.sessions.profiles.provisioning import provision_program

                    invocation = stack.enter_context(provision_program(workspace, extras, invocation))
            gateway = stack.enter_context(host_gateway(workspace, upstreams, adapter=command.agent, viewer=viewer))
            if setup:
                gateway.name_instance(setup.profile.instance)
            gateway.watch_requests(claims.on_request, extras.on_request if extras else None)
            arguments, env = route_agent(workspace, command.agent, invocation, gateway, upstreams)
            if gateway.viewer:
                notify(f"see what the provider sees: {gateway.viewer.url}")
            try:
                code, has_run = run_foreground(executable, (*command.program, *arguments), env), True
            except OSError as error:
                notices.append(f"cannot run {words[0]}: {describe(error)}")
                code, has_run = _CANNOT_EXECUTE, False
            if attached:
                attached.attachment.exit_code = code
        notices += gateway.summary() if has_run else []
        return code
    finally:
        for notice in dict.fromkeys(notices):
            notify(notice)


def _clean_up_crashed(home: Path) -> None:
    if any((home / GENERATIONS).glob("*")):
        from coatcheck.sessions.generation import clean_up_crashed

        clean_up_crashed(home)


def _names_agent(words: Sequence[str]) -> bool:
    from coatcheck.sessions.profiles.setups import names_agent

    return names_agent(words)


def on_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)
