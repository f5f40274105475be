"""Running a program in the foreground as if coatcheck were not there, which needs POSIX signals.

The program shares our process group, so the terminal's signals reach it directly and pipelines work as they did.
"""

import gc
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from coatcheck.gateway import open_files
from coatcheck.model import locks

_FROM_KEYBOARD = {signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP}
_ENDING = {signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP}
_HELD = {*_FROM_KEYBOARD, *_ENDING, signal.SIGUSR1, signal.SIGUSR2, signal.SIGCHLD}
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


def hold_signals() -> None:
    """Call before any thread starts. Signals then wait for `run_foreground`, and cannot cut a clean-up short."""
    # macOS drops a held SIGCHLD that has no handler.
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_BLOCK, _HELD)


def run_foreground(executable: Path, words: Sequence[str], env: Mapping[str, str], streams: Mapping[int, int]) -> int:
    """The exit code, or minus the number of the signal that ended the program. `streams` replace its standard ones."""
    for early in _ENDING & signal.sigpending():
        if signal.getsignal(early) != signal.SIG_IGN:
            return -int(early)
    actions = [(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in streams.items()]
    with open_files.inherited_limit():
        pid = os.posix_spawn(
            executable, list(words), env, file_actions=actions, setsigmask=(), setsigdef=_IGNORED_BY_PYTHON
        )
    while True:
        number, typed = _next_signal()
        if number != signal.SIGCHLD:
            if not typed:
                os.kill(pid, number)
            continue
        changed, status = os.waitpid(pid, os.WNOHANG | os.WUNTRACED)
        if changed and not os.WIFSTOPPED(status):
            return os.waitstatus_to_exitcode(status)
        if changed and _foreground_group() is not None:
            # The shell watches us, not the program: it gets its prompt back only once we stop too.
            locks.stop_between_transactions()
            os.kill(pid, signal.SIGCONT)


def exit_like(code: int) -> NoReturn:
    """A shell ends a loop or a script only if its command died of the signal, so we die of it too."""
    if code < 0 and (number := -code) in {*_ENDING, signal.SIGPIPE} - {signal.SIGQUIT}:
        signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
        os.kill(os.getpid(), number)
    # Everything is closed by now, and the last collections of garbage are most of what an exit takes.
    gc.freeze()
    sys.exit(code if code >= 0 else 128 - code)


def _next_signal() -> tuple[int, bool]:
    """With whether it was typed, in which case the program has had it already: twice can mean "quit" to an agent."""
    if sys.platform == "darwin":
        number = signal.sigwait(_HELD)
        return number, number in _FROM_KEYBOARD and _foreground_group() == os.getpgrp()
    received = signal.sigwaitinfo(_HELD)
    from_kernel = received.si_code > 0
    return received.si_signo, received.si_signo in _FROM_KEYBOARD and from_kernel


def _foreground_group() -> int | None:
    """None without a terminal."""
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno())
    except OSError:
        return None
