"""The tasks that the page has started. Use them from the chats' event loop."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from coatcheck.agents.drivers.contract import ApprovalMode, TurnEnded
from coatcheck.model.errors import NotFoundError, describe
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.driven.live import LiveSession
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.views import Outcome
from coatcheck.viewer.chat_agents import check_agent
from coatcheck.viewer.chats import Chats

if TYPE_CHECKING:
    from coatcheck.tasks.driving import Pair

MOST_RUNNING = 4


@dataclass(frozen=True, slots=True)
class TaskStart:
    """The agents and profiles are by slot, and replace the task's own."""

    agents: dict[str, str] = field(default_factory=dict)
    profiles: dict[str, str] = field(default_factory=dict)
    approval: ApprovalMode = "ask"
    worktree: bool = False


class TaskRun(Struct):
    state: Literal["running", "stopping", "ended"] = "running"
    outcome: Outcome | None = None
    """None, once it has ended, if the agents could not be started."""
    reason: str = ""


class TaskRuns:
    def __init__(self, workspace: Workspace, tasks: Tasks, chats: Chats, upstreams: Mapping[str, str]) -> None:
        self._workspace, self._tasks, self._chats, self._upstreams = workspace, tasks, chats, upstreams
        self._latest: dict[str, TaskRun] = {}
        self._running: dict[str, tuple[Pair, asyncio.Task[None]]] = {}

    async def latest(self, task_id: str) -> TaskRun | None:
        return self._latest.get(task_id)

    async def start(self, task_id: str, start: TaskStart) -> None:
        """Returns at once. How it goes shows in `latest`."""
        # These bring the gateway with them, which a viewer that only reads does not need.
        from coatcheck.sessions.driven.starting import Opening
        from coatcheck.tasks.driving import Pair
        from coatcheck.tasks.seats import choose_openings

        if task_id in self._running:
            raise TaskError("the task is running already")
        if len(self._running) >= MOST_RUNNING:
            raise TaskError(f"{MOST_RUNNING} tasks are running, which is the limit. Stop one first")
        shared = Opening(approval=start.approval, upstreams=self._upstreams)
        task = self._tasks.reader.view(task_id)
        openings = choose_openings(self._workspace, task, start.agents, start.profiles, shared)
        for opening in openings.values():
            check_agent(self._workspace, opening.agent)

        async def follow(_: str, session: LiveSession, prompt: str) -> TurnEnded:
            return await self._chats.adopt(session, start.approval, task_id).take_turn(prompt)

        pair = Pair(self._workspace, self._tasks, task_id, openings, follow, tell=lambda _: None)
        self._latest[task_id] = TaskRun()
        self._running[task_id] = pair, asyncio.create_task(self._run(task_id, pair, start.worktree))

    async def stop(self, task_id: str) -> None:
        """Returns once its sessions have ended."""
        if task_id not in self._running:
            raise NotFoundError("this viewer is not running the task")
        pair, running = self._running[task_id]
        self._latest[task_id] = TaskRun("stopping")
        pair.interrupt()
        await asyncio.wait([running])

    async def stop_all(self) -> None:
        await asyncio.gather(*map(self.stop, list(self._running)))

    async def _run(self, task_id: str, pair: "Pair", worktree: bool) -> None:
        try:
            ending = await pair.run(self._workspace.settings.tasks.max_rounds, worktree=worktree)
            self._latest[task_id] = TaskRun("ended", ending.outcome, ending.reason)
        except Exception as error:
            self._latest[task_id] = TaskRun("ended", None, describe(error))
        finally:
            del self._running[task_id]
