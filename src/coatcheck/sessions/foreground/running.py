"""`coatcheck run`: a gateway that lives as long as the agent in front of it."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from coatcheck.agents.commands import AgentCommand, parse_command
from coatcheck.agents.contract import Invocation
from coatcheck.agents.editors import refusal_of
from coatcheck.agents.registry import ADAPTERS
from coatcheck.agents.thread_folders import ThreadFolders
from coatcheck.gateway.hosting import HostedGateway, Mount, host_gateway
from coatcheck.model.errors import describe
from coatcheck.model.profiles import Setup
from coatcheck.model.settings import OWN_VARIABLES
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.sessions.foreground.claims import Claims
from coatcheck.sessions.foreground.tap import tap_streams
from coatcheck.sessions.nesting import read_surroundings
from coatcheck.sessions.posix import hold_signals, run_foreground
from coatcheck.sessions.private_folder import GENERATIONS, LAUNCHES, private_folder
from coatcheck.sessions.programs import find_program
from coatcheck.sessions.routing import route_agent

if TYPE_CHECKING:
    from coatcheck.sessions.profiles.provisioning import Extras

# A shell's codes.
_CANNOT_EXECUTE = 126
_NOT_FOUND = 127
_NOT_FOR_AGENT = (*OWN_VARIABLES, "COATCHECK_LAUNCHER")

Attach = Callable[[Workspace, str, Path], AbstractContextManager["Extras"]]
"""Makes the session part of something larger, such as a task. It is given the agent's name and working folder."""


@dataclass(frozen=True, slots=True)
class RunOptions:
    """What the user chose besides the command. With no `profile` and no `attach`, the agent is left as it is."""

    upstreams: Mapping[str, str] = field(default_factory=dict)
    profile: str | None = None
    attach: Attach | None = None
    viewer: Mount | None = None


@dataclass(frozen=True, slots=True)
class _Program:
    executable: Path
    command: AgentCommand
    env: dict[str, str]
    setup: Setup | None = None


def run_agent(words: Sequence[str], options: RunOptions, notify: Callable[[str], None]) -> int:
    """Returns the agent's exit code, negative for a signal. `notify` is called only while no agent is running."""
    surroundings = read_surroundings(os.environ)
    program = _find(words, options, _for_agent(surroundings.env))
    if program is None:
        notify(f"{words[0]}: no such program{'' if os.sep in words[0] else ' on PATH'}")
        return _NOT_FOUND

    hold_signals()
    agent, arguments = program.command.agent, program.command.arguments
    if agent and not (program.setup or options.attach):
        if ADAPTERS[agent].is_local(arguments):
            return _execute(program, arguments, program.env, notify)[0]
        if not options.upstreams and surroundings.is_routed(agent, arguments, Path.cwd()):
            return _execute(program, arguments, _for_agent(os.environ), notify)[0]
    program = replace(program, command=replace(program.command, arguments=surroundings.own_arguments(arguments)))
    return _run_protected(program, replace(options, upstreams={**surroundings.upstreams, **options.upstreams}), notify)


def _for_agent(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _NOT_FOR_AGENT}


def _find(words: Sequence[str], options: RunOptions, env: dict[str, str]) -> _Program | None:
    if options.profile is not None or options.attach:
        from coatcheck.sessions.profiles.setups import choose_for_command, names_agent

        if options.profile is not None or names_agent(words):
            setup, command, env = choose_for_command(words, options.profile, env)
            return _Program(Path(command.program[0]), command, env, setup)
    if executable := find_program(words[0]):
        return _Program(executable, parse_command(words, executable), env)
    # A file that is there but cannot be run gets its own message, and a shell's other code.
    unusable = None if shutil.which(words[0]) else shutil.which(words[0], os.F_OK)
    return _Program(Path(unusable).absolute(), AgentCommand(None, tuple(words), ()), env) if unusable else None


def _run_protected(program: _Program, options: RunOptions, notify: Callable[[str], None]) -> int:
    notices, command = _Notices(notify), program.command
    try:
        with ExitStack() as stack:
            workspace = stack.enter_context(open_workspace(command.other_folder, notices.add))
            extras = None
            if options.attach:
                name = program.setup.profile.instance if program.setup else program.executable.name
                extras = stack.enter_context(
                    options.attach(workspace, name, (command.other_folder or Path()).absolute())
                )
            # First, since the search is several times slower while the server's thread imports its libraries.
            workspace.protection.sources.files.wait_for_problems()
            gateway, invocation = _host(stack, workspace, program, options, extras)
            arguments, env = route_agent(workspace, command.agent, invocation, gateway, dict(options.upstreams))
            if command.agent is None:
                notices.add(
                    f"{program.executable.name} is not an agent that coatcheck knows. It is protected only if it "
                    "honours the base-URL variables, such as ANTHROPIC_BASE_URL and OPENAI_BASE_URL"
                )
            if gateway.viewer:
                notices.add(f"see what the provider sees: {gateway.viewer.url}")
            notices.show()
            with _serving_editor(command, invocation, gateway) as streams:
                code, has_run = _execute(program, arguments, env, notices.add, streams)
            if extras and extras.on_exit:
                extras.on_exit(code)
        for line in gateway.summary() if has_run else ():
            notices.add(line)
        return code
    finally:
        notices.show()


def _host(
    stack: ExitStack, workspace: Workspace, program: _Program, options: RunOptions, extras: "Extras | None"
) -> tuple[HostedGateway, Invocation]:
    """Opens the launch's folder, what the agent is provisioned with, and its gateway."""
    command, setup, on_terminal = program.command, program.setup, os.isatty(0) and os.isatty(1)
    private = stack.enter_context(private_folder(workspace.home / LAUNCHES))
    claims = Claims(private)
    if command.agent:
        claims.presume(command.agent, command.arguments)
    invocation = Invocation(command.arguments, program.env, Path.cwd(), on_terminal, private)
    if setup:
        from coatcheck.sessions.profiles.provisioning import provision_run

        invocation = stack.enter_context(provision_run(workspace, setup, extras, command, program.env, on_terminal))
    else:
        _clean_up_crashed(workspace.home)
        if extras:
            from coatcheck.sessions.profiles.provisioning import provision_program

            invocation = stack.enter_context(provision_program(workspace, extras, invocation))
    hosting = host_gateway(workspace, options.upstreams, adapter=command.agent, viewer=options.viewer)
    gateway = stack.enter_context(hosting)
    if setup:
        gateway.name_instance(setup.profile.instance)
    gateway.watch_requests(claims.on_request, extras.on_request if extras else None)
    if on_terminal and command.agent:
        invocation = replace(invocation, status_file=stack.enter_context(gateway.status_file(private)))
    return gateway, invocation


def _serving_editor(
    command: AgentCommand, invocation: Invocation, gateway: HostedGateway
) -> AbstractContextManager[dict[int, int]]:
    """An agent that serves an editor gets the project of each conversation's folder, and no way past the gateway."""
    if not (command.agent and ADAPTERS[command.agent].serves_threads(command.arguments)) or os.isatty(0):
        return nullcontext({})
    folders = ThreadFolders((command.other_folder or Path()).absolute())
    gateway.follow_folders(folders)
    check = ADAPTERS[command.agent].new_editor_check(invocation)
    return tap_streams(partial(refusal_of, check=check), folders.from_editor, folders.from_agent)


def _execute(
    program: _Program,
    arguments: Sequence[str],
    env: Mapping[str, str],
    notify: Callable[[str], None],
    streams: Mapping[int, int] | None = None,
) -> tuple[int, bool]:
    """The exit code, and whether the program could be started at all."""
    try:
        return run_foreground(program.executable, (*program.command.program, *arguments), env, streams or {}), True
    except OSError as error:
        notify(f"cannot run {program.command.program[0]}: {describe(error)}")
        return _CANNOT_EXECUTE, False


def _clean_up_crashed(home: Path) -> None:
    if any((home / GENERATIONS).glob("*")):
        from coatcheck.sessions.generation import clean_up_crashed

        clean_up_crashed(home)


class _Notices:
    """Holds notices back while the agent has the terminal. Each is shown once."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._is_shown: dict[str, bool] = {}

    def add(self, notice: str) -> None:
        self._is_shown.setdefault(notice, False)

    def show(self) -> None:
        for notice, is_shown in self._is_shown.copy().items():
            if not is_shown:
                self._is_shown[notice] = True
                self._notify(notice)
