"""The secrets in a project's `.env` files, kept up to date."""

import os
import stat
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from coatcheck.detect.detector import Detector
from coatcheck.detect.dotenv import read_dotenv
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.findings import Spelling
from coatcheck.model.limits import MIB
from coatcheck.model.settings import Settings
from coatcheck.project.env_search import EnvSearch, Stamp, folders_at_a_glance, stamp_of

MAX_ENV_FILE_BYTES = 1 * MIB
_MIN_PAUSE_SECONDS = 1.0
_PAUSE_PER_CPU_SECOND = 30
_LINES_NAMED = 5


@dataclass(frozen=True, slots=True)
class EnvFileReport:
    path: Path
    secrets: int
    problem: str
    """Empty if there is none."""


@dataclass(slots=True, repr=False)
class _File:
    stamp: Stamp | None = None
    content: bytes | None = None
    report: EnvFileReport | None = None
    """None while there is no such file."""


class EnvFiles:
    """A background thread searches for files. Those that it found, and the root, are checked at each `changes`."""

    def __init__(self, root: Path, settings: Settings, detector: Detector, notify: Callable[[str], None]) -> None:
        self._root, self._settings, self._detector, self._notify = root, settings, detector, notify
        self._search = EnvSearch(root, settings.env_files)
        self._files = {path: _File() for path in self._search.named}
        self._seen: set[Spelling] = set()
        self._new: list[Spelling] = []
        self._told: set[str] = set()
        self._failure = ""
        self._lock = threading.Lock()
        self._started, self._searched, self._closed = threading.Lock(), threading.Event(), threading.Event()

    def start(self) -> None:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._watch, name="coatcheck-env-files", daemon=True).start()

    def glance(self) -> None:
        """In place of `start`, for a project that no agent is working in: one bounded search, and no thread."""
        if self._started.acquire(blocking=False):
            self._search_once(folders_at_a_glance(self._root))
            self._searched.set()

    def changes(self) -> list[Spelling]:
        """Wait for the first search, then return what is new since the last call."""
        self._wait()
        with self._lock:
            self._refresh()
            new, self._new = self._new, []
        return new

    def report(self) -> list[EnvFileReport]:
        self._wait()
        with self._lock:
            self._refresh()
            return [file.report for _, file in sorted(self._files.items()) if file.report]

    def close(self) -> None:
        self._closed.set()

    def _wait(self) -> None:
        if not self._searched.is_set():
            self.start()
            self._searched.wait()
        if self._failure:
            raise CoatcheckError(f"the search for .env files failed: {self._failure}")

    def _watch(self) -> None:
        try:
            self._search_once()
            # Reading now tells of any problem before the agent takes over the terminal.
            with self._lock:
                self._refresh()
            self._searched.set()
            cost = 0.0
            while not self._closed.wait(max(_MIN_PAUSE_SECONDS, cost * _PAUSE_PER_CPU_SECOND)):
                began = time.thread_time()
                self._search_once()
                cost = time.thread_time() - began
        except Exception as error:
            self._failure = describe(error)
        finally:
            self._searched.set()

    def _search_once(self, most_folders: int = sys.maxsize) -> None:
        for paths in self._search.everywhere(most_folders):
            if self._closed.is_set():
                if self._searched.is_set():
                    return
                raise CoatcheckError("it was stopped before it ended")
            for path in paths:
                if path not in self._files:
                    with self._lock:
                        self._files.setdefault(path, _File())

    def _refresh(self) -> None:
        for path in self._search.in_root():
            if path not in self._files:
                self._files[path] = _File()
        for path, file in self._files.items():
            try:
                self._check(path, file)
            except OSError as error:
                file.stamp = file.content = file.report = None
                if not isinstance(error, FileNotFoundError | NotADirectoryError):
                    self._record(path, file, 0, f"cannot be read ({describe(error)})")
                elif os.path.islink(path):  # noqa: PTH114
                    self._record(path, file, 0, "is a link to a file that does not exist")
                elif path in self._search.expected:
                    self._record(path, file, 0, "does not exist")

    def _check(self, path: str, file: _File) -> None:
        status = os.stat(path)  # noqa: PTH116
        stamp = stamp_of(status)
        if stamp and stamp == file.stamp:
            return
        if stat.S_ISREG(status.st_mode):
            with Path(path).open("rb") as stream:
                content = stream.read(min(status.st_size, MAX_ENV_FILE_BYTES) + 1)
            if content != file.content:
                self._record(path, file, *self._learn(path, content))
            file.content = content
        else:
            file.content = file.report = None
            if stat.S_ISDIR(status.st_mode):
                # The search hands over a folder that it could not list, for the reason to be raised here.
                os.scandir(path).close()
            else:
                # Reading a pipe would wait for its writer, and take what was meant for another reader.
                self._record(path, file, 0, "is a pipe or a device, so it was not read")
        file.stamp = stamp

    def _learn(self, path: str, content: bytes) -> tuple[int, str]:
        if len(content) > MAX_ENV_FILE_BYTES:
            return 0, f"is over the limit of {MAX_ENV_FILE_BYTES // MIB} MiB, so it was not read"
        if b"\0" in content:
            return 0, "is not UTF-8 text, so it was not read (if it is UTF-16, save it as UTF-8)"
        text = content.decode("utf-8-sig", "replace")
        found = read_dotenv(text, self._detector, self._settings)
        self._new += [spelling for spelling in dict.fromkeys(found.spellings) if spelling not in self._seen]
        self._seen.update(found.spellings)
        if "\ufffd" in text:
            return found.count, "is not all UTF-8, so a secret with other characters may be missed"
        lines = found.broken_assignments
        # An `.envrc` is a shell script, whose other lines are commands.
        if not path.endswith(".envrc"):
            lines = sorted(lines + found.other_lines)
        if not lines:
            return found.count, ""
        numbers = ", ".join(map(str, lines[:_LINES_NAMED])) + (" and more" if len(lines) > _LINES_NAMED else "")
        return found.count, f"has no valid NAME=value on line{'s' if len(lines) > 1 else ''} {numbers}"

    def _record(self, path: str, file: _File, secrets: int, problem: str) -> None:
        file.report = EnvFileReport(Path(path), secrets, problem)
        name = path.removeprefix(f"{self._root}{os.sep}") or path
        notice = f"{name if name.isprintable() else ascii(name)} {problem}"
        if problem and notice not in self._told:
            self._told.add(notice)
            self._notify(notice)
