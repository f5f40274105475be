"""One driven turn in a terminal or a script: the answer goes to stdout, and everything else to stderr."""

import asyncio
import os
import signal
import sys

from coatcheck.agents.drivers.contract import TurnEnded
from coatcheck.cli.common import printable
from coatcheck.cli.following import Follower, on_interrupt, tell
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.sessions.driven.live import LiveSession
from coatcheck.sessions.driven.starting import Opening, start_session

_FAILED = 1


def run_turn(opening: Opening, prompt: str) -> int:
    """The exit code, or minus the number of the signal that stopped the turn."""
    with open_workspace(notify=tell) as workspace:
        return asyncio.run(_Turn().run(workspace, opening, prompt))


class _Turn:
    _session: LiveSession

    def __init__(self) -> None:
        self._signal = 0
        self._starting: asyncio.Task[LiveSession] | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._is_mid_line = False

    async def run(self, workspace: Workspace, opening: Opening, prompt: str) -> int:
        self._starting = asyncio.create_task(start_session(workspace, opening))
        on_interrupt(self._interrupt)
        try:
            self._session = await self._starting
        except asyncio.CancelledError:
            return -self._signal
        self._starting = None
        async with self._session:
            follower = Follower(self._session, self._print, self._end_line)
            ended = TurnEnded("aborted") if self._signal else await follower.follow(prompt)
        if ended.status != "completed":
            tell(f"the turn failed: {ended.error}" if ended.status == "failed" else "the turn was stopped")
        tell(f"session {self._session.id}")
        return -self._signal or (0 if ended.status == "completed" else _FAILED)

    def _interrupt(self, number: int) -> None:
        """The first asks the agent to stop, and a second does not wait for it."""
        is_first, self._signal = not self._signal, self._signal or number
        if self._starting is None:
            self._tasks.append(asyncio.create_task(self._session.stop() if is_first else self._session.close()))
        elif is_first:
            self._starting.cancel()

    def _print(self, text: str) -> None:
        self._is_mid_line = not text.endswith("\n") if text else self._is_mid_line
        try:
            sys.stdout.buffer.write((printable(text) if os.isatty(1) else text).encode(errors="replace"))
            sys.stdout.buffer.flush()
        except OSError:  # Nobody reads any more, as after `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            self._interrupt(signal.SIGPIPE)

    def _end_line(self) -> None:
        if self._is_mid_line:
            self._print("\n")
