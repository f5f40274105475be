from typing import Annotated, Literal

import typer

from coatcheck.cli.common import UpstreamOption, new_app, parse_upstreams
from coatcheck.model.errors import CoatcheckError

ApproveOption = Annotated[Literal["ask", "all", "none"], typer.Option(help="What to do when a tool needs approval.")]

app = new_app()


@app.command()
def ask(
    agent: Annotated[str, typer.Argument(metavar="AGENT", show_default=False)],
    prompt: Annotated[str, typer.Argument(metavar="PROMPT", show_default=False)],
    upstream: UpstreamOption = None,
    approve: ApproveOption = "ask",
    session: Annotated[str | None, typer.Option(metavar="ID", help="Continue this session.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="P", help="Give the agent what this profile selects.")] = None,
) -> None:
    """Drive one turn of an agent, and print the answer.

    AGENT is any that `coatcheck doctor` lists, or an instance. A failed turn exits with 1.
    """
    from pathlib import Path

    from coatcheck.cli.turn import run_turn
    from coatcheck.sessions.driven.starting import Opening
    from coatcheck.sessions.posix import exit_like

    if not prompt.strip():
        raise CoatcheckError("PROMPT is empty")
    exit_like(run_turn(Opening(agent, profile, session, approve, parse_upstreams(upstream), Path.cwd()), prompt))
