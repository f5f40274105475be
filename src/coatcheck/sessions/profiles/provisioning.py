"""Giving an agent what its setup selects, whether coatcheck drives it or a person does."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from coatcheck.agents.commands import AgentCommand
from coatcheck.agents.contract import Invocation
from coatcheck.gateway.sessions import OnRequest
from coatcheck.model.bridge import TOKEN_VARIABLE, URL_VARIABLE, Bridge, Tool
from coatcheck.model.profiles import Setup
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.generation import Generation, open_generation
from coatcheck.sessions.profiles.bridging import host_bridge
from coatcheck.sessions.profiles.equipping import equip, isolation_notice
from coatcheck.sessions.routing import protect_variables


@dataclass(frozen=True, slots=True)
class Extras:
    """What a caller adds to a profile, for one generation. It is not frozen with the binding."""

    tools: Sequence[Tool] = ()
    system_text: str = ""
    on_request: OnRequest | None = None
    on_exit: Callable[[int], None] | None = None
    """Told the exit code of an agent in the foreground."""


@contextmanager
def provision(
    workspace: Workspace,
    generation: Generation,
    setup: Setup,
    extras: Extras,
    invocation: Invocation,
    source: Mapping[str, str],
    is_running: Callable[[], bool] = lambda: True,
) -> Iterator[tuple[Invocation, Bridge | None]]:
    """Serves the bridge, if there are tools for it. References are resolved from `source`."""
    profile, adapter = setup.profile, setup.instance.adapter
    with ExitStack() as stack:
        bridge = None
        if profile.bridge_tools or extras.tools:
            hosting = host_bridge(
                workspace,
                adapter=adapter,
                instance=profile.instance,
                generation=generation.record.id,
                tools=profile.bridge_tools,
                extra_tools=extras.tools,
                is_running=is_running,
            )
            bridge = stack.enter_context(hosting)
        equipped = equip(generation, setup, invocation, source, bridge, extras.system_text)
        protect_variables(
            workspace, {**{name: invocation.env[name] for name in setup.instance.env}, **equipped.own_variables}
        )
        if not profile.inherit:
            workspace.notify(isolation_notice(adapter))
        yield replace(invocation, arguments=equipped.arguments, env={**invocation.env, **equipped.env}), bridge


@contextmanager
def provision_run(
    workspace: Workspace,
    setup: Setup,
    extras: Extras | None,
    command: AgentCommand,
    env: Mapping[str, str],
    on_terminal: bool,
) -> Iterator[Invocation]:
    """For an agent that a person drives. It keeps its whole environment, and its processes are that person's."""
    with open_generation(workspace.home) as generation:
        invocation = Invocation(command.arguments, env, Path(setup.folder), on_terminal, generation.folder)
        with provision(workspace, generation, setup, extras or Extras(), invocation, env) as (equipped, _):
            yield equipped


@contextmanager
def provision_program(workspace: Workspace, extras: Extras, invocation: Invocation) -> Iterator[Invocation]:
    """A program that no adapter knows finds the bridge through its environment."""
    generation = invocation.private.name
    with host_bridge(
        workspace, adapter="program", instance="program", generation=generation, tools=(), extra_tools=extras.tools
    ) as bridge:
        yield replace(invocation, env={**invocation.env, URL_VARIABLE: bridge.url, TOKEN_VARIABLE: bridge.token})
