"""The paths that tool calls name. A call may write a secret file and use it at once, before the search finds it."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json
from coatcheck.model.limits import KIB
from coatcheck.project.secret_files.kinds import format_by_name

_WORD = re.compile(r"""(?:\\ |[^\s"'`\\;|&<>()=,:*\0]){1,512}""")
_QUOTED = re.compile(r"""(?=["']([^"'\n\0]{1,512})["'])""")
_NEW_FOLDER = re.compile(
    r"""(?:\b(?:cd|pushd|workdir|cwd)|\s-C|--(?:dir|directory|prefix))["']?[ =:]+"""
    r"""(?:["']([^"'\n\0]+)["']|((?:\\ |[^\s;&|)\0])+))"""
)
_PATCHED_FILE = re.compile(r"(?m)^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ b/)(.+)")
_FOLDER_ARGUMENTS = frozenset({"cwd", "workdir", "dir_path", "directory", "working_directory"})
_HOME = re.compile(r"\A(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")
_LONGEST_COMMAND = 4 * KIB
_LONGEST_TEXT = 256 * KIB
_MOST = 32


class NamedPaths(NamedTuple):
    """They are absolute, and need not exist."""

    files: list[str]
    """Those with the name of a secret file."""
    folders: list[str]
    """Those that the call works in or may write to."""


def paths_named(call: ToolCall, bases: list[str], home: str | None) -> NamedPaths:
    """Any word may be a path, from any of the `bases` or a folder that the call changes to. A wrong guess is free."""

    def resolved(word: str, base: str) -> str:
        word = _HOME.sub(lambda _: home or "~", word.replace("\\ ", " ")).removeprefix("$PWD/")
        return os.path.normpath(f"{base}/{word}" if word[:1] != "/" else word)

    strings = [(key, text[:_LONGEST_TEXT]) for key, text in _strings("", call.arguments)]
    moves = [text for key, text in strings if key in _FOLDER_ARGUMENTS and "\0" not in text]
    moves += [move[1] or move[2] for _, text in strings for move in _NEW_FOLDER.finditer(text[:_LONGEST_COMMAND])]
    bases = list(bases)
    for move in moves[:4]:
        bases = list(dict.fromkeys([*bases, *(resolved(move, base) for base in bases)]))
    files, folders = list[str](), list[str]()
    for _, text in strings:
        is_short = len(text) <= _LONGEST_COMMAND
        whole = [text] if is_short and text.isprintable() else []
        words = dict.fromkeys([*_WORD.findall(text), *(_QUOTED.findall(text) if is_short else ()), *whole])
        words |= dict.fromkeys(_PATCHED_FILE.findall(text))
        files += islice(filter(format_by_name, words), _MOST)
        folders += islice((word for word in words if is_short and "/" in word and " " not in word), _MOST)
    folders += [folder.rpartition("/")[0] for folder in folders]
    return NamedPaths(
        [resolved(file, base) for file in files[:_MOST] for base in bases],
        [*(resolved(folder, base) for folder in folders[:_MOST] for base in bases), *bases],
    )


def _strings(key: str, value: Json) -> Iterator[tuple[str, str]]:
    pending = [(key, value)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, str):
            yield key, value
        elif isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
