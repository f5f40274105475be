"""`coatcheck restore`."""

from coatcheck.cli.common import new_app, notice
from coatcheck.cli.inputs import Files, SessionOption, read_texts, write_texts
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace

app = new_app()


@app.command()
def restore(files: Files = None, session: SessionOption = None) -> None:
    """Print the files with the secret of each placeholder that the session was issued."""
    with open_workspace(notify=notice) as workspace:
        write_texts(list(map(Texts(workspace, session).restore, read_texts(files))))
