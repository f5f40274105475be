"""`coatcheck mask`."""

from coatcheck.cli.common import new_app, notice
from coatcheck.cli.inputs import Files, SessionOption, producer_of, read_texts, write_texts
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace

app = new_app()


@app.command()
def mask(files: Files = None, session: SessionOption = None) -> None:
    """Print the files with a placeholder for each secret. `coatcheck restore` undoes it."""
    with open_workspace(notify=notice) as workspace:
        write_texts(Texts(workspace, session).mask(read_texts(files), list(map(producer_of, files or []))))
