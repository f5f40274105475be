"""`coatcheck scan`."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, printable
from coatcheck.cli.inputs import STANDARD_INPUT, Files, NotText, read_text
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace

app = new_app()

_SKIPPED_FOLDERS = (".git", "node_modules")


@app.command()
def scan(files: Files = None, as_json: JsonFlag = False) -> None:
    """Show the position, type and rule of each secret in files or folders, never its value.

    Exits with 1 if there is any, and with 2 if something could not be read.
    """
    rows, problems, not_text = [], list[str](), 0
    with open_workspace(notify=notice) as workspace:
        texts = Texts(workspace)
        for file, is_named in _files_in(files or [STANDARD_INPUT], problems):
            try:
                rows += [{"file": str(file), **asdict(finding)} for finding in texts.scan(read_text(file))]
            except CoatcheckError as error:
                if isinstance(error, NotText) and not is_named:
                    not_text += 1
                else:
                    problems.append(str(error))
    if as_json:
        print_json(rows)
    else:
        for row in rows:
            print(printable("{file}:{line}:{column}: {type} ({rule})".format(**row)))
    for problem in problems:
        notice(problem)
    if not_text:
        notice(f"skipped {not_text} binary or UTF-16 file(s)")
    raise typer.Exit(2 if problems else 1 if rows else 0)


def _files_in(paths: list[Path], problems: list[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it."""

    def report(error: OSError) -> None:
        problems.append(f"cannot read {error.filename}: {describe(error)}")

    for path in paths:
        if not path.is_dir():
            yield path, True
            continue
        for folder, folders, names in os.walk(path, onerror=report):
            folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
            yield from ((file, False) for name in sorted(names) if (file := Path(folder, name)).is_file())
