"""Ending the program that `run_foreground` runs, from another thread."""

import os
import signal
import time
from contextlib import suppress

import psutil

_GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.02


def end_foreground() -> None:
    """Returns once it and all that it started are gone. If it has not started yet, it never does."""
    started = psutil.Process().children(recursive=True)
    # `run_foreground` passes this on, and the program may then end its own children in its own way.
    os.kill(os.getpid(), signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while psutil.Process().children() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    for process in {*started, *psutil.Process().children(recursive=True)}:
        with suppress(psutil.Error):
            process.kill()
