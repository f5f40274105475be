"""The list of agents that `install` and `uninstall` take."""

from collections.abc import Sequence
from typing import Annotated

import typer

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.model.errors import CoatcheckError

AgentsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="AGENT...", help=f"Any of {', '.join(AGENT_NAMES)}.", show_default=False)
]


def chosen_agents(named: list[str] | None, by_all: Sequence[str] | None) -> list[str]:
    """`by_all` is what `--all` stands for, if it was given."""
    if unknown := [name for name in named or () if name not in AGENT_NAMES]:
        raise CoatcheckError(f"{unknown[0]} is not an agent that coatcheck knows. Choose from {', '.join(AGENT_NAMES)}")
    if not named and by_all is None:
        raise CoatcheckError(f"name the agents, or pass --all. Choose from {', '.join(AGENT_NAMES)}")
    return list(dict.fromkeys([*(named or ()), *(by_all or ())]))
