"""What a working tree has changed since its last commit.

Both sides of a file are masked whole and compared afterwards, since a hunk can begin in the middle of a secret.
"""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from coatcheck.model.limits import KIB, MIB
from coatcheck.model.text import to_bytes
from coatcheck.viewer.git import Git, GitError

MOST_FILES = 100
LARGEST_FILE = 256 * KIB

_MOST_READ = 4 * MIB
_LONGEST_LISTING = MIB
_LONGEST_PATCHES = MIB
_STATUS = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
_COMPARE = ("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--text")
_FILE_HEAD = re.compile(r"^diff --git \S*old/(\d+) .*\n(?:[^@\n].*\n)*", re.MULTILINE)

Omission = Literal["binary", "large", "unreadable"]


class ChangedFile(Struct):
    path: str
    change: Literal["added", "changed", "deleted"]
    omitted: Omission | None
    patch: str


class TreeDiff(Struct):
    files: list[ChangedFile]
    has_more: bool


@dataclass(slots=True)
class _Sides:
    path: str
    is_added: bool
    is_deleted: bool = False
    omitted: Omission | None = None
    old: str = ""
    new: str = ""


def tree_diff(root: Path, mask: Callable[[list[str]], list[str]]) -> TreeDiff:
    """Staged, unstaged and new files alike. Ignored files and submodules are left out."""
    if not (root / ".git").exists():
        raise GitError("the task's folder is not a git repository on this machine")
    git = Git(root)
    git.disarm_filters()
    listing = git.run("--work-tree=.", *_STATUS, most=_LONGEST_LISTING)
    is_added: dict[str, bool] = {}
    for line in listing.split(b"\0")[:-1]:
        is_added.setdefault(os.fsdecode(line[3:]), line[:2] in (b"??", b" A") or line[:1] == b"A")
    files, room = [_Sides(path, is_added[path]) for path in sorted(is_added)[:MOST_FILES]], _MOST_READ
    for file in files:
        _read(git, root, file, min(LARGEST_FILE, max(room, 0)))
        room -= len(file.old) + len(file.new)
    masked = mask([text for file in files for text in (_text(os.fsencode(file.path)), file.old, file.new)])
    patches = _compare(masked[1::3], masked[2::3])
    changed = [
        ChangedFile(
            path,
            "deleted" if file.is_deleted else "added" if file.is_added else "changed",
            file.omitted or ("large" if patch is None else None),
            patch or "",
        )
        for file, path, patch in zip(files, masked[::3], patches, strict=True)
    ]
    return TreeDiff(changed, len(is_added) > MOST_FILES or len(listing) > _LONGEST_LISTING)


def _read(git: Git, root: Path, file: _Sides, most: int) -> None:
    try:
        new = _read_file(root, root / file.path, most)
        file.is_deleted = new is None
        old = b"" if file.is_added else git.run("cat-file", "blob", f"HEAD:{file.path}", most=most)
    except (OSError, GitError):
        file.omitted = "unreadable"
        return
    new = new or b""
    if b"\0" in old + new:
        file.omitted = "binary"
    elif max(len(old), len(new)) > most:
        file.omitted = "large"
    else:
        file.old, file.new = _text(old), _text(new)


def _read_file(root: Path, path: Path, most: int) -> bytes | None:
    """As git does, it follows no link."""
    if Path(os.path.realpath(path.parent)) != root.resolve() / path.parent.relative_to(root):
        return None
    if path.is_symlink():
        return os.fsencode(path.readlink())
    if not path.exists():
        return None
    if not path.is_file():
        raise OSError
    with path.open("rb") as file:
        return file.read(most + 1)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _compare(olds: list[str], news: list[str]) -> list[str | None]:
    """The hunks of each pair. None for those that there was no room for."""
    with tempfile.TemporaryDirectory(prefix="coatcheck-") as folder:
        for side, texts in (("old", olds), ("new", news)):
            Path(folder, side).mkdir()
            for number, text in enumerate(texts):
                Path(folder, side, f"{number:04}").write_bytes(to_bytes(text))
        output = Git(Path(folder)).run(
            *_COMPARE, "--ignore-cr-at-eol", "old", "new", most=_LONGEST_PATCHES, fine=(0, 1)
        )
    _, *pieces = _FILE_HEAD.split(_text(output))
    found = dict(zip(map(int, pieces[::2]), pieces[1::2], strict=True))
    whole = max(found, default=0) if len(output) > _LONGEST_PATCHES else len(olds)
    return [found.get(number, "") if number < whole else None for number in range(len(olds))]
