"""`history export`, `delete` and `scrub`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json, printable
from coatcheck.cli.reading import SessionId, YesFlag, archive, confirm, counted

_FORMATS: dict[str, Literal["html", "jsonl"]] = {"html": "html", "htm": "html", "jsonl": "jsonl"}


def export(
    session_id: SessionId,
    form: Annotated[
        Literal["markdown", "md", "html", "jsonl"] | None,
        typer.Option("--format", "-f", case_sensitive=False, help="By default FILE's ending decides, or Markdown."),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to FILE.")] = None,
) -> None:
    """Print a whole session as Markdown, HTML or JSON lines."""
    from coatcheck.history.export import export as render

    chosen = form or (output.suffix[1:].lower() if output else "")
    with archive() as stored:
        pieces = render(stored.history.find(session_id), _FORMATS.get(chosen, "markdown"))
        if output:
            with open(output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.writelines(piece.encode(errors="replace") for piece in pieces)
            notice(f"wrote {output}")
        else:
            shown = map(printable, pieces) if sys.stdout.isatty() else pieces
            sys.stdout.buffer.writelines(piece.encode(errors="replace") for piece in shown)


def delete(
    typed_ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Sessions' ids, or the starts of them.")],
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete sessions for good, with their sub-agents and their records."""
    from coatcheck.sessions.deletion import delete_sessions

    with archive() as stored:
        sessions = [stored.history.find(typed).session for typed in typed_ids]
        named = ", ".join(f"{session.id} ({printable(session.title or 'untitled')})" for session in sessions)
        # A script names its sessions and has nobody to ask.
        confirm(f"Delete {named}?", yes or not sys.stdin.isatty())
        deleted = delete_sessions(stored, [session.id for session in sessions])
    if as_json:
        print_json({"deleted": deleted})
    else:
        print(f"Deleted {counted(len(deleted), 'session')}.")


def scrub(
    typed_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, every session.")] = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="Only finish looking for known values, which is much quicker.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Mask stored text again, with what is known now."""
    from coatcheck.history.opening import open_archive
    from coatcheck.history.recording.spooling import scrub_spools
    from coatcheck.project.workspace import open_workspace

    if pending and typed_ids:
        raise typer.BadParameter("--pending takes no session")
    with open_workspace(watch=False) as workspace:
        # First, since the server may be away.
        spooled = scrub_spools(workspace)
        with open_archive(workspace) as stored:
            session_ids = [stored.history.find(typed).session.id for typed in typed_ids] if typed_ids else None
            done = stored.scrub_project(workspace.project) if pending else stored.scrub(session_ids)
    sessions, changed = done.sessions_read, done.texts_changed + spooled
    if as_json:
        print_json({"sessions": sessions, "changed": changed})
    else:
        print(f"Read {counted(sessions, 'session')} and masked something more in {counted(changed, 'text')}.")
