"""`coatcheck store`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, printable
from coatcheck.cli.reading import counted
from coatcheck.model.errors import ConfigError
from coatcheck.project.workspace import open_workspace

app = new_app("Check, back up and copy the store of history, records and tasks.")


@app.command()
def check(as_json: JsonFlag = False) -> None:
    """Verify the store and the vault. Exits 1 on a problem."""
    from coatcheck.history.store_care import check_all

    with open_workspace(watch=False) as workspace:
        checked = check_all(workspace)
    if as_json:
        print_json(checked)
    else:
        for part, problems in checked.problems.items():
            for problem in problems or ["ok"]:
                print(f"{part:<12}{printable(problem)}")
        if checked.spooled:
            notice(f"waiting in the spool for a server: {counted(checked.spooled, 'item')}")
    raise typer.Exit(0 if checked.ok else 1)


@app.command()
def backup(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, or a folder to put one in.")],
    as_json: JsonFlag = False,
) -> None:
    """Write the store to a SQLite file. Sessions may go on meanwhile."""
    from coatcheck.history.store_care import back_up

    path = path.expanduser()
    file = path / time.strftime("coatcheck-%Y%m%d-%H%M%S.db") if path.is_dir() else path
    with open_workspace(watch=False) as workspace:
        back_up(workspace, file)
    if as_json:
        print_json({"path": file.absolute()})
    else:
        print(f"Wrote {printable(str(file))}.")
        notice(f"the vault is not in it. To reveal values later, also keep {workspace.home / 'vault'}")


@app.command()
def copy(
    stores: Annotated[
        list[str],
        typer.Argument(
            metavar="[SOURCE] TARGET",
            help="Each is `local`, `server` (store.url), a PostgreSQL URL or a SQLite file. "
            "SOURCE is by default the store in use, or `local` if that is the target.",
        ),
    ],
    as_json: JsonFlag = False,
) -> None:
    """Add one store's sessions, records and tasks to another. Nothing is removed."""
    from coatcheck.history import store_care

    if len(stores) > 2:
        raise ConfigError("`store copy` takes a target, or a source and a target")
    with open_workspace(watch=False) as workspace:
        done = store_care.copy(workspace, stores[0] if stores[1:] else None, stores[-1])
    if as_json:
        print_json(done)
        return
    sessions, records = counted(done.sessions, "session"), counted(done.records, "record")
    print(f"Copied {sessions}, {records} and {counted(done.tasks, 'task')}.")
    if done.already_there:
        notice(f"{done.already_there:,} more were there already, and were left as they are")
