"""Keeping an import's memory near what it is using."""

import ctypes
import platform

from coatcheck.model.limits import MIB

_M_MMAP_THRESHOLD = -3


def return_large_buffers() -> None:
    """Once glibc has freed a buffer of up to 32 MiB, it keeps later ones of that size, in each thread's own heap."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 4 * MIB)
