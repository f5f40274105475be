"""`coatcheck vault`."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, print_table
from coatcheck.cli.inputs import STANDARD_INPUT, read_text
from coatcheck.model.errors import CoatcheckError
from coatcheck.project.holdings import Secrets
from coatcheck.project.permits import typed_permits
from coatcheck.project.workspace import Workspace, open_workspace

app = new_app("The secrets that this project knows.")

Which = Annotated[
    str | None,
    typer.Argument(
        metavar="[ID]",
        help="An id or label from `vault list`, or a placeholder. Without it, the value is read from standard input.",
        show_default=False,
    ),
]


@app.command("list")
def list_secrets(as_json: JsonFlag = False) -> None:
    """List them, without their values."""
    with open_workspace(notify=notice) as workspace:
        write, permits = workspace.protection.knowledge.write, workspace.protection.permits
        holdings = Secrets(workspace.protection).holdings()
        granted = {holding.id: permits.granted(holding.id, holding.secret.label) for holding in holdings}
        rows = [
            {
                "id": holding.id,
                "label": holding.secret.label,
                "type": holding.secret.kind,
                "source": holding.secret.rule,
                "scope": "allowed" if holding.allowed else "project" if holding.project_wide else "session",
                "placeholders": [write(placeholder) for placeholder in holding.placeholders],
                "permits": granted[holding.id],
            }
            for holding in holdings
        ]
    if as_json:
        print_json(rows)
    elif rows:
        columns = ("id", "label", "type", "source", "scope")
        permitted = (", ".join(f"{each.kind} {each.pattern}" for each in granted[holding.id]) for holding in holdings)
        table = ([*(row[column] for column in columns), last] for row, last in zip(rows, permitted, strict=True))
        print_table([*map(str.upper, columns), "PERMITS"], table)
    else:
        notice("this project knows no secret yet")


@app.command()
def add(label: Annotated[str, typer.Argument(help="The name in its placeholder.")] = "SECRET") -> None:
    """Mask a value everywhere in this project. It is read from standard input."""
    with _changing() as (workspace, secrets):
        secrets.add(_read_value(), label)
        _scrub_history(workspace)
    notice("added")


@app.command()
def allow(which: Which = None) -> None:
    """End a false alarm: never mask this value again in this project."""
    with _changing() as (_, secrets):
        secrets.allow(_read_value() if which is None else secrets.find(which).secret.value)
    notice("allowed; `coatcheck vault forget` undoes this")


@app.command()
def forget(which: Which = None) -> None:
    """Remove a value. Its placeholders no longer restore, and it is learned anew wherever it is found."""
    with _changing() as (_, secrets):
        sources = ", ".join(secrets.forget(_read_value() if which is None else secrets.find(which).secret.value))
    notice(f"forgotten, but it will be learned again from {sources}" if sources else "forgotten")


@app.command()
def permit(
    which: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids or labels from `vault list`.")],
    hosts: Annotated[list[str] | None, typer.Option("--host", metavar="HOST", help="A host, or *.DOMAIN.")] = None,
    files: Annotated[
        list[str] | None, typer.Option("--file", metavar="GLOB", help="Files, from the project's root.")
    ] = None,
    tools: Annotated[
        list[str] | None, typer.Option("--tool", metavar="GLOB", help="Tools, or a command such as 'git commit'.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take these permits back; with none named, all.")] = False,
) -> None:
    """Let a secret go to a place that it would be kept from, in this project."""
    with _changing() as (workspace, secrets):
        wanted = typed_permits(hosts or [], files or [], tools or [], workspace.project.root)
        if not wanted and not revoke:
            raise CoatcheckError("say where it may go, with --host, --file or --tool")
        permits = workspace.protection.permits
        for holding in list(map(secrets.find, which)):
            if revoke:
                permits.revoke_all(holding.id, holding.secret.label, wanted)
                notice(f"revoked for {holding.secret.label}")
                continue
            for each in wanted:
                permits.add(holding.id, each)
                notice(f"{holding.secret.label} may go to the {each.kind} {each.pattern}; --revoke undoes this")


@app.command()
def adopt(
    old_folder: Annotated[Path, typer.Argument(metavar="OLD_FOLDER", help="Where the project was before.")],
) -> None:
    """Give this folder the secrets and history of a project whose move was not recognised."""
    from coatcheck.history.opening import adopt_project

    # The offer to run this very command would only confuse.
    with open_workspace(notify=lambda _: None, watch=False) as workspace:
        Secrets(workspace.protection).check_lasting()
        adopt_project(workspace, old_folder.expanduser().resolve())
    notice("adopted. Restart any coatcheck that is running in this folder")


@contextmanager
def _changing() -> Iterator[tuple[Workspace, Secrets]]:
    with open_workspace(notify=notice) as workspace:
        secrets = Secrets(workspace.protection)
        secrets.check_lasting()
        yield workspace, secrets


def _scrub_history(workspace: Workspace) -> None:
    from coatcheck.history.opening import scrub_learned

    scrub_learned(workspace)


def _read_value() -> str:
    text = getpass.getpass("Value (not shown): ") if sys.stdin.isatty() else read_text(STANDARD_INPUT)
    if value := text.removeprefix("\ufeff").strip():
        return value
    raise CoatcheckError("no value was given on standard input")
