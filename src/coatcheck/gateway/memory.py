"""Keeping a gateway light, since one runs beside every agent for hours."""

import asyncio
import ctypes
import gc
import mmap
import platform
import sys
from pathlib import Path

from coatcheck.model.limits import MIB

IDLE_SECONDS = 30

_M_ARENA_MAX = -8
_BURST_BYTES = 24 * MIB
# Time for the recorder to finish with the request.
_SECONDS_AFTER_BURST = 2

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class MemoryKeeper:
    """Gives freed memory back to the system.

    Masking takes over ten times the size of a request, and glibc would keep that until the agent exits.
    """

    def __init__(self) -> None:
        self._settled_bytes = self._modules = 0
        self._timer: asyncio.TimerHandle | None = None
        if _glibc:
            # Only the main heap can be trimmed in full, and Python's threads take turns anyway.
            _glibc.mallopt(_M_ARENA_MAX, 1)

    def request_ended(self) -> None:
        """On the event loop."""
        if len(sys.modules) > self._modules:
            # Most objects belong to modules and live for good. A collection that visits them stops every stream.
            self._modules = len(sys.modules)
            gc.freeze()
        self.close()
        if _glibc:
            # Between usual turns the memory is kept, since the next turn needs it again.
            is_after_burst = _resident_bytes() > self._settled_bytes + _BURST_BYTES
            loop, seconds = asyncio.get_running_loop(), _SECONDS_AFTER_BURST if is_after_burst else IDLE_SECONDS
            self._timer = loop.call_later(seconds, loop.run_in_executor, None, self._trim)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _trim(self) -> None:
        assert _glibc
        _glibc.malloc_trim(0)
        self._settled_bytes = _resident_bytes()


def _resident_bytes() -> int:
    with Path("/proc/self/statm").open() as sizes:
        return int(sizes.read().split()[1]) * mmap.PAGESIZE
