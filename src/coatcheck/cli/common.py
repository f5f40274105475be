"""What the commands share: results go to stdout, notices to stderr."""

import signal
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec
import typer

from coatcheck.model import jsonio
from coatcheck.model.errors import ConfigError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
UPSTREAM_HELP = "Send NAME's traffic to URL. May be repeated."
UpstreamOption = Annotated[list[str] | None, typer.Option("--upstream", metavar="NAME=URL", help=UPSTREAM_HELP)]

# Escape sequences in stored text must not reach the terminal.
_VISIBLE_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def new_app(summary: str | None = None) -> typer.Typer:
    """A command, or with a summary a group of commands."""
    return typer.Typer(
        help=summary,
        no_args_is_help=summary is not None,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_VISIBLE_CONTROLS).encode(errors="backslashreplace").decode()


def notice(message: str) -> None:
    print(f"coatcheck: {printable(message)}", file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """One line. Dataclasses and structs are written as objects."""
    print(jsonio.dumps_text(msgspec.to_builtins(value, enc_hook=_builtin)), flush=True)


def _builtin(value: object) -> object:
    return float(value) if isinstance(value, float) else str(value)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns that are never wrapped or cut, so that ids can be copied and lines piped."""
    from rich.cells import cell_len

    cells = [list(headings), *([" ".join(printable(str(cell)).split()) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        print("  ".join(padded).rstrip())


class StopSignal:
    """From its making on, catches the signals with which a user, or a closing terminal, asks a server to stop."""

    def __init__(self) -> None:
        self._has_come = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: self._has_come.set())

    def wait(self) -> None:
        # Another thread may take the signal, and Python then runs the handler only when this one next wakes.
        while not self._has_come.wait(0.2):
            pass


def parse_upstreams(options: Sequence[str] | None) -> dict[str, str]:
    pairs = [option.partition("=") for option in options or ()]
    if not all(name and url for name, _, url in pairs):
        raise ConfigError("--upstream takes NAME=URL, such as anthropic=https://api.anthropic.com")
    return {name: url for name, _, url in pairs}
