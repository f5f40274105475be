"""What the commands that read history share: their options, and text that is pleasant in a terminal."""

import sys
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import printable
from coatcheck.model.errors import CoatcheckError

if TYPE_CHECKING:
    from coatcheck.history.opening import Archive

SessionId = Annotated[str, typer.Argument(metavar="ID", help="A session's id, or the start of it.")]
FullFlag = Annotated[bool, typer.Option("--full", help="Print everything, however long.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, max=1_000_000, metavar="N", help="Print at most N.")]


def archive() -> AbstractContextManager["Archive"]:
    from coatcheck.history.opening import open_archive

    return open_archive()


def say(text: str = "", color: str | None = None, *, bold: bool = False, dim: bool = False) -> None:
    """Styled only on a terminal."""
    typer.secho(printable(text), fg=color, bold=bold or None, dim=dim or None)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        print(file=sys.stderr)
        raise CoatcheckError("nothing was deleted. Answer y, or pass --yes")


def when(time: float | None) -> str:
    return datetime.fromtimestamp(time or 0).strftime("%Y-%m-%d %H:%M")


def clock(time: float | None) -> str:
    return datetime.fromtimestamp(time or 0).strftime("%H:%M:%S")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def one_line(text: str, most: int = 100) -> str:
    line = " ".join(text[: most * 10].split())
    return line if len(line) <= most else line[: most - 1] + "…"
