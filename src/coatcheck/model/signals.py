"""Starting a child from a process that holds its signals back, as `coatcheck run` does."""

import signal
from collections.abc import Callable


def signal_releaser() -> Callable[[], object] | None:
    """A `preexec_fn`, if signals are held: a child would inherit that, and hear neither us nor its own children."""
    is_holding = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    return (lambda: signal.pthread_sigmask(signal.SIG_SETMASK, ())) if is_holding else None
