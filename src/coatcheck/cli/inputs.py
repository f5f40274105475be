"""The files or standard input that `scan`, `mask` and `restore` read, and what they write."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.limits import KIB, MAX_BODY_BYTES, MIB

STANDARD_INPUT = Path("-")

Files = Annotated[list[Path] | None, typer.Argument(help="Without any, standard input is read.", show_default=False)]
SessionOption = Annotated[
    str | None, typer.Option("--session", metavar="NAME", help="A session other than the project's shared one.")
]

# Bytes that are not UTF-8 pass through unchanged.
_ANY_BYTES = "surrogateescape"


class NotText(CoatcheckError):
    pass


def read_text(file: Path, limit: int = MAX_BODY_BYTES) -> str:
    return text_of(file, read_start(file, limit), limit)


def read_start(file: Path, limit: int = MAX_BODY_BYTES) -> bytes:
    """Up to one byte past the limit."""
    try:
        with sys.stdin.buffer if file == STANDARD_INPUT else file.open("rb") as source:
            return source.read(limit + 1)
    except OSError as error:
        raise CoatcheckError(f"cannot read {name_of(file)}: {describe(error)}") from None


def name_of(file: Path) -> str:
    return "standard input" if file == STANDARD_INPUT else str(file)


def text_of(file: Path, data: bytes, limit: int = MAX_BODY_BYTES) -> str:
    name = name_of(file)
    if b"\0" in data:
        raise NotText(f"{name} is binary or UTF-16: save it as UTF-8")
    if len(data) > limit:
        stated = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
        raise CoatcheckError(f"{name} is over the limit of {stated}")
    return data.decode(errors=_ANY_BYTES)


def as_utf8(data: bytes) -> bytes:
    """UTF-16 or UTF-32 text in UTF-8, and anything else as it is."""
    if b"\0" not in data or len(data) > MAX_BODY_BYTES:
        return data
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeDecodeError:
        return data


def read_texts(files: list[Path] | None) -> list[str]:
    return [read_text(file) for file in files or [STANDARD_INPUT]]


def producer_of(file: Path) -> str:
    """The command with which an agent would read the file: a path such as `secrets/db_password` is evidence."""
    return "" if file == STANDARD_INPUT else shlex.join(["cat", str(file)])


def write_texts(texts: list[str]) -> None:
    sys.stdout.buffer.write("".join(texts).encode(errors=_ANY_BYTES))
    sys.stdout.buffer.flush()
