"""`coatcheck restore`."""

from coatcheck.app.texts import Texts
from coatcheck.app.workspace import open_workspace
from coatcheck.cli.common import new_app, notice
from coatcheck.cli.inputs import Files, SessionOption, read_texts, write_texts

app = new_app()


@app.command()
def restore(files: Files = None, session: SessionOption = None) -> None:
    """Print the files with the secret of each placeholder that the session was issued."""
    with open_workspace(notify=notice) as workspace:
        write_texts(list(map(Texts(workspace, session).restore, read_texts(files))))
