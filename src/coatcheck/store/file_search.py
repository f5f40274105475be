"""Searching the bytes of a database file that this process has open."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick

from coatcheck.model.limits import MIB


def holds_any(path: Path, samples: Collection[bytes]) -> bool:
    status = path.stat()
    descriptor, automaton = _descriptor(path, status.st_ino), BytesAhoCorasick(list(samples))
    overlap = max(map(len, samples))
    pieces = (os.pread(descriptor, MIB + overlap, start) for start in range(0, status.st_size, MIB))
    return any(map(automaton.find_matches_as_indexes, pieces))


@cache
def _descriptor(path: Path, _inode: int) -> int:
    """It is never closed: closing any descriptor of a file drops all of this process's locks on it, SQLite's too."""
    return os.open(path, os.O_RDONLY)
