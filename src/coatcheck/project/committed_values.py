"""Which files git would commit, and which values it already holds, answered quickly in a repository of any size.

A small repository is searched at each question. A large one is searched once for each value, in the background, as
soon as the model is shown its placeholder. That yields only the names of files: a question reads those again, with the
files that commits have changed since and the ones that the conversation named.
"""

import os
import threading
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from coatcheck.masking.destinations.permits import is_glob
from coatcheck.model.limits import MIB
from coatcheck.model.text import to_bytes
from coatcheck.project.git_queries import GitQueries

MAX_FILE_BYTES = 8 * MIB
_SMALL_INDEX_BYTES = 32 * 1024
_MOST_HOLDERS = 20
_MOST_CHANGED_FILES = 200


def read_file(path: Path) -> bytes | None:
    """The start of a regular file. Reading a pipe would wait for its writer."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return file.read(MAX_FILE_BYTES)
    except (OSError, ValueError):
        pass
    return None


class CommittedValues:
    def __init__(self, git: GitQueries) -> None:
        self._git = git
        self._tracked: tuple[tuple[int, int], bytes | None] | None = None
        self._expected: set[str] = set()
        self._expected_stamp = (0, 0)
        self._holders: dict[str, tuple[str, list[str]]] = {}
        """For each line that was searched for, the last commit at the time and the files that held it."""
        self._searching = threading.Lock()

    def would_commit(self, path: Path, new_ignore_lists: Mapping[Path, str]) -> bool:
        for list_file, lines in new_ignore_lists.items():
            if path.is_relative_to(list_file.parent) and _ignores(lines, path.relative_to(list_file.parent)):
                return self._is_tracked(self._name(path))
        return self._is_tracked(self._name(path)) or bool(self._unignored([self._name(path)]))

    def expect(self, texts: Iterable[str]) -> None:
        """Prepare for questions about these. It returns at once."""
        lines = set(map(_longest_line, texts)) - self._expected
        self._expected |= lines
        stamp, earlier = self._git.index_stamp(), self._expected_stamp
        self._expected_stamp = stamp
        if self._expected and (lines or stamp != earlier) and not self._is_small():
            threading.Thread(target=self._prepare, args=(lines,), name="coatcheck-git-search", daemon=True).start()

    def holds(self, texts: Collection[str], likely: Iterable[Path]) -> bool:
        """Whether the last commit, or a file that git would commit, holds one of the texts."""
        named = [self._name(path) for path in likely if path.is_relative_to(self._git.tree)]
        wanted = list(map(to_bytes, texts))
        if self._next_commit_holds(named, wanted):
            return True
        found = self._found(set(map(_longest_line, texts)))
        return bool(found) and (
            self._next_commit_holds(found, wanted) or _holds(self._git.last_committed(found), wanted)
        )

    def _next_commit_holds(self, names: list[str], wanted: list[bytes]) -> bool:
        # Of a link, git commits only where it leads.
        files = [name for name in names if not os.path.islink(self._git.tree / name)]  # noqa: PTH114
        holders = [name for name in files if _holds(read_file(self._git.tree / name), wanted)]
        return any(map(self._is_tracked, holders)) or bool(self._unignored(holders))

    def _found(self, lines: set[str]) -> list[str]:
        with self._searching:
            head = self._git.head()
            searched_at = {self._holders[line][0] for line in lines if line in self._holders} - {head}
            changed = [name for commit in searched_at for name in self._git.changed_between(commit, head)]
            if self._is_small() or "" in searched_at or len(changed) > _MOST_CHANGED_FILES:
                self._search(lines, head)
                changed = []
            elif missing := lines.difference(self._holders):
                self._search(missing, head)
            return list(dict.fromkeys([*(name for line in lines for name in self._holders[line][1]), *changed]))

    def _prepare(self, lines: set[str]) -> None:
        self._tracked_names()
        with self._searching:
            if missing := lines.difference(self._holders):
                self._search(missing, self._git.head())

    def _search(self, lines: set[str], head: str) -> None:
        holders: dict[str, list[str]] = {line: [] for line in lines}
        for name, found in dict.fromkeys(self._git.search(lines)):
            for line, names in holders.items():
                if len(names) < _MOST_HOLDERS and to_bytes(line) in found:
                    names.append(name)
        self._holders |= {line: (head, names) for line, names in holders.items()}

    def _unignored(self, names: list[str]) -> set[str]:
        return set(names) - self._git.matched_by_ignore_rules(names) if names else set()

    def _is_tracked(self, name: str) -> bool:
        tracked = self._tracked_names()
        return tracked is not None and os.fsencode(f"\0{name}\0") in tracked

    def _tracked_names(self) -> bytes | None:
        stamp = self._git.index_stamp()
        if not self._tracked or self._tracked[0] != stamp:
            self._tracked = stamp, self._git.tracked()
        return self._tracked[1]

    def _is_small(self) -> bool:
        return self._git.index_stamp()[0] < _SMALL_INDEX_BYTES

    def _name(self, path: Path) -> str:
        return path.relative_to(self._git.tree).as_posix()


def _holds(content: bytes | None, wanted: list[bytes]) -> bool:
    return content is not None and any(text in content for text in wanted)


def _ignores(lines: str, path: Path) -> bool:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(filter(lambda line: is_glob(line.removeprefix("!")), lines.split("\n"))).match_file(
        path
    )


def _longest_line(text: str) -> str:
    """Git searches line by line."""
    return max(text.splitlines(), key=len, default=text)
