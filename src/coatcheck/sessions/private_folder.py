"""A folder for the files of one launch, which hold the gateway's token."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from coatcheck.config.private_files import make_private_folders, try_lock, wait_for_lock

GENERATIONS, LAUNCHES = "generations", "launches"
"""Their parents' names in the state folder."""

Release = Callable[[Path], None]
"""Lets go of whatever else a folder stands for, just before it is removed."""


@contextmanager
def private_folder(parent: Path, release: Release = lambda _: None) -> Iterator[Path]:
    make_private_folders(parent)
    remove_abandoned(parent, release)
    with ExitStack() as stack:
        # Under the parent's lock, nobody can meet a new folder before it is locked and take it for abandoned.
        with wait_for_lock(parent):
            folder = Path(tempfile.mkdtemp(dir=parent))
            stack.enter_context(try_lock(folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.callback(release, folder)
        yield folder


def remove_abandoned(parent: Path, release: Release) -> None:
    with wait_for_lock(parent):
        folders = list(parent.iterdir())
    for folder in folders:
        # Another launch may be removing the same one.
        with suppress(OSError), try_lock(folder) as abandoned:
            if abandoned:
                release(folder)
                shutil.rmtree(folder)
