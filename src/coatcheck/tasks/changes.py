"""What has changed in a task's folder: since its worktree began or, without one, since the last commit.

Both sides of a file are masked whole and compared afterwards, since a hunk can begin in the middle of a secret.
"""

import json
import os
import re
import stat
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from coatcheck.model.errors import NotFoundError
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.text import to_bytes
from coatcheck.tasks.git import Git, GitError
from coatcheck.tasks.worktrees import starting_commit

FILES_A_PAGE = 100
LARGEST_FILE = 2 * MIB

_MOST_SURVEYED = 4 * MIB
_LONGEST_LISTING = 64 * MIB
_PLAIN = ("-z", "--no-renames", "--ignore-submodules=all")
_COMPARE = ("diff", "--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "--ignore-cr-at-eol")
_FILE, _PROGRAM, _LINK = "100644", "100755", "120000"
_ENCODINGS = {"utf-8-sig": "UTF-8 with BOM"}


class ChangedFile(Struct):
    id: str
    """Stands for its path, which may hold a secret."""
    path: str
    change: Literal["added", "changed", "deleted"]


class ChangedFiles(Struct):
    """One page of them."""

    files: list[ChangedFile]
    count: int
    next_offset: int | None
    is_whole_work: bool
    """Whether it compares with the start of the task's worktree, and so has what was committed since."""


class ChangedProperty(Struct):
    """A change that shows in no line."""

    name: Literal["mode", "encoding", "line-ends"]
    old: str
    new: str


class FileDiff(Struct):
    """The change to one file, masked, or why it is not shown."""

    properties: list[ChangedProperty]
    patch: str = ""
    omitted: Literal["binary", "large", "unreadable"] | None = None


@dataclass(frozen=True, slots=True, repr=False)
class _Side:
    """One version of a file. Of a large one, a byte more than `LARGEST_FILE` is read."""

    mode: str
    data: bytes

    @property
    def codec(self) -> str:
        codec = json.detect_encoding(self.data)
        # Without a byte order mark, it would take many binary files for UTF-16.
        return codec if codec in ("utf-8-sig", "utf-16", "utf-32") else "utf-8"

    @property
    def text(self) -> str:
        return self.data.decode(self.codec, "backslashreplace")

    def properties(self) -> dict[Literal["encoding", "line-ends"], str]:
        text, codec = self.text, self.codec
        is_valid = codec != "utf-8" or text.encode() == self.data
        encoding = _ENCODINGS.get(codec, codec.upper()) if is_valid else "8-bit"
        return {"encoding": encoding, "line-ends": " + ".join(_line_ends(text))}


class Changes:
    """The files that a task has changed, committed or not. Ignored files and submodules are left out."""

    def __init__(self, root: Path, mask: Callable[[list[str]], list[str]], name: Callable[[str], str]) -> None:
        """`mask` remembers the secrets that it finds. `name` gives an id that tells nothing of a path."""
        if not (root / ".git").exists():
            raise GitError("the task's folder is not a git repository on this machine")
        self._root, self._mask, self._name = root, mask, name
        self._git = Git(root)
        self._git.disarm_filters()
        self._start = starting_commit(self._git)
        self._is_added = self._list()

    def page(self, offset: int = 0) -> ChangedFiles:
        paths = sorted(self._is_added)[offset : offset + FILES_A_PAGE]
        # What gives a secret away may stand in another file than the one that is opened first.
        surveyed = self._survey(paths)
        shown = self._mask([*(os.fsencode(path).decode(errors="replace") for path in paths), *surveyed])
        files = [
            ChangedFile(self._id(path), masked, self._change(path)) for path, masked in zip(paths, shown, strict=False)
        ]
        count, end = len(self._is_added), offset + FILES_A_PAGE
        return ChangedFiles(files, count, end if end < count else None, self._start is not None)

    def diff(self, file_id: str) -> FileDiff:
        if (path := next((path for path in self._is_added if self._id(path) == file_id), None)) is None:
            raise NotFoundError("that file is no longer among the changes")
        try:
            old, new = self._old(path), self._new(path)
        except (OSError, GitError):
            return FileDiff([], omitted="unreadable")
        properties = self._changed_mode(old, new) if old and new else []
        if old and new and old.data == new.data and len(new.data) <= LARGEST_FILE:
            return FileDiff(properties)
        if omitted := _omission(old) or _omission(new):
            return FileDiff(properties, omitted=omitted)
        if old and new:
            before, after = old.properties(), new.properties()
            changed = [name for name in before if before[name] != after[name] and before[name] and after[name]]
            properties += [ChangedProperty(name, before[name], after[name]) for name in changed]
        return FileDiff(properties, _compare(*self._mask([side.text if side else "" for side in (old, new)])))

    def _id(self, path: str) -> str:
        return self._name(os.fsencode(path).hex())

    def _list(self) -> dict[str, bool]:
        """Each changed path, and whether it is new."""
        is_added: dict[str, bool] = {}
        if self._start:
            fields = self._listing("diff-tree", "-r", "--name-status", *_PLAIN, self._start, "HEAD")
            is_added = {os.fsdecode(path): kind == b"A" for kind, path in zip(fields[::2], fields[1::2], strict=True)}
        for line in self._listing("--work-tree=.", "status", "--porcelain", "--untracked-files=all", *_PLAIN):
            is_added.setdefault(os.fsdecode(line[3:]), line[:2] in (b"??", b" A") or line[:1] == b"A")
        return {path: is_new for path, is_new in is_added.items() if not is_new or self._exists(path)}

    def _listing(self, *arguments: str) -> list[bytes]:
        if len(output := self._git.run(*arguments, most=_LONGEST_LISTING)) > _LONGEST_LISTING:
            raise GitError("too many files have changed to list them. Should git ignore some?")
        return output.split(b"\0")[:-1]

    def _change(self, path: str) -> Literal["added", "changed", "deleted"]:
        return "added" if self._is_added[path] else "changed" if self._exists(path) else "deleted"

    def _survey(self, paths: list[str]) -> list[str]:
        texts, room = [], _MOST_SURVEYED
        for path in paths:
            for read in (self._old, self._new) if room > 0 else ():
                try:
                    side = read(path)
                except (OSError, GitError):
                    continue
                if side and not _omission(side):
                    texts.append(side.text)
                    room -= len(side.data)
        return texts

    def _changed_mode(self, old: _Side, new: _Side) -> list[ChangedProperty]:
        if old.mode == new.mode:
            return []
        # Git ignores the executable bit on a file system that has none, such as a Windows drive.
        setting = self._git.run("config", "--type=bool", "core.fileMode", most=KIB, fine=(0, 1))
        is_ignored = setting.strip() == b"false" and _LINK not in (old.mode, new.mode)
        return [] if is_ignored else [ChangedProperty("mode", old.mode, new.mode)]

    def _old(self, path: str) -> _Side | None:
        if self._is_added[path]:
            return None
        entry = self._git.run("--literal-pathspecs", "ls-tree", "-z", self._start or "HEAD", "--", path, most=MIB)
        if not entry:
            return None
        mode, _, blob = entry.partition(b"\t")[0].decode().split()
        return _Side(mode, self._git.run("cat-file", "blob", blob, most=LARGEST_FILE))

    def _exists(self, path: str) -> bool:
        """As git does, it follows no link."""
        file = self._root / path
        is_direct = Path(os.path.realpath(file.parent)) == self._root.resolve() / Path(path).parent
        return is_direct and os.path.lexists(file)

    def _new(self, path: str) -> _Side | None:
        if not self._exists(path):
            return None
        file = self._root / path
        mode = file.lstat().st_mode
        if stat.S_ISLNK(mode):
            return _Side(_LINK, os.fsencode(file.readlink()))
        if not stat.S_ISREG(mode):
            raise OSError
        with file.open("rb") as stream:
            return _Side(_PROGRAM if mode & stat.S_IXUSR else _FILE, stream.read(LARGEST_FILE + 1))


def _omission(side: _Side | None) -> Literal["binary", "large"] | None:
    if side is None:
        return None
    return "binary" if "\0" in side.text else "large" if len(side.data) > LARGEST_FILE else None


def _line_ends(text: str) -> list[str]:
    pairs = text.count("\r\n")
    return [name for name, count in (("LF", text.count("\n") - pairs), ("CRLF", pairs)) if count]


def _compare(old: str, new: str) -> str:
    """The hunks."""
    with tempfile.TemporaryDirectory(prefix="coatcheck-") as folder:
        Path(folder, "old").write_bytes(to_bytes(old))
        Path(folder, "new").write_bytes(to_bytes(new))
        output = Git(Path(folder)).run(*_COMPARE, "old", "new", most=_LONGEST_LISTING, fine=(0, 1))
    first = re.search(rb"^@@ ", output, re.MULTILINE)
    return output[first.start() :].decode(errors="replace") if first else ""
