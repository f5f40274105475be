import os
from typing import Annotated, Literal

import typer

from coatcheck.agents.pi import installation
from coatcheck.cli.common import new_app
from coatcheck.sessions.always_on.sidecar import COMMAND

app = new_app()


@app.command()
def install(agent: Annotated[Literal["pi"], typer.Argument(show_default=False)]) -> None:
    """Add an extension, so that plain `pi` starts and stops its own gateway."""
    folder = installation.extension_folder(os.environ)
    installation.install(folder, COMMAND)
    print(f"Installed {folder}. From its next start, plain `{agent}` runs behind the gateway.")
