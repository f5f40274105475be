"""`coatcheck uninstall`."""

import os
from typing import Annotated

import typer

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.cli.agent_names import AgentsArgument, chosen_agents
from coatcheck.cli.common import new_app, printable
from coatcheck.config import state_folder
from coatcheck.sessions.always_on.installation import Installation

app = new_app()


@app.command()
def uninstall(
    agents: AgentsArgument = None,
    every: Annotated[bool, typer.Option("--all", help="Every agent.")] = False,
    _yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
) -> None:
    """Remove what `coatcheck install` added for each agent. It does not ask."""
    chosen = chosen_agents(agents, AGENT_NAMES if every else None)
    removed = Installation(state_folder(), os.environ).uninstall(chosen)
    if not removed:
        print("Nothing to remove.")
        return
    print(printable("\n".join(f"Removed {each}" for each in removed)))
    print("Open a new shell, and take the launcher out of any editor's settings.")
