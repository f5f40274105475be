"""`history import` and `repair`."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json, print_table
from coatcheck.cli.reading import archive, counted, say
from coatcheck.model.limits import MAX_BODY_BYTES, MIB

if TYPE_CHECKING:
    from coatcheck.history.native.report import ImportReport

_LISTED_FILES = 20
_PAUSE_ON_TERMINAL, _PAUSE_IN_PIPE = 0.2, 2.0


class _Progress:
    """One line that is redrawn on a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty()
        self._pause = _PAUSE_ON_TERMINAL if self._redraws else _PAUSE_IN_PIPE
        self._due = time.monotonic() + self._pause

    def __call__(self, share: float, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._pause
            line = f"coatcheck: importing, {share:.0%} ({done:,} of {counted(total, 'session')})"
            print(line, end="\x1b[K\r" if self._redraws else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._redraws:
            print(end="\x1b[K", file=sys.stderr, flush=True)


def import_sessions(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. By default, wherever the agents keep theirs."),
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    include_deleted: Annotated[
        bool, typer.Option("--include-deleted", help="Bring back sessions that you deleted.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add the agents' own transcripts to history, masked. Run it again at any time: it reads only what changed."""
    from coatcheck.cli.history.import_tuning import tune_for_importing
    from coatcheck.history.native.importing import Import

    tune_for_importing()
    progress = _Progress()
    try:
        with archive() as stored:
            report = Import(stored, progress, include_deleted=include_deleted).run(_expanded(paths), agent)
    finally:
        progress.clear()
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    for error in report.errors:
        notice(f"{error.file}: {error.reason}")
    if report.errors:
        raise typer.Exit(1)


def _expanded(paths: list[Path] | None) -> list[Path]:
    return [path.expanduser() for path in paths or ()]


def _print_report(report: "ImportReport") -> None:
    others = {
        "updated": report.updated,
        "unchanged": report.unchanged,
        "already recorded by the gateway": report.recorded,
        "left out because you deleted them (--include-deleted)": report.deleted,
        "kept although their transcripts are gone": report.missing,
    }
    counts = [f"{number:,} {words}" for words, number in others.items() if number]
    say(", ".join([f"Imported {counted(report.imported, 'session')}", *counts]) + ".")
    if not (report.imported or counts or report.errors):
        notice("no transcripts were found in the agents' usual folders. Name a file or a folder to import it")
    _print_files(
        f"Lines that are broken, or over the limit of {MAX_BODY_BYTES // MIB} MiB, were skipped in:",
        [(each.file, counted(each.broken_lines, "line")) for each in report.sessions if each.broken_lines],
    )
    unknown = sum((Counter(each.unknown_rows) for each in report.sessions), Counter[str]())
    if unknown:
        say(f"\nRows of unknown types were left out: {_by_type(dict(unknown.most_common(_LISTED_FILES)))}")
    _print_files(
        "History has only placeholders, but these files of the agents' hold secrets in clear text:",
        [(each.file, _by_type(each.types)) for each in report.secrets],
    )


def _by_type(counts: dict[str, int]) -> str:
    return ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())


def _print_files(heading: str, files: list[tuple[str, str]]) -> None:
    if files:
        say(f"\n{heading}")
    for file, words in files[:_LISTED_FILES]:
        say(f"  {file}: {words}")
    if len(files) > _LISTED_FILES:
        say(f"  and {counted(len(files) - _LISTED_FILES, 'more file')}; --json lists all")


def repair(
    typed_id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="By default, each session whose binding is missing or in error."),
    ] = None,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Where the transcript is now.")
    ] = None,
    fallback: Annotated[
        bool | None, typer.Option("--fallback/--no-fallback", help="Set or undo the mark for native fallback.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Bind sessions to their transcripts again."""
    from coatcheck.history.native import repairing

    if fallback is not None and typed_id is None:
        raise typer.BadParameter("it needs a session's ID", param_hint="--fallback/--no-fallback")
    with archive() as stored:
        session_id = None if typed_id is None else stored.history.find(typed_id).session.id
        repaired = repairing.repair(stored, session_id, _expanded(paths), fallback)
    if as_json:
        print_json(repaired)
    elif repaired:
        rows = (
            (each.id, each.binding.state, each.binding.revision, "yes" if each.fallback else "no") for each in repaired
        )
        print_table(("ID", "BINDING", "REVISION", "FALLBACK"), rows)
    else:
        notice("no binding needs repair")
    if any(each.binding.state != "bound" for each in repaired):
        notice("what is stored stays readable. If a transcript has moved: coatcheck history repair ID PATH")
        if session_id and fallback is None:
            raise typer.Exit(1)
