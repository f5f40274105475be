import os
from typing import Annotated, Literal

import typer

from coatcheck.agents.pi import installation
from coatcheck.cli.common import new_app

app = new_app()


@app.command()
def uninstall(agent: Annotated[Literal["pi"], typer.Argument(show_default=False)]) -> None:
    """Remove the extension that `coatcheck install pi` added."""
    folder = installation.extension_folder(os.environ)
    if installation.uninstall(folder):
        print(f"Removed {folder}. Plain `{agent}` no longer runs behind the gateway.")
    else:
        print(f"Nothing to remove: coatcheck's extension is not in {folder.parent}.")
