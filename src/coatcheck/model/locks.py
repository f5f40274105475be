"""Sharing a database with other processes: not being stopped inside a transaction, and saying who holds a lock."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LONGEST_WAIT_SECONDS = 10


class _Writers:
    """This process's open transactions."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.count = 0
        self.is_stopping = False


_writers = _Writers()


@contextmanager
def writing() -> Iterator[None]:
    """Around whatever holds a database's write lock."""
    with _writers.changed:
        # While another is open, this one may be a part of it, or what it waits for.
        _writers.changed.wait_for(lambda: _writers.count or not _writers.is_stopping)
        _writers.count += 1
    try:
        yield
    finally:
        with _writers.changed:
            _writers.count -= 1
            _writers.changed.notify_all()


def stop_between_transactions() -> None:
    """Stops this process until `fg`. Stopped inside a transaction, it would hold up every other project's gateway."""
    with _writers.changed:
        _writers.is_stopping = True
        _writers.changed.wait_for(lambda: not _writers.count, _LONGEST_WAIT_SECONDS)
        signal.raise_signal(signal.SIGSTOP)
        _writers.is_stopping = False
        _writers.changed.notify_all()


def defer_stops() -> None:
    """Makes Ctrl-Z wait for open transactions. It waits on a thread, since the main one may be inside one."""
    if signal.getsignal(signal.SIGTSTP) == signal.SIG_DFL:
        signal.signal(signal.SIGTSTP, lambda *_: threading.Thread(target=stop_between_transactions).start())


def lock_holder(database: Path) -> str:
    """Words to follow "the database is locked", about the other processes that have it open. Empty if none is seen."""
    import psutil

    path, others = os.path.realpath(database), []
    for process in psutil.process_iter(["name", "status", "uids"]):
        if process.pid != os.getpid() and process.info["uids"] and process.info["uids"].real == os.getuid():
            with suppress(psutil.Error):
                if any(file.path == path for file in process.open_files()):
                    others.append(process)
    stopped = [each for each in others if each.info["status"] == psutil.STATUS_STOPPED]
    # Not the command line, which may hold a prompt.
    names = " or ".join(f"{each.pid} ({each.info['name']})" for each in stopped or others)
    advice = ", which is stopped: resume it with `fg`, or end it" if stopped else ""
    return f" by process {names}{advice}" if names else ""
