"""`coatcheck audit`."""

from collections import Counter
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json
from coatcheck.cli.reading import archive, counted, parse_since, say, when
from coatcheck.model.audit import UNKNOWN_UPSTREAM, AuditedSecret, Exposure, SessionUse
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.findings import PERSONAL_KINDS
from coatcheck.model.media import describe_outcomes

app = new_app("Show where each secret came from, who received it, and where it was used.")

_EXPOSED = 1
_MOST_LINES = 5

EveryProject = Annotated[bool, typer.Option("--all", help="Every project, not only this folder's.")]


@app.callback(invoke_without_command=True, no_args_is_help=False)
def audit(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="AGE", help="Only since then: 12h, 7d, 2w or 2026-12-01.")
    ] = None,
    every_project: EveryProject = False,
    as_json: JsonFlag = False,
) -> None:
    """Show where each secret came from, who received it in clear, and where it was used.

    It shows no value, and exits with 1 while an exposure is not marked as dealt with.
    Run `coatcheck history import` first, to cover the sessions that ran without coatcheck.
    """
    if context.invoked_subcommand:
        return
    from coatcheck.history.audit import audited_projects, read_audit, urgency
    from coatcheck.project.audit import Audit

    start = parse_since(since) if since else 0
    with archive() as opened:
        store, workspace = opened.store, opened.workspace
        projects = audited_projects(store, workspace) if every_project else [workspace.project]
        secrets = sorted((each for one in projects for each in read_audit(store, workspace, one, start)), key=urgency)
        files = describe_outcomes(each for one in projects for each in Audit(workspace.protection_of(one)).files(start))
        if not (workspace.settings.history.enabled or workspace.settings.record.enabled):
            notice("history and records are off, so a value that went out before it was known cannot be traced")
    if as_json:
        print_json(secrets)
    else:
        _print(secrets, start, names_project=every_project)
    if files:
        (notice if as_json else say)(files)
    if any(secret.open_exposures for secret in secrets):
        raise typer.Exit(_EXPOSED)


@app.command()
def resolve(
    which: Annotated[str, typer.Argument(metavar="SECRET", help="Its id or its label.")],
    undo: Annotated[bool, typer.Option("--undo", help="Mark them as open again.")] = False,
    every_project: EveryProject = False,
) -> None:
    """Mark a secret's exposures as dealt with, once you have rotated it."""
    from coatcheck.history.audit import audited_projects
    from coatcheck.project.audit import Audit

    with archive() as opened:
        workspace = opened.workspace
        projects = audited_projects(opened.store, workspace) if every_project else [workspace.project]
        named = [
            (project_audit, secret)
            for project_audit in (Audit(workspace.protection_of(project)) for project in projects)
            for secret in project_audit.secrets()
            if which in (secret.id, secret.label) and secret.exposures
        ]
        if not named:
            raise NotFoundError("no exposed secret has that id or label: see `coatcheck audit`")
        matches = [each for each in named if any(one.dealt_with is undo for one in each[1].exposures)] or named[:1]
        if len(matches) > 1:
            ids = ", ".join(secret.id for _, secret in matches)
            raise CoatcheckError(f"{len(matches)} exposed secrets have that label: give one of {ids}")
        project_audit, secret = matches[0]
        changed = project_audit.mark(secret.id, dealt_with=not undo)
    notice(f"marked {counted(changed, 'exposure')} of {secret.label} as {'open' if undo else 'dealt with'}")


def _print(secrets: list[AuditedSecret], since: float, *, names_project: bool) -> None:
    exposed = [secret for secret in secrets if secret.open_exposures]
    if exposed:
        say(f"{counted(len(exposed), 'secret')} went to a provider in clear, or may have.", "red", bold=True)
        say(f"Rotate each, then run: coatcheck audit resolve {'--all ' * names_project}ID")
    elif since:
        say(f"No open exposure since {when(since)}. Earlier ones are left out.", bold=True)
    else:
        say("No open exposure.", "green", bold=True)
    quiet: Counter[bool] = Counter()
    for secret in secrets:
        is_personal = secret.type in PERSONAL_KINDS
        if is_personal or not (secret.exposures or secret.uses or secret.transcripts):
            quiet[is_personal] += 1
            continue
        say()
        say(f"{secret.label}  {secret.id}", "red" if secret.open_exposures else None, bold=True)
        _print_lines("project", [secret.project] * names_project)
        _print_lines("from", secret.sources)
        _print_lines("exposed", list(map(_exposure, secret.exposures)))
        _print_lines("used", list(map(_use, secret.uses)))
        _print_lines("held by", [f"{each.agent}'s transcript of session {each.session}" for each in secret.transcripts])
    rest = [f"{counted(quiet[False], 'secret')} with no exposure or use"] * bool(quiet[False])
    rest += [f"{counted(quiet[True], 'value')} of personal data"] * bool(quiet[True])
    if rest:
        say(f"\nNot listed: {' and '.join(rest)}. --json gives everything.", dim=True)


def _print_lines(heading: str, lines: list[str]) -> None:
    shown = (
        lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], f"and {len(lines) - _MOST_LINES + 1} more"]
    )
    for at, line in enumerate(shown):
        say(f"  {'' if at else heading:<9}{line}")


def _exposure(exposure: Exposure) -> str:
    provider = "its agent's provider" if exposure.upstream == UNKNOWN_UPSTREAM else exposure.host
    sent = "sent" if exposure.certain else "may have been sent"
    state = " (dealt with)" if exposure.dealt_with else ""
    return f"{when(exposure.time)}  {sent} to {provider} in session {exposure.session}{state}"


def _use(use: SessionUse) -> str:
    place = f"{use.destination_kind} {use.destination or '(not known before the call ran)'}"
    outcome = "blocked on its way to" if use.outcome == "blocked" else "given to"
    return f"{when(use.time)}  {outcome} {place}, by {use.tool}{f', {use.count} times' * (use.count > 1)}"
