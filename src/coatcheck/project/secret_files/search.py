"""Finds a project's secret files, and finds new ones again cheaply: only a folder that changed is listed."""

import errno
import glob
import os
import stat
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import PathSpec

from coatcheck.model.errors import ConfigError
from coatcheck.project.secret_files.kinds import format_by_name

_SKIPPED_FOLDERS = frozenset({"node_modules", "site-packages", ".git"})
_FOLDERS_IN_ONE_SEARCH = 5000
_FOLDERS_BEHIND_LINKS = 500
_LISTINGS_KEPT = 512
_NO_SUCH_PATH = (errno.ENAMETOOLONG, errno.ELOOP)
_SECOND = 1_000_000_000

Stamp = tuple[int, int, int, int]


def stamp_of(status: os.stat_result) -> Stamp | None:
    """What any later change will alter. None if the last change is so recent that the next may share its time."""
    changed = status.st_ctime_ns
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - changed) < tick:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, changed


def holds_other_projects(root: Path) -> bool:
    """Whether this is a home or temporary folder, or one that holds them."""
    shared = (os.path.expanduser("~"), tempfile.gettempdir())  # noqa: PTH111
    return any(Path(folder).resolve().is_relative_to(root) for folder in shared)


def folders_in_one_search(root: Path) -> int:
    """The bound for a search that is made once, while someone waits."""
    return 1 if holds_other_projects(root) else _FOLDERS_IN_ONE_SEARCH


def own_parents(root: Path) -> list[Path]:
    """The folders above that are the user's own. Anybody can put a file into one like /tmp."""
    parents = []
    for folder in root.parents:
        with suppress(OSError):
            status = folder.stat()
            if status.st_uid == os.geteuid() and not status.st_mode & stat.S_IWOTH:
                parents.append(folder)
    return parents


class _Listing(NamedTuple):
    stamp: Stamp | None
    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    """Those that lead to folders."""


class FileSearch:
    """The search for one project. Paths are strings here: a round may look at tens of thousands of folders."""

    def __init__(self, root: Path, globs: tuple[str, ...]) -> None:
        self._root = f"{root}{os.sep}".replace("//", "/")
        try:
            self._spec = PathSpec.from_lines("gitignore", [pattern.removeprefix("./") for pattern in globs])
        except ValueError:
            raise ConfigError("env_files holds a pattern that is not a valid glob") from None
        wanted = [pattern for pattern in globs if not pattern.startswith("!")]
        self._has_own_globs = bool(wanted)
        self._outside: list[str] = []
        self.chosen: dict[str, bool] = {}
        """The files that the user named in full, and whether each must exist. One inside may be another project's."""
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
                self.chosen[path] = True
            elif self._spec.match_file(relative):
                self.chosen[self._root + relative] = False
        self._tree: dict[str, _Listing] = {}
        self._single_folders: dict[str, _Listing] = {}

    @property
    def size(self) -> int:
        """How many folders the last search of the tree looked at."""
        return len(self._tree)

    def is_inside(self, path: str) -> bool:
        return f"{path}{os.sep}".startswith(self._root)

    def is_wanted(self, path: str) -> bool:
        """By the user's globs if one matches, and otherwise by its name."""
        relative = path.removeprefix(self._root)
        by_name = format_by_name(relative) is not None
        if not (by_name or self._has_own_globs):
            return False
        verdict = self._spec.check_file(relative).include
        if not self.is_inside(path):
            # Such a glob as `*.conf` is meant for the project, not for every folder above it.
            return by_name and verdict is not False
        return by_name if verdict is None else verdict

    def is_left_out(self, shown_path: str) -> bool:
        return self._spec.check_file(shown_path).include is False

    def in_folders(self, folders: Iterable[str]) -> Iterator[str]:
        """The files directly in each. May be called while another thread is in `in_tree`."""
        if len(self._single_folders) > _LISTINGS_KEPT:
            self._single_folders.clear()
        for name in folders:
            folder = name.removesuffix(os.sep) + os.sep
            self._single_folders[folder] = listing = self._list(folder, self._single_folders.get(folder))
            yield from listing.files

    def in_tree(self, most_folders: int = sys.maxsize) -> Iterator[tuple[str, ...]]:
        """The files of each folder in turn, the shallowest first, so that the caller can stop at any of them."""
        listings: dict[str, _Listing] = {}
        folders = deque([self._root])
        while folders and len(listings) < most_folders:
            if (folder := folders.popleft()) not in listings:
                listings[folder] = listing = self._list(folder, self._tree.get(folder))
                folders += listing.folders
                # A link's target may lie in a folder that is skipped.
                folders += filter(self.is_inside, map(_real_folder, listing.links))
                yield listing.files
        self._tree = listings

    def by_outside_globs(self) -> Iterator[tuple[str, ...]]:
        for pattern in self._outside:
            yield tuple(glob.iglob(pattern, recursive=True, include_hidden=True))  # noqa: PTH207

    def behind_outward_links(self) -> Iterator[str]:
        """The files that the tree seems to hold, but that lie outside it. A stranger may have made the link."""
        links = [link for listing in self._tree.values() for link in listing.links]
        folders = deque(link for link in links if not self.is_inside(_real_folder(link)))
        # One that leads above the project would show the project's own files again.
        folders = deque(link for link in folders if not self._root.startswith(_real_folder(link)))
        for _ in range(_FOLDERS_BEHIND_LINKS + len(folders)):
            if folders:
                listing = self._list(folders.popleft(), None)
                folders += listing.folders
                yield from listing.files

    def _list(self, folder: str, earlier: _Listing | None) -> _Listing:
        try:
            stamp = stamp_of(os.stat(folder))  # noqa: PTH116
            if earlier and stamp and stamp == earlier.stamp:
                return earlier
            files, folders, links = [], [], []
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        if not _is_skipped(entry):
                            folders.append(entry.path + os.sep)
                    elif entry.is_symlink() and os.path.isdir(entry.path):  # noqa: PTH112
                        if not _is_skipped(entry):
                            links.append(entry.path + os.sep)
                    elif self.is_wanted(entry.path):
                        files.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            return _Listing(None)
        except OSError as error:
            # A folder that is closed to this user, such as a database's volume, is closed to the agent too.
            is_harmless = isinstance(error, PermissionError) or error.errno in _NO_SUCH_PATH
            return _Listing(None, files=(folder,)) if folder == self._root or not is_harmless else _Listing(None)
        return _Listing(stamp, tuple(files), tuple(folders), tuple(links))


def _real_folder(link: str) -> str:
    return os.path.realpath(link).removesuffix(os.sep) + os.sep


def _is_skipped(folder: os.DirEntry[str]) -> bool:
    # A glob for `.env` would take in all of a virtual environment of that name.
    is_virtualenv = folder.name.startswith(".env") and os.path.exists(f"{folder.path}/pyvenv.cfg")  # noqa: PTH110
    return is_virtualenv or folder.name in _SKIPPED_FOLDERS
