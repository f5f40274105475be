from contextlib import suppress
from functools import partial

import click

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.cli.common import notice, parse_upstreams
from coatcheck.cli.gateway_options import GatewayCommand, upstream_option
from coatcheck.model.errors import CoatcheckError


@click.command(
    cls=GatewayCommand,
    context_settings={"allow_interspersed_args": False},
    epilog=f"AGENT is {', '.join(AGENT_NAMES)} or any program.",
)
@click.argument("command", metavar="AGENT [ARGS]...", nargs=-1, required=True)
@upstream_option
@click.option("--profile", metavar="P", help="Give the agent what this profile selects.")
@click.option("--task", metavar="ID", help="Work on this task, in the --slot.")
@click.option("--slot", metavar="S", help="planner-reviewer, implementer or your own.")
def app(
    command: tuple[str, ...], upstream: tuple[str, ...], profile: str | None, task: str | None, slot: str | None
) -> None:
    """Run an agent behind the gateway. Everything after AGENT is the agent's."""
    from coatcheck.sessions.foreground.running import RunOptions, run_agent
    from coatcheck.sessions.posix import exit_like
    from coatcheck.viewer.viewing import Viewer

    attach = None
    if task is not None and slot is not None:
        from coatcheck.tasks.attaching import attach_foreground

        attach = partial(attach_foreground, task, slot)
    elif (task, slot) != (None, None):
        raise CoatcheckError("--task and --slot go together")
    options = RunOptions(parse_upstreams(upstream), profile, attach, Viewer)
    exit_like(run_agent(list(command), options, _notice_if_heard))


def _notice_if_heard(message: str) -> None:
    """A terminal that has hung up must not change the exit code."""
    with suppress(OSError):
        notice(message)
