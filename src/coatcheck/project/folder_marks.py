"""A folder's mark: its inode and the time when it was made. A rename keeps both, and no copy has them.

The inode alone would not do, since the next folder that is made gets that of one just deleted. The device number is
left out, since it may change at a restart.
"""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

# From statx(2). Python's `os.stat` gives no time of birth on Linux.
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE = -100, 0x800, 256
_STATX_FIELDS = struct.Struct("=I76xqI")
_MOST_NEIGHBOURS = 2000


def mark_of(folder: Path) -> str:
    """Empty if there is no such folder, or its file system does not keep the time."""
    with suppress(OSError, ValueError):
        status = folder.stat()
        if born := getattr(status, "st_birthtime", None) or _birth_on_linux(folder):
            return f"{status.st_ino}@{born}"
    return ""


def neighbour_with(mark: str, folder: Path) -> Path | None:
    """The folder beside this one that has the mark, as after `mv shop shop.old`."""
    with suppress(OSError), os.scandir(folder.parent) as entries:
        for _, entry in zip(range(_MOST_NEIGHBOURS), entries, strict=False):
            if mark.startswith(f"{entry.inode()}@") and mark_of(Path(entry.path)) == mark:
                return Path(entry.path)
    return None


def _birth_on_linux(folder: Path) -> str:
    statx, answer = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(_STATX_SIZE)
    if not statx or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer):
        return ""
    filled, seconds, nanoseconds = _STATX_FIELDS.unpack_from(answer)
    return f"{seconds}.{nanoseconds:09}" if filled & _STATX_BTIME and seconds else ""
