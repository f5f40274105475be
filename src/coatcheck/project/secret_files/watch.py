"""All the secret files of a project, kept up to date.

Each `changes` looks at every file that is known, and lists the few folders where a new one is likeliest: the root,
its parents, and those that recent tool calls named. A small tree is searched whole each time. A large one is left to
a thread, which spends a thirtieth of one core on it.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from coatcheck.detect.detector import Detector
from coatcheck.detect.files import Format, SecretReader
from coatcheck.detect.known.weak import WeakValues
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.exchange import ToolCall
from coatcheck.model.sessions import Project
from coatcheck.model.settings import Settings
from coatcheck.project.secret_files.file import Role, SecretFile
from coatcheck.project.secret_files.kinds import format_of_chosen, home_files
from coatcheck.project.secret_files.named import paths_named
from coatcheck.project.secret_files.search import FileSearch, folders_in_one_search, holds_other_projects, own_parents

_MIN_PAUSE_SECONDS = 1.0
_PAUSE_PER_CPU_SECOND = 30
_WAIT_FOR_HOME_SECONDS = 2.0
_SMALL_TREE = 100
_NAMED_PATHS_KEPT = 128
_CALLS_KEPT = 8
_LINKED_FILES_TOLD = 5
_AMONG_PROJECTS = (
    "this folder holds other projects. Their secret files are read and masked, but a value is stored only once it "
    "has been masked. For a project's own placeholders and history, start in its folder"
)
_ROOT_IS_GONE = "was moved or deleted, so changes to its secret files are missed. Start coatcheck again"
_BEHIND_LINK = "is behind a link that leaves the project, so it was not read (add it to env_files to have it read)"


@dataclass(frozen=True, slots=True)
class FileReport:
    """What `doctor` shows of a secret file."""

    path: Path
    secrets: int
    problem: str
    """Empty if there is none."""


class SecretFiles:
    """One project's secret files. Safe to share between threads."""

    def __init__(
        self,
        root: Path,
        globs: tuple[str, ...],
        environment: Mapping[str, str],
        reader: SecretReader,
        notify: Callable[[str], None],
    ) -> None:
        self._root, self._reader, self._notify = root, reader, notify
        self._home = environment.get("HOME")
        self._holds_other_projects = holds_other_projects(root)
        self._search = FileSearch(root, globs)
        self._parents = [str(folder) for folder in own_parents(root)]
        self._files = {
            path: SecretFile(path, file_format, Role.FOREIGN)
            for path, file_format in home_files(environment).items()
            if not self._search.is_left_out(self.shown(path))
        }
        self._home_files = {os.path.realpath(path) for path in home_files(environment)}
        for path, is_required in self._search.chosen.items():
            file_format = self._files[path].format if path in self._files else format_of_chosen(path)
            self._files[path] = SecretFile(path, file_format, Role.REQUIRED if is_required else Role.OWN)
        self._changed: dict[str, SecretFile] = {}
        self._behind_links: list[str] = []
        self._calls = deque[ToolCall](maxlen=_NAMED_PATHS_KEPT)
        self._calls_read = deque[ToolCall](maxlen=_CALLS_KEPT)
        self._named_files: dict[str, None] = {}
        self._named_folders: dict[str, None] = {}
        self._told: set[str] = set()
        self._failure = ""
        self._is_watching = False
        self._lock = threading.RLock()
        self._started, self._searched, self._closed = threading.Lock(), threading.Event(), threading.Event()

    def start_watching(self) -> None:
        if self._started.acquire(blocking=False):
            self._is_watching = True
            threading.Thread(target=self._watch, name="coatcheck-secret-files", daemon=True).start()

    def search_once(self) -> None:
        """In place of `start_watching`, for a project that no agent is working in: one bounded search, no thread."""
        if self._started.acquire(blocking=False):
            self._search_tree(folders_in_one_search(self._root))
            self._searched.set()

    def wait_for_problems(self) -> None:
        """Returns once the first search has told of them. That of a home folder is not waited for to its end."""
        self._searched.wait(_WAIT_FOR_HOME_SECONDS if self._holds_other_projects else None)

    def close(self) -> None:
        self._closed.set()

    def expect(self, call: ToolCall) -> None:
        """The paths that this call names count from the next `changes`. This does no I/O and takes no lock."""
        self._calls.append(call)

    def changes(self) -> list[SecretFile]:
        """Wait for the first search, then give the files that have changed since the last call."""
        self._wait()
        with self._lock:
            self._refresh()
            changed, self._changed = list(self._changed.values()), {}
        return changed

    def existing(self) -> list[SecretFile]:
        """As they were at the last `changes`."""
        return [file for file in list(self._files.values()) if file.exists]

    def report(self) -> list[FileReport]:
        self._wait()
        with self._lock:
            self._refresh()
            files = [file for file in self._files.values() if file.exists or file.problem]
            reports = [FileReport(Path(file.path), file.secrets.count, file.problem) for file in files]
        reports += [FileReport(Path(path), 0, _BEHIND_LINK) for path in self._behind_links]
        return sorted(reports, key=lambda report: (not report.path.is_relative_to(self._root), report.path))

    def is_secret_file(self, path: str) -> bool:
        return path in self._files or self._search.is_wanted(path)

    def shown(self, path: str) -> str:
        """The path from the project, or else from the home folder."""
        if self._search.is_inside(path):
            return os.path.relpath(path, self._root)
        for home in (self._home, os.path.realpath(self._home)) if self._home else ():
            if Path(path).is_relative_to(home):
                return f"~/{Path(path).relative_to(home)}"
        return os.path.relpath(path, self._root)

    def _wait(self) -> None:
        if not self._searched.is_set():
            self.start_watching()
            self._searched.wait()
        if self._failure:
            raise CoatcheckError(f"the search for secret files failed: {self._failure}")

    def _watch(self) -> None:
        try:
            if self._holds_other_projects:
                self._notify(_AMONG_PROJECTS)
            # The root's own files come first, so that their problems are told however long the search takes.
            with self._lock:
                self._refresh()
            self._search_tree()
            if not self._holds_other_projects:
                self._tell_of_links()
            with self._lock:
                self._refresh()
            self._searched.set()
            cost = 0.0
            while not self._closed.wait(max(_MIN_PAUSE_SECONDS, cost * _PAUSE_PER_CPU_SECOND)):
                began = time.thread_time()
                self._search_tree()
                cost = time.thread_time() - began
        except Exception as error:
            self._failure = describe(error)
        finally:
            self._searched.set()

    def _search_tree(self, most_folders: int = sys.maxsize) -> None:
        for search in (self._search.in_tree(most_folders), self._search.by_outside_globs()):
            for paths in search:
                if self._closed.is_set():
                    if self._searched.is_set():
                        return
                    raise CoatcheckError("it was stopped before it ended")
                self._add(paths, Role.OWN)

    def _tell_of_links(self) -> None:
        read = {os.path.realpath(path) for path in list(self._files)}
        for path in self._search.behind_outward_links():
            real = os.path.realpath(path)
            is_env = format_of_chosen(path) is Format.DOTENV
            if is_env and real not in read and str(Path(real).parent) not in self._parents:
                self._behind_links.append(path)
        for path in self._behind_links[:_LINKED_FILES_TOLD]:
            self._tell(path, _BEHIND_LINK)

    def _add(self, paths: Iterable[str], role: Role) -> None:
        for path in paths:
            if path not in self._files and os.path.realpath(path) not in self._home_files:
                is_others = self._holds_other_projects and Path(path).parent != self._root
                with self._lock:
                    file = SecretFile(path, format_of_chosen(path), Role.FOREIGN if is_others else role)
                    self._files.setdefault(path, file)

    def _refresh(self) -> None:
        self._add_named()
        self._add(self._search.in_folders([str(self._root), *self._named_folders]), Role.OWN)
        self._add(filter(_is_users_own, self._search.in_folders(self._parents)), Role.OWN)
        if self._is_watching and 0 < self._search.size <= _SMALL_TREE:
            self._add([path for paths in self._search.in_tree(2 * _SMALL_TREE) for path in paths], Role.OWN)
        if self._is_watching and not self._root.is_dir():
            self._tell(str(self._root), _ROOT_IS_GONE)
        for path, file in self._files.items():
            if file.refresh(self._reader):
                self._changed[path] = file
                self._tell(path, file.problem)

    def _add_named(self) -> None:
        """A call may not have run yet, so what it names is looked for until later calls have crowded it out."""
        while self._calls:
            if (call := self._calls.popleft()) in self._calls_read:
                continue
            self._calls_read.append(call)
            named = paths_named(call, self._working_folders(), self._home)
            self._named_files = _most_recent(self._named_files, filter(self._search.is_wanted, named.files))
            self._named_folders = _most_recent(self._named_folders, filter(self._search.is_inside, named.folders))
        for path in filter(os.path.isfile, self._named_files):
            self._add([path], Role.OWN if self._search.is_inside(os.path.realpath(path)) else Role.FOREIGN)

    def _working_folders(self) -> list[str]:
        with suppress(OSError):
            if self._search.is_inside(current := str(Path.cwd())):
                return [str(self._root), current]
        return [str(self._root)]

    def _tell(self, path: str, problem: str) -> None:
        name = path if Path(path) == self._root else self.shown(path)
        notice = f"{name if name.isprintable() else ascii(name)} {problem}"
        if problem and notice not in self._told:
            self._told.add(notice)
            self._notify(notice)


def report_files(project: Project, settings: Settings, environment: Mapping[str, str]) -> list[FileReport]:
    """Every secret file of the project, with its problem. This needs no vault."""
    reader = SecretReader(Detector(settings), settings, WeakValues(project.path))
    with closing(SecretFiles(project.root, settings.env_files, environment, reader, lambda _: None)) as files:
        return files.report()


def _most_recent(earlier: dict[str, None], paths: Iterable[str]) -> dict[str, None]:
    new = dict.fromkeys(path for path in paths if path.isprintable())
    return dict.fromkeys([*(path for path in earlier if path not in new), *new][-_NAMED_PATHS_KEPT:])


def _is_users_own(path: str) -> bool:
    with suppress(OSError):
        return Path(path).lstat().st_uid == os.geteuid()
    return False
