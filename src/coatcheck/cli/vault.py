"""`coatcheck vault`."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, print_table
from coatcheck.cli.inputs import STANDARD_INPUT, read_text
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.model.grammar import ID_OR_PLACEHOLDER
from coatcheck.project.permits import typed_permits
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.vault.contents import Contents, Holding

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
        workspace.protection.refresh()
        write, permits = workspace.protection.knowledge.write, workspace.protection.permits
        holdings = Contents(workspace.protection.vault).holdings()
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
    """Hide a value everywhere in this project. It is read from standard input."""
    with _changing() as (workspace, contents):
        value = _read_value()
        # A secret typed as the label by mistake would stand in every placeholder.
        if workspace.protection.detector.scan(label.encode(errors="replace")) or value.lower() in label.lower():
            raise CoatcheckError("the label must not be a secret: give the value on standard input")
        contents.add(Secret(value, label, Kind.SECRET, "listed"))
        _scrub_history(workspace)
    notice("added")


@app.command()
def allow(which: Which = None) -> None:
    """End a false alarm: never mask this value again in this project."""
    with _changing() as (workspace, contents):
        workspace.protection.refresh()
        value = _read_value() if which is None else _value_of(which, contents.holdings())
        if value in workspace.settings.redact_values:
            raise CoatcheckError("that value is in redact_values: remove it from your configuration")
        contents.allow(value)
    notice("allowed; `coatcheck vault forget` undoes this")


@app.command()
def forget(which: Which = None) -> None:
    """Remove a value. Its placeholders no longer restore, and it is learned anew wherever it is found."""
    with _changing() as (workspace, contents):
        holdings = contents.holdings()
        value = _read_value() if which is None else _value_of(which, holdings)
        if all(holding.secret.value != value for holding in holdings):
            raise NotFoundError("this project's vault holds no such secret: see `coatcheck vault list`")
        contents.forget(value)
        is_in_file = any(spelling.secret.value == value for spelling in workspace.env_files.changes())
    notice("forgotten, but a .env file still holds it, so it will be learned again" if is_in_file else "forgotten")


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
    with _changing() as (workspace, contents):
        wanted = typed_permits(hosts or [], files or [], tools or [], workspace.project.root)
        if not wanted and not revoke:
            raise CoatcheckError("say where it may go, with --host, --file or --tool")
        workspace.protection.refresh()
        permits, knowledge = workspace.protection.permits, workspace.protection.knowledge
        # A variable of the environment is not in the vault until it is needed there.
        labelled = (secret for secret in knowledge.scope(PROJECT).secrets.values() if secret.label in which)
        knowledge.placeholders([Spelling(secret.value, secret) for secret in labelled], None)
        holdings = contents.holdings()
        for holding in [_holding_named(each, holdings) for each in which]:
            if revoke:
                permits.revoke_all(holding.id, holding.secret.label, wanted)
                notice(f"revoked for {holding.secret.label}")
                continue
            for each in wanted:
                permits.add(holding.id, each)
                notice(f"{holding.secret.label} may go to the {each.kind} {each.pattern}; --revoke undoes this")


def _holding_named(which: str, holdings: list[Holding]) -> Holding:
    value = _value_of(which, holdings)
    if holding := next((each for each in holdings if each.secret.value == value), None):
        return holding
    raise NotFoundError("no secret has that id or label: see `coatcheck vault list`")


@contextmanager
def _changing() -> Iterator[tuple[Workspace, Contents]]:
    with open_workspace(notify=notice) as workspace:
        if not workspace.settings.vault.persist:
            raise CoatcheckError(
                "vault.persist is false, so the change would be lost: use redact_values, allow_terms or permits"
            )
        yield workspace, Contents(workspace.protection.vault)


def _scrub_history(workspace: Workspace) -> None:
    from coatcheck.history.opening import scrub_learned

    scrub_learned(workspace)


def _read_value() -> str:
    text = getpass.getpass("Value (not shown): ") if sys.stdin.isatty() else read_text(STANDARD_INPUT)
    if value := text.removeprefix("\ufeff").strip():
        return value
    raise CoatcheckError("no value was given on standard input")


def _value_of(which: str, holdings: list[Holding]) -> str:
    """The value that an id, a placeholder or a label names. Anything else is a value itself."""
    wanted_id = which.rpartition("_")[2].lower()
    by_id = [each for each in holdings if wanted_id in (each.id, *(issued.id for issued in each.placeholders))]
    matches = by_id or [each for each in holdings if each.secret.label == which]
    if len(matches) > 1:
        raise CoatcheckError(f"{len(matches)} secrets have that label: give one of the ids from `coatcheck vault list`")
    if not matches and ID_OR_PLACEHOLDER.fullmatch(which):
        raise NotFoundError("no secret has that id: see `coatcheck vault list`, or give the value on standard input")
    return matches[0].secret.value if matches else which
