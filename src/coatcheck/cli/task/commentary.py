"""A running `task start` as its user sees it: progress on stderr, and the result on stdout."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import asdict

from coatcheck.agents.drivers.contract import TurnEnded
from coatcheck.cli.common import print_json
from coatcheck.cli.following import Follower, on_interrupt, tell
from coatcheck.cli.reading import one_line, say
from coatcheck.cli.task.common import marked_line, standing
from coatcheck.model.errors import CoatcheckError
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import LiveSession
from coatcheck.sessions.driven.starting import Opening
from coatcheck.tasks.driving import Ending, Pair
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.texts import LONGEST_LINE
from coatcheck.tasks.views import Task

NOT_APPROVED = 1

_POLL_SECONDS = 0.2


class Commentary:
    def __init__(self, workspace: Workspace, tasks: Tasks, task: Task, openings: Mapping[str, Opening]) -> None:
        self._pair = Pair(workspace, tasks, task.id, openings, self._follow)
        self._reader, self._task = tasks.reader, task
        self._answers: dict[str, str] = {}
        self._signal = 0

    def run(self, max_rounds: int, worktree: bool, as_json: bool) -> int:
        """The exit code, or minus the number of the signal that stopped it."""
        ending = asyncio.run(self._run(max_rounds, worktree))
        tell(ending.reason)
        if (
            ending.outcome in ("round-limit", "no-receipt", "agent-failed", "interrupted")
            and self._task.mode == "default"
        ):
            tell(f"`coatcheck task start {self._task.id}` goes on from here")
        with suppress(OSError):
            self._print(ending, as_json)
        return 0 if ending.outcome in ("approved", "completed") else -self._signal or NOT_APPROVED

    async def _run(self, max_rounds: int, worktree: bool) -> Ending:
        on_interrupt(self._interrupt)
        watching = asyncio.create_task(self._watch())
        try:
            return await self._pair.run(max_rounds, worktree=worktree)
        finally:
            watching.cancel()
            self._tell_events()

    def _interrupt(self, number: int) -> None:
        self._signal = self._signal or number
        self._pair.interrupt()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            self._tell_events()

    def _tell_events(self) -> None:
        # The pair meets the same error, and reports it.
        with suppress(CoatcheckError):
            if self._reader.progress(self._task.id).revision != (seen := self._task.revision):
                self._task = self._reader.view(self._task.id)
                for event in (event for event in self._task.events if event.revision > seen):
                    line = marked_line(event)
                    tell(f"round {event.round} is {event.new_status}" + (f": {line}" if line else ""))

    async def _follow(self, slot: str, session: LiveSession, prompt: str) -> TurnEnded:
        pieces: list[str] = []
        follower = Follower(session, pieces.append, lambda: pieces.append("\n"), f"{slot}: ")
        ended = await follower.follow(prompt)
        # Whole, since a secret can be split across pieces.
        answer = self._answers[slot] = await asyncio.to_thread(session.mask, "".join(pieces).strip())
        self._tell_events()
        if answer and self._task.mode == "default":
            tell(f"{slot} says: {one_line(answer.splitlines()[-1], LONGEST_LINE)}")
        return ended

    def _print(self, ending: Ending, as_json: bool) -> None:
        progress, is_custom = self._reader.progress(self._task.id), self._task.mode == "custom"
        if as_json:
            print_json({**asdict(progress), "outcome": ending.outcome, "answers": self._answers})
        elif is_custom:
            for slot, answer in self._answers.items():
                say(slot, bold=True)
                say(answer + "\n")
        else:
            say(standing(progress))
