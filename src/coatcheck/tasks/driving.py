"""`task start`: prompting a task's two agents in turn. The task's status alone says whose turn it is."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from coatcheck.agents.drivers.contract import TurnEnded
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import LiveSession, SessionError
from coatcheck.sessions.driven.starting import Opening
from coatcheck.tasks.duties import Duty, duty_at
from coatcheck.tasks.links import DISMISSALS, Dismissal, Link
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.rounds import Status, TaskError
from coatcheck.tasks.seats import Seat, check_seats, take_seat
from coatcheck.tasks.views import Outcome, Progress, Task
from coatcheck.tasks.worktrees import branch_of, open_worktree

REMINDERS = 2
SECONDS_TO_HAND_OVER = 30.0
"""How long a turn may go on once the task has moved on without it."""

_POLL_SECONDS = 0.2

Follow = Callable[[str, LiveSession, str], Awaitable[TurnEnded]]
"""Takes one turn of a slot's session with a prompt, which holds real values, and answers what the agent asks."""


@dataclass(frozen=True, slots=True)
class Ending:
    """How and why the driving of a task stopped."""

    outcome: Outcome
    reason: str


class Pair:
    """One run of a task. Use it from one event loop."""

    def __init__(
        self,
        workspace: Workspace,
        tasks: Tasks,
        task_id: str,
        openings: Mapping[str, Opening],
        follow: Follow,
        tell: Callable[[str], None] | None = None,
    ) -> None:
        """`tell` gets the run's progress. By default that goes to the workspace's notices."""
        self._workspace, self._tasks, self._task_id = workspace, tasks, task_id
        self._openings, self._follow, self._tell = openings, follow, tell or workspace.notify
        self._wants_worktree = False
        self._mode = tasks.reader.view(task_id).mode
        self._seats: dict[str, Seat] = {}
        self._links: list[Link] = []
        self._turns: list[asyncio.Future[TurnEnded]] = []
        self._stopping = asyncio.Event()
        self._is_interrupted = False
        self._last_round = 0

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._stopping.set()

    async def run(self, max_rounds: int, *, worktree: bool = False) -> Ending:
        """Raises a `CoatcheckError` if the agents cannot be started. Nothing of them is left when it returns.

        A task that has a worktree works there, with or without `worktree`.
        """
        self._wants_worktree = worktree
        now = self._now()
        if now.archived_at is not None:
            raise TaskError("the task is archived")
        is_round_open = now.status not in (Status.IDLE, Status.CHANGES_REQUESTED)
        self._last_round = now.round - is_round_open + max_rounds
        while not (ending := self._ending() or await self._sitting()):
            self._tell("the task was restarted, so both sessions begin anew")
        return ending

    def _now(self) -> Progress:
        return self._tasks.reader.progress(self._task_id)

    def _ending(self) -> Ending | None:
        now = self._now()
        if now.status is Status.APPROVED:
            return Ending("approved", f"round {now.round} is approved")
        if now.status is Status.FAILED:
            return Ending("failed", f"round {now.round} has failed. `coatcheck task send` starts another")
        if now.archived_at is not None:
            return Ending("archived", DISMISSALS["archived"])
        if self._is_interrupted:
            return Ending("interrupted", "interrupted")
        if now.status is Status.CHANGES_REQUESTED and now.round >= self._last_round:
            return Ending("round-limit", f"the limit of rounds is reached, and round {now.round} is not approved")
        return None

    async def _sitting(self) -> Ending | None:
        """One opening of the two sessions. None after a restart."""
        self._seats, self._links, self._turns = {}, [], []
        self._stopping = asyncio.Event()
        async with AsyncExitStack() as held:
            working, stopped = asyncio.create_task(self._work(held)), asyncio.create_task(self._stopping.wait())
            await asyncio.wait((working, stopped), return_when=asyncio.FIRST_COMPLETED)
            # Only the work is ever cancelled, and only once, so nothing cuts the clean-up short.
            working.cancel()
            stopped.cancel()
            await asyncio.gather(working, return_exceptions=True)
            await asyncio.gather(*(seat.session.close() for seat in self._seats.values()))
            await asyncio.gather(*self._turns, return_exceptions=True)
            dismissals = self._dismissals()
        if "replaced" in dismissals:
            return self._ending() or Ending("replaced", DISMISSALS["replaced"])
        return self._ending() if working.cancelled() or dismissals else working.result()

    def _dismissals(self) -> set[Dismissal]:
        """From the store, since a refused tool can end a turn before the session hears why."""
        return {reason for link in self._links if (reason := self._tasks.links.dismissal(link))}

    async def _work(self, held: AsyncExitStack) -> Ending:
        loop, stopping = asyncio.get_running_loop(), self._stopping
        check_seats(self._workspace, task := self._tasks.reader.view(self._task_id), self._openings)
        folder = await self._folder(task)
        for slot, opening in self._openings.items():
            attaching = self._tasks.attach(
                self._task_id, slot, opening.agent or "", lambda _: loop.call_soon_threadsafe(stopping.set), folder
            )
            attachment = held.enter_context(attaching)
            self._links.append(attachment.link)
            seating = take_seat(
                self._workspace, attachment, replace(opening, folder=folder), self._mode, self._last_round
            )
            self._seats[slot] = seat = await held.enter_async_context(seating)
            self._tell(f"{slot}: {opening.agent}, session {seat.session.id}")
        return await (self._take_rounds() if self._mode == "default" else self._take_one_turn_each())

    async def _folder(self, task: Task) -> Path:
        root, project = self._tasks.links.root(task.id), self._workspace.project
        # The sessions know the secret files of this process's working tree, so they must work in it.
        if project.root not in (root.resolve(), Path(task.folder).resolve()):
            raise TaskError(f"the task's sessions must work in {task.folder}")
        if not (self._wants_worktree or task.branch):
            return project.root
        folder = await asyncio.to_thread(open_worktree, root.resolve(), task.id)
        self._tell(f"working on the branch {branch_of(task.id)}, in {folder}")
        return folder

    async def _take_rounds(self) -> Ending:
        prompted = Counter[Duty]()
        while not (ending := self._ending()):
            if (duty := duty_at(self._now())) is None:
                continue
            seat = self._seats[duty.slot]
            if gone := seat.departure():
                return Ending("agent-failed", gone)
            now, delivered = self._tasks.reader.deliver(seat.link)
            if duty_at(now) != duty:
                continue
            if prompted[duty] > REMINDERS:
                expected = "a receipt" if duty.work in ("implement", "review") else "an instruction"
                seat.has_failed = True
                return Ending("no-receipt", f"the {duty.slot} ended {prompted[duty]} turns without {expected}")
            if prompted[duty]:
                self._tell(f"{duty.slot}: reminded, as the task is still {now.status}")
            prompt = duty.reminder(now.status) if prompted[duty] else duty.prompt(delivered)
            prompted[duty] += 1
            if failure := _failure(duty.slot, ended := await self._turn_on(duty, seat, prompt)):
                if duty_at(self._now()) == duty:
                    seat.has_failed = ended.status == "failed"
                    return Ending("agent-failed", failure)
                self._tell(failure)
        return ending

    async def _turn_on(self, duty: Duty, seat: Seat, prompt: str) -> TurnEnded:
        """An agent that lingers after the task has moved on would keep the other waiting for good."""
        turn, lingered = self._begin_turn(seat, prompt), 0.0
        while not (await asyncio.wait([turn], timeout=_POLL_SECONDS))[0]:
            now = duty_at(self._now())
            is_still_due = now == duty or (duty.work == "review" and now == Duty(duty.slot, duty.round, "rework"))
            lingered += 0 if is_still_due else _POLL_SECONDS
            if lingered > SECONDS_TO_HAND_OVER:
                await seat.session.stop()
                await asyncio.wait([turn])
        return turn.result()

    async def _take_one_turn_each(self) -> Ending:
        prompts = {slot: self._tasks.reader.deliver(seat.link)[1] for slot, seat in self._seats.items()}
        turns = {slot: self._begin_turn(self._seats[slot], prompt) for slot, prompt in prompts.items()}
        await asyncio.wait(turns.values())
        for slot, turn in turns.items():
            self._seats[slot].has_failed = turn.result().status == "failed"
        if failures := [failure for slot, turn in turns.items() if (failure := _failure(slot, turn.result()))]:
            return Ending("agent-failed", "\n".join(failures))
        return Ending("completed", "each prompt has been answered")

    def _begin_turn(self, seat: Seat, prompt: str) -> asyncio.Future[TurnEnded]:
        async def take() -> TurnEnded:
            try:
                return await self._follow(seat.link.slot, seat.session, prompt)
            except SessionError as error:  # It ended just before the prompt.
                return TurnEnded("failed", "exited", str(error))

        self._turns.append(asyncio.create_task(take()))
        return self._turns[-1]


def _failure(slot: str, ended: TurnEnded) -> str | None:
    if ended.status == "completed":
        return None
    return f"the {slot}'s turn " + (f"failed: {ended.error}" if ended.status == "failed" else "was stopped")
