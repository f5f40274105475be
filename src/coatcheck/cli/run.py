from contextlib import suppress
from typing import Annotated

import typer

from coatcheck.cli.common import UpstreamOption, new_app, notice, parse_upstreams
from coatcheck.model.errors import CoatcheckError

app = new_app()


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[list[str], typer.Argument(metavar="AGENT [ARGS]", show_default=False)],
    upstream: UpstreamOption = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Give the agent what this profile selects.")] = None,
    task: Annotated[str | None, typer.Option(metavar="ID", help="Work on this task, in the --slot.")] = None,
    slot: Annotated[str | None, typer.Option(metavar="S", help="planner-reviewer, implementer or your own.")] = None,
) -> None:
    """Run an agent behind the gateway.

    AGENT is pi, claude, codex, opencode, gemini or any program. Everything after it is the agent's.
    """
    from coatcheck.sessions.foreground.running import run_agent
    from coatcheck.sessions.posix import exit_like
    from coatcheck.viewer.viewing import Viewer

    task_and_slot = None if task is None or slot is None else (task, slot)
    if task_and_slot is None and (task, slot) != (None, None):
        raise CoatcheckError("--task and --slot go together")
    exit_like(run_agent(command, parse_upstreams(upstream), _notice_if_heard, profile, task_and_slot, Viewer))


def _notice_if_heard(message: str) -> None:
    """A terminal that has hung up must not change the exit code."""
    with suppress(OSError):
        notice(message)
