"""Settings of glibc's allocator, for commands that own their process. With another C library they do nothing."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
IS_GLIBC = _glibc is not None


def limit_heaps(count: int) -> None:
    """It holds for threads that start afterwards. Only the first heap can be trimmed in full."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, count)


def keep_freed(largest_buffer: int, in_all: int) -> None:
    """How many freed bytes stay with the process, for use again."""
    if _glibc:
        _glibc.mallopt(_M_MMAP_THRESHOLD, largest_buffer)
        _glibc.mallopt(_M_TRIM_THRESHOLD, in_all)


def trim() -> None:
    """Gives all freed memory back to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
