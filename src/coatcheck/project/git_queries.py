"""Asking git what it would commit and what it holds. No hook or filter runs, and no value is on a command line."""

import os
import subprocess
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from coatcheck.model.text import to_bytes

_QUICK_SECONDS = 5
_SEARCH_SECONDS = 60
_NO_MATCH = 1
# These say where git and the user's own ignore list are. Other GIT_ variables could point it at another repository.
_INHERITED = ("PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "grep.lineNumber=false", "grep.column=false")


def working_tree_of(path: Path) -> Path | None:
    """The innermost repository that a resolved path is in. Git's own folder is in none."""
    if ".git" in path.parts:
        return None
    return next((folder for folder in path.parents if _git_folder(folder)), None)


class GitQueries:
    """Names are paths from the working tree. Where git fails, a file counts as committed, and holds nothing."""

    def __init__(self, tree: Path, environment: Mapping[str, str]) -> None:
        self.tree = tree
        self._environment = {name: environment[name] for name in _INHERITED if name in environment}
        # In a partial clone, reading a missing file would otherwise reach the network.
        self._environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": ""}

    def index_stamp(self) -> tuple[int, int]:
        """The size of git's list of tracked files, and when it changed."""
        try:
            status = ((_git_folder(self.tree) or self.tree) / "index").stat()
        except OSError:
            return 0, 0
        return status.st_size, status.st_mtime_ns

    def matched_by_ignore_rules(self, names: Collection[str]) -> set[str]:
        """Leaves the index unread, which is slow in a large repository. Git commits a tracked file all the same."""
        listed = b"".join(os.fsencode(f"./{name}\0") for name in names)
        found = self._run("check-ignore", "--no-index", "-z", "--stdin", given=listed)
        return {name.removeprefix("./") for name in _names(found)}

    def tracked(self) -> bytes | None:
        """The names of the tracked files, each between two zero bytes."""
        listed = self._run("ls-files", "-z")
        return None if listed is None else b"\0" + listed

    def head(self) -> str:
        return (self._run("rev-parse", "--quiet", "--verify", "HEAD") or b"").decode().strip()

    def changed_between(self, old: str, new: str) -> list[str]:
        return _names(self._run("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new))

    def last_committed(self, names: Collection[str]) -> bytes:
        """The contents of these files in the last commit, one after another."""
        asked = b"".join(os.fsencode(f"HEAD:{name}\n") for name in names if "\n" not in name)
        return self._run("cat-file", "--batch=", given=asked) or b""

    def search(self, lines: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Each file of the last commit, or that git would commit, with whichever of the lines was found in it."""
        for where, prefix in (("--untracked", b""), ("HEAD", b"HEAD:")):
            for row in (self._grep(lines, "-o", where, "--") or b"").split(b"\n"):
                name, _, found = row.removeprefix(prefix).partition(b"\0")
                if found:
                    yield os.fsdecode(name), found

    def _grep(self, lines: Collection[str], *arguments: str) -> bytes | None:
        options = ("-F", "-I", "-z", "--no-color", "--no-textconv", "--no-recurse-submodules", "-f", "-")
        return self._run("grep", *options, *arguments, given=to_bytes("\n".join(lines)), seconds=_SEARCH_SECONDS)

    def _run(self, *arguments: str, given: bytes = b"", seconds: float = _QUICK_SECONDS) -> bytes | None:
        # A container often sees the project under another owner. None of these queries runs what a repository names.
        settings = [word for setting in (*_SETTINGS, f"safe.directory={self.tree}") for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", *settings, *arguments],
                cwd=self.tree,
                env=self._environment,
                input=given,
                capture_output=True,
                timeout=seconds,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode in (0, _NO_MATCH) else None


def _git_folder(tree: Path) -> Path | None:
    marker = tree / ".git"
    try:
        if marker.is_file():
            return tree / marker.read_text().removeprefix("gitdir:").strip()
        return marker if (marker / "HEAD").is_file() else None
    except (OSError, ValueError):
        return None


def _names(listed: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (listed or b"").split(b"\0") if name]
