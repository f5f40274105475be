"""A generation: one live opening of a session. Its folder lists what it owns, so that any process can clean it up."""

import os
import secrets
import shutil
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from coatcheck.config.private_files import make_private_folders, replace_file
from coatcheck.sessions import processes
from coatcheck.sessions.private_folder import GENERATIONS, private_folder, remove_abandoned

_RECORD = "generation.json"
_END_REQUEST = "end"
_SECONDS_TO_END = 20.0


class GenerationRecord(Struct):
    """What a generation owns, as it is kept in its folder."""

    id: str
    started_at: float
    state: str = "starting"
    session_id: str | None = None
    pid: int | None = None
    processes: list[tuple[int, float]] = []
    links: dict[str, str] = {}


class Generation:
    """One live opening of a session: its folder, and the processes that it owns. Safe to use from any thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.record = GenerationRecord(secrets.token_hex(8), time.time())
        self._lock = threading.RLock()
        self.update()

    @property
    def is_asked_to_end(self) -> bool:
        return (self.folder / _END_REQUEST).exists()

    def update(self, **changes: object) -> None:
        with self._lock:
            self.record = msgspec.structs.replace(self.record, **changes)
            replace_file(self.folder / _RECORD, msgspec.json.encode(self.record))

    def link(self, links: Mapping[str, Path]) -> None:
        self.update(links={name: str(target) for name, target in links.items()})
        for name, target in links.items():
            make_private_folders((self.folder / name).parent)
            (self.folder / name).symlink_to(target)

    def adopt(self, pid: int) -> None:
        self.update(pid=pid, processes=processes.identify(pid))

    def track(self) -> None:
        """Records the agent's children while they can still be traced to it, and passes on a refreshed login."""
        with self._lock:
            running = processes.owned(self.record.processes, since=self.record.started_at)
            if not set(running) <= set(self.record.processes):
                self.update(processes=running)
            _save_replaced_links(self.folder, self.record)

    def end_processes(self) -> None:
        processes.end_processes(self.record.processes, self.record.id, self.record.started_at)


@contextmanager
def open_generation(home: Path) -> Iterator[Generation]:
    """Cleans up after any generation whose process crashed, too."""
    with private_folder(home / GENERATIONS, _release) as folder:
        yield Generation(folder)


def clean_up_crashed(home: Path) -> None:
    if (home / GENERATIONS).is_dir():
        remove_abandoned(home / GENERATIONS, _release)


def live_generations(home: Path, session_ids: Collection[str]) -> dict[Path, GenerationRecord]:
    clean_up_crashed(home)
    records = {path.parent: _read_record(path.parent) for path in (home / GENERATIONS).glob(f"*/{_RECORD}")}
    return {folder: record for folder, record in records.items() if record and record.session_id in session_ids}


def end_generations(home: Path, session_ids: Collection[str]) -> None:
    """Blocks until their owners, in this process or another, have written their last and gone."""
    for folder in live_generations(home, session_ids):
        with suppress(OSError):
            (folder / _END_REQUEST).touch(mode=0o600)
    deadline = time.monotonic() + _SECONDS_TO_END
    while (remaining := live_generations(home, session_ids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for folder in remaining:  # Its owner is suspended or stuck.
        _release(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _read_record(folder: Path) -> GenerationRecord | None:
    try:
        return msgspec.json.decode((folder / _RECORD).read_bytes(), type=GenerationRecord)
    except (OSError, msgspec.DecodeError):
        return None


def _release(folder: Path) -> None:
    if record := _read_record(folder):
        processes.end_processes(record.processes, record.id, record.started_at)
        _save_replaced_links(folder, record)


def _save_replaced_links(folder: Path, record: GenerationRecord) -> None:
    """An agent that saves a file by renaming another over it replaces the link. The newer of the two copies wins."""
    for name, target in record.links.items():
        saved, own = folder / name, Path(os.path.realpath(target))
        with suppress(OSError):
            if saved.is_symlink() or not saved.is_file():
                continue
            if not own.exists() or own.stat().st_mtime_ns <= saved.stat().st_mtime_ns:
                replace_file(own, saved.read_bytes())
            saved.unlink()
            saved.symlink_to(target)
