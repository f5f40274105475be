"""Settings of the whole process for `history import`, which owns its process."""

import ctypes
import gc
import platform

from coatcheck.model.limits import KIB, MIB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_YOUNG_OBJECTS = 20_000


def tune_for_importing() -> None:
    if platform.libc_ver()[0] == "glibc":
        # Once glibc has freed a buffer of up to 32 MiB, it keeps later ones of that size, in each thread's own heap.
        glibc = ctypes.CDLL(None)
        glibc.mallopt(_M_MMAP_THRESHOLD, 512 * KIB)
        glibc.mallopt(_M_TRIM_THRESHOLD, 6 * MIB)
    # A batch's objects live until it is written, and a module's for good, so most collections would find nothing.
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
