"""What the commands that read history share: their options, and text that is pleasant in a terminal."""

import re
import sys
import time
from contextlib import AbstractContextManager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import printable
from coatcheck.model.errors import CoatcheckError, ConfigError

if TYPE_CHECKING:
    from coatcheck.history.opening import Archive

SessionId = Annotated[str, typer.Argument(metavar="ID", help="A session's id, or the start of it.")]
FullFlag = Annotated[bool, typer.Option("--full", help="Print everything, however long.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, max=1_000_000, metavar="N", help="Print at most N.")]

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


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


def parse_since(typed: str) -> float:
    """The time that an age or a date names."""
    if ago := re.fullmatch(r"(\d{1,6}) ?([smhdw])", typed.strip()):
        return time.time() - int(ago[1]) * _UNIT_SECONDS[ago[2]]
    try:
        return datetime.fromisoformat(typed.strip()).timestamp()
    except (ValueError, OverflowError):
        raise ConfigError("--since takes an age, such as 12h or 7d, or a date, such as 2026-12-01") from None


def when(moment: float | None) -> str:
    return datetime.fromtimestamp(moment or 0).strftime("%Y-%m-%d %H:%M")


def clock(moment: float | None) -> str:
    return datetime.fromtimestamp(moment or 0).strftime("%H:%M:%S")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def one_line(text: str, most: int = 100) -> str:
    line = " ".join(text[: most * 10].split())
    return line if len(line) <= most else line[: most - 1] + "…"
