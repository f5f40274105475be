"""Stopping work on a thread once nobody waits for it. A thread cannot be interrupted, so long loops ask."""

import threading
from contextvars import ContextVar

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class Abandoned(BaseException):
    """The result is no longer wanted. Like `CancelledError`, it passes handlers that are meant for failures."""


def abandon_on(event: threading.Event) -> None:
    """Once the event is set, `stop_if_abandoned` raises in this task and in the threads that it starts from now on."""
    _abandoned.set(event)


def stop_if_abandoned() -> None:
    """For loops that change nothing shared, and whose time grows with their input."""
    if (event := _abandoned.get()) and event.is_set():
        raise Abandoned
