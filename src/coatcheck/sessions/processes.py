"""The processes that a generation owns: its agent, and whatever that starts, however it detaches.

A process id alone proves nothing, as ids are used again. A process is owned if it was seen under the agent with the
same id and start time, carries the generation's mark, or is a child of an owned one or in a POSIX session with one.
A server of the user's, such as their editor or terminal, may start a process with the agent's environment and so with
the mark. That process is in the server's POSIX session, and is not owned.
"""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

MARK_VARIABLE = "COATCHECK_GENERATION"

Identity = tuple[int, float]
"""A process id and its start time."""

_GRACE_SECONDS = 2.0
_POLL_SECONDS = 0.02
# Start times are derived from the boot time, which is known only to the second.
_CLOCK_SLACK_SECONDS = 2.0


def identify(pid: int) -> list[Identity]:
    """Empty if it has ended already."""
    try:
        return [(pid, psutil.Process(pid).create_time())]
    except psutil.Error:
        return []


def owned(seen: Iterable[Identity], mark: str | None = None, since: float = 0.0) -> list[Identity]:
    """Those that are running. The mark is looked for only in this user's processes that started after `since`."""
    known = set(seen)
    found: dict[int, tuple[Identity, int, int]] = {}
    others, older_sessions = dict(found), {os.getsid(0)}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            identity, session = (pid, process.create_time()), os.getsid(pid)
            if identity[1] < since - _CLOCK_SLACK_SECONDS:
                older_sessions.add(session)
            elif session not in older_sessions and process.status() != psutil.STATUS_ZOMBIE:
                is_ours = identity in known or (mark and _carries(process, mark))
                (found if is_ours else others)[pid] = (identity, process.ppid(), session)
    found, others = (
        {pid: facts for pid, facts in group.items() if facts[2] not in older_sessions} for group in (found, others)
    )
    while True:
        sessions = {session for *_, session in found.values()} - others.keys()  # A session's id is its leader's.
        related = [pid for pid, (_, parent, session) in others.items() if parent in found or session in sessions]
        if not related:
            return [identity for identity, *_ in found.values()]
        found |= {pid: others.pop(pid) for pid in related}


def end_processes(seen: Iterable[Identity], mark: str, since: float) -> None:
    """Asks first, then kills. Each round looks again, for what was started in between."""
    running = owned(seen, mark, since)
    for number in (signal.SIGTERM, signal.SIGKILL):
        deadline, told = time.monotonic() + _GRACE_SECONDS, set[Identity]()
        while running and time.monotonic() < deadline:
            for identity in set(running) - told:
                told.add(identity)
                if identify(identity[0]) == [identity]:
                    with suppress(OSError):
                        os.kill(identity[0], number)
            time.sleep(_POLL_SECONDS)
            running = owned(running, mark, since)


def _carries(process: psutil.Process, mark: str) -> bool:
    try:
        return bool(process.uids().real == os.getuid() and process.environ().get(MARK_VARIABLE) == mark)
    except psutil.Error:
        return False
