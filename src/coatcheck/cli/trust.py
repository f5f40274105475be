"""`coatcheck trust`."""

from pathlib import Path
from typing import Annotated

import typer

from coatcheck.cli.common import new_app, notice, printable
from coatcheck.config import PROJECT_FILE, state_folder, trust_project_file
from coatcheck.config.trust import TrustedFiles
from coatcheck.model.errors import NotFoundError
from coatcheck.project.location import find_project

app = new_app()


@app.command()
def trust(revoke: Annotated[bool, typer.Option("--revoke", help="End the trust.")] = False) -> None:
    """Accept this project's .coatcheck.toml as it stands, so that its permits and allowed terms count.

    Any change to the file ends the trust.
    """
    project = find_project(Path.cwd())
    if revoke:
        if not TrustedFiles(state_folder()).revoke(project):
            raise NotFoundError(f"this project's {PROJECT_FILE} is not trusted")
        notice("no longer trusted; an agent that is running keeps its settings until it ends")
        return
    accepted = trust_project_file(project)
    for entry in accepted.permits:
        for permit in entry.as_permits():
            print(printable(f"{entry.secret} may go to the {permit.kind} {permit.pattern}"))
    if accepted.allow_terms:
        print(f"allowed terms, which are never masked: {len(accepted.allow_terms)}")
    notice(f"trusted {PROJECT_FILE} until it changes; it counts from an agent's next start")
