"""`coatcheck mask`."""

from coatcheck.app.texts import Texts
from coatcheck.app.workspace import open_workspace
from coatcheck.cli.common import new_app, notice
from coatcheck.cli.inputs import Files, SessionOption, read_texts, write_texts

app = new_app()


@app.command()
def mask(files: Files = None, session: SessionOption = None) -> None:
    """Print the files with a placeholder for each secret. `coatcheck restore` undoes it."""
    with open_workspace(notify=notice) as workspace:
        write_texts(Texts(workspace, session).mask(read_texts(files)))
