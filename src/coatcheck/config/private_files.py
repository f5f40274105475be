"""Files and folders that only the user can read, and locks on them that all of the user's processes respect."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def make_private_folders(folder: Path) -> None:
    """`mkdir` would give its mode to the last one alone."""
    if not folder.is_dir():
        make_private_folders(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, text: str) -> None:
    make_private_folders(path.parent)
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """At once, so that no reader meets half of it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            os.fchmod(descriptor, mode)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Whether the lock on a file or folder was free. It ends with its process, even after `kill -9`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield _take_lock(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def wait_for_lock(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _take_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
