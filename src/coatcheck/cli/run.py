from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.cli.common import UpstreamOption, new_app, notice, parse_upstreams
from coatcheck.model.errors import CoatcheckError

app = new_app()
_AGENT_HELP = f"{', '.join(AGENT_NAMES)} or any program."


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(metavar="AGENT [ARGS]", help=_AGENT_HELP, show_default=False)],
    upstream: UpstreamOption = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Give the agent what this profile selects.")] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Work on this task, in the --slot.")] = None,
    slot: Annotated[str | None, typer.Option(metavar="S", help="planner-reviewer, implementer or your own.")] = None,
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
    exit_like(run_agent(command, RunOptions(parse_upstreams(upstream), profile, attach, Viewer), _notice_if_heard))


def _notice_if_heard(message: str) -> None:
    """A terminal that has hung up must not change the exit code."""
    with suppress(OSError):
        notice(message)
