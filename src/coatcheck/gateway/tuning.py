"""Settings of the whole process, for the commands that own theirs: pauses kept short, and memory given back."""

import ctypes
import gc
import mmap
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coatcheck.model.limits import KIB, MIB

IDLE_SECONDS = 30

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SWITCH_SECONDS = 0.001
_YOUNG_OBJECTS = 20_000
_SERVING_THRESHOLDS = (5000, 2, 100)
_SLACK_BYTES = 6 * MIB
_BURST_BYTES = 24 * MIB

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def tuned_for_importing() -> Iterator[None]:
    if _glibc:
        # Once glibc has freed a buffer of up to 32 MiB, it keeps later ones of that size, in each thread's own heap.
        _glibc.mallopt(_M_MMAP_THRESHOLD, 512 * KIB)
        _glibc.mallopt(_M_TRIM_THRESHOLD, _SLACK_BYTES)
    # A batch's objects live until it is written, so most collections would find nothing.
    usual = gc.get_threshold()
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def tune_for_serving() -> None:
    # A streamed event needs the interpreter's lock several times, and each time waits this long for a scan.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A collection stops every stream, so the young generations stay small, and the old one is seldom visited.
    gc.set_threshold(*_SERVING_THRESHOLDS)
    if _glibc:
        # Threads take turns anyway, and only the main heap can be trimmed in full.
        _glibc.mallopt(_M_ARENA_MAX, 1)


class Trimmer:
    """Gives free memory back after a burst, or once requests have stopped. A next turn would have to map it again."""

    def __init__(self) -> None:
        self._settled = self._modules = 0
        self._timer: threading.Timer | None = None

    def __call__(self) -> None:
        if len(sys.modules) > self._modules:
            # Most objects belong to modules and live for good. A collection that visits them stops every stream.
            self._modules = len(sys.modules)
            gc.freeze()
        self.cancel()
        if _glibc:
            is_after_burst = _resident_bytes() > self._settled + _BURST_BYTES
            self._timer = threading.Timer(0 if is_after_burst else IDLE_SECONDS, self._trim)
            self._timer.daemon = True
            self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _trim(self) -> None:
        assert _glibc
        _glibc.malloc_trim(0)
        self._settled = _resident_bytes()


def _resident_bytes() -> int:
    with Path("/proc/self/statm").open() as sizes:
        return int(sizes.read().split()[1]) * mmap.PAGESIZE
