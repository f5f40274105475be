"""A folder for the files of one launch, which hold the gateway's token."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coatcheck.runtime.posix import try_lock

_SECONDS_TO_LOCK = 60


@contextmanager
def private_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(mode=0o700, exist_ok=True)
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        with try_lock(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.iterdir():
        # Another launch may be removing the same one.
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
                with try_lock(folder) as abandoned:
                    if abandoned:
                        shutil.rmtree(folder)
