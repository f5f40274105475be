"""`coatcheck install`."""

import os
import sys
from typing import Annotated

import typer

from coatcheck.agents.editors import editor_settings
from coatcheck.agents.registry import ADAPTERS, AGENT_NAMES
from coatcheck.cli.agent_names import AgentsArgument, chosen_agents
from coatcheck.cli.common import new_app, notice, printable
from coatcheck.config import state_folder
from coatcheck.model.errors import CoatcheckError
from coatcheck.sessions.always_on.installation import Installation
from coatcheck.sessions.programs import find_program

app = new_app()


@app.command()
def install(
    agents: AgentsArgument = None,
    every: Annotated[bool, typer.Option("--all", help="Every agent that is on PATH.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Make each agent's own name start it behind the gateway, in shells, scripts and editors."""
    found = [name for name in AGENT_NAMES if find_program(name)]
    chosen = chosen_agents(agents, found if every else None)
    if not chosen:
        raise CoatcheckError(f"none of these is on PATH: {', '.join(AGENT_NAMES)}")
    installation = Installation(state_folder(), os.environ)
    _show_changes(installation, chosen)

    answer = "yes" if yes else _ask("Go ahead? [y/N] ")
    if answer is None and set(installation.extension_folders(chosen)) == set(chosen):
        # An extension is a folder of our own, so a script may install one without asking.
        installation.install_extensions(chosen)
        print("Installed the extension. Add --yes to install the launcher too.")
        return
    if answer not in ("y", "yes"):
        notice("nothing was changed" + (". Add --yes to install without being asked" if answer is None else ""))
        raise typer.Exit(1)

    installation.install(chosen)
    print(f"Installed. In a new shell these start protected: {', '.join(chosen)}. `coatcheck doctor` checks it.")
    _show_editor_settings(installation, chosen)
    for name in sorted(set(chosen) - set(found)):
        notice(f"{name} is not on PATH. Its launcher will find it once it is")
    for name, file in installation.bypassing_aliases(chosen):
        notice(f"warning: the alias {name} in {file} leads past the launcher. Remove it, and put {name} on PATH")


def _show_changes(installation: Installation, agents: list[str]) -> None:
    changes = [f"write the launcher {installation.folder / name}" for name in agents]
    changes += [f"write the extension {folder}" for folder in installation.extension_folders(agents).values()]
    changes += [f"add this line to {file}:\n    {line}" for file, line in installation.missing_lines().items()]
    print(printable("This will:" + "".join(f"\n  {change}" for change in changes)), flush=True)


def _ask(question: str) -> str | None:
    """None if there is nobody to answer."""
    print(question, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        print(file=sys.stderr)
    return answer.strip().lower() if answer else None


def _show_editor_settings(installation: Installation, agents: list[str]) -> None:
    for name in agents:
        if settings := editor_settings(ADAPTERS[name], str(installation.folder / name)):
            print(f"\nFor {ADAPTERS[name].title} in an editor, set:")
            print(printable("\n".join(f"  {place}\n    {setting}" for place, setting in settings.items())))
