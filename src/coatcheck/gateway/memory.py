"""Keeping a gateway light, since one runs beside every agent for hours."""

import asyncio
import gc
import mmap
import sys
import time
from collections.abc import Callable
from pathlib import Path

from coatcheck.masking.knowledge import LATEST_KEPT_SECONDS
from coatcheck.model import allocator
from coatcheck.model.limits import MIB

IDLE_SECONDS = 30

_BURST_BYTES = 24 * MIB
# Time for the recorder to finish with the request.
_SECONDS_AFTER_BURST = 2


class MemoryKeeper:
    """Gives freed memory back to the system.

    Masking takes over ten times the size of a request, and glibc would keep that until the agent exits.
    """

    def __init__(self, release_quiet: Callable[[float], None], on_idle: Callable[[], None]) -> None:
        """`release_quiet` lets go of the sessions that have had no request for that many seconds."""
        self._release_quiet, self._on_idle = release_quiet, on_idle
        self._released_at = time.monotonic()
        self._settled_bytes = self._modules = 0
        self._is_due = False
        self._timers: list[asyncio.TimerHandle] = []
        # Between usual turns the memory is kept, since the next turn would wait to get its pages again.
        allocator.keep_freed(_BURST_BYTES // 4, _BURST_BYTES)

    def request_ended(self) -> None:
        """On the event loop."""
        if len(sys.modules) > self._modules:
            # Most objects belong to modules and live for good. A collection that visits them stops every stream.
            self._modules = len(sys.modules)
            gc.freeze()
        self.close()
        loop = asyncio.get_running_loop()
        self._timers = [
            loop.call_later(seconds, loop.run_in_executor, None, self._free, IDLE_SECONDS)
            for seconds in (IDLE_SECONDS, LATEST_KEPT_SECONDS)
        ]
        is_after_burst = allocator.IS_GLIBC and _resident_bytes() > self._settled_bytes + _BURST_BYTES
        # A gateway that is never idle must be rid of ended sessions too.
        if (is_after_burst or time.monotonic() > self._released_at + LATEST_KEPT_SECONDS) and not self._is_due:
            self._is_due = True
            loop.call_later(_SECONDS_AFTER_BURST, loop.run_in_executor, None, self._free, LATEST_KEPT_SECONDS)

    def close(self) -> None:
        for timer in self._timers:
            timer.cancel()

    def _free(self, quiet_seconds: float) -> None:
        if quiet_seconds == IDLE_SECONDS:
            self._on_idle()
            gc.collect()
        self._release_quiet(quiet_seconds)
        if allocator.IS_GLIBC:
            allocator.trim()
            self._settled_bytes = _resident_bytes()
        self._released_at, self._is_due = time.monotonic(), False


def _resident_bytes() -> int:
    with Path("/proc/self/statm").open() as sizes:
        return int(sizes.read().split()[1]) * mmap.PAGESIZE
