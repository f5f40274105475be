"""Finds a project's `.env` files, and finds new ones again cheaply: only a folder that changed is listed."""

import glob
import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import PathSpec

from coatcheck.model.errors import ConfigError

_SKIPPED_FOLDERS = frozenset({"node_modules", ".git"})
_FOLDERS_AT_A_GLANCE = 5000
_SECOND = 1_000_000_000

Stamp = tuple[int, int, int, int]


def stamp_of(status: os.stat_result) -> Stamp | None:
    """What any later change will alter. None if the last change is so recent that the next may share its time."""
    changed = status.st_ctime_ns
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) < tick:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, changed


def folders_at_a_glance(root: Path) -> int:
    """Below a home or temporary folder, or one that holds them, lie other projects."""
    shared = (os.path.expanduser("~"), tempfile.gettempdir())  # noqa: PTH111
    return 1 if any(Path(folder).resolve().is_relative_to(root) for folder in shared) else _FOLDERS_AT_A_GLANCE


class _Listing(NamedTuple):
    stamp: Stamp | None
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()


class EnvSearch:
    """Paths are strings here: a round may look at tens of thousands of folders."""

    def __init__(self, root: Path, globs: tuple[str, ...]) -> None:
        self._root = f"{root}{os.sep}"
        try:
            self._spec = PathSpec.from_lines("gitignore", [pattern.removeprefix("./") for pattern in globs])
        except ValueError:
            raise ConfigError("env_files holds a pattern that is not a valid glob") from None
        wanted = [pattern for pattern in globs if not pattern.startswith("!")]
        self._has_own_globs = bool(wanted)
        self._outside: list[str] = []
        self.named: list[str] = []
        """The files that the user named in full. They count wherever they are, and need not exist yet."""
        self.expected: set[str] = set()
        """Those of them that are outside the project, and so are not meant for some other project."""
        for pattern in wanted:
            relative = pattern.removeprefix("./").removeprefix("/")
            path = str(root / os.path.expanduser(pattern))  # noqa: PTH111
            # A leading slash also ties a gitignore pattern to the root.
            is_outside = pattern.startswith(("/", "~", "../")) and not (
                pattern[0] == "/" and (root / relative).exists()
            )
            if glob.has_magic(pattern):
                self._outside += [path] if is_outside else []
            elif is_outside:
                self.named.append(path)
                self.expected.add(path)
            elif self._spec.match_file(relative):
                self.named.append(self._root + relative)
        self._listings: dict[str, _Listing] = {}
        self._root_listing: _Listing | None = None

    def in_root(self) -> tuple[str, ...]:
        """May be called while another thread is in `everywhere`."""
        self._root_listing = self._list(self._root, self._root_listing)
        return self._root_listing.files

    def everywhere(self, most_folders: int = sys.maxsize) -> Iterator[tuple[str, ...]]:
        """The files of each folder in turn, the shallowest first, so that the caller can stop at any of them."""
        listings: dict[str, _Listing] = {}
        folders = deque([self._root])
        while folders and len(listings) < most_folders:
            folder = folders.popleft()
            listings[folder] = listing = self._list(folder, self._listings.get(folder))
            folders += listing.folders
            yield listing.files
        self._listings = listings
        for pattern in self._outside:
            yield tuple(glob.iglob(pattern, recursive=True, include_hidden=True))  # noqa: PTH207

    def _list(self, folder: str, earlier: _Listing | None) -> _Listing:
        try:
            stamp = stamp_of(os.stat(folder))  # noqa: PTH116
            if earlier and stamp and stamp == earlier.stamp:
                return earlier
            files, folders = [], []
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if not _is_skipped(entry):
                            folders.append(entry.path + os.sep)
                    elif self._is_wanted(entry):
                        files.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            return _Listing(None)
        except OSError as error:
            # A folder that is closed to this user, such as a database's volume, is closed to the agent too.
            if folder == self._root or not isinstance(error, PermissionError):
                return _Listing(None, files=(folder,))
            return _Listing(None)
        return _Listing(stamp, tuple(files), tuple(folders))

    def _is_wanted(self, entry: os.DirEntry[str]) -> bool:
        by_default = entry.name.startswith(".env")
        if not (by_default or self._has_own_globs):
            return False
        verdict = self._spec.check_file(entry.path[len(self._root) :]).include
        return by_default if verdict is None else verdict


def _is_skipped(folder: os.DirEntry[str]) -> bool:
    # A glob for `.env` would take in all of a virtual environment of that name.
    is_virtualenv = folder.name.startswith(".env") and os.path.exists(f"{folder.path}/pyvenv.cfg")  # noqa: PTH110
    return is_virtualenv or folder.name in _SKIPPED_FOLDERS
