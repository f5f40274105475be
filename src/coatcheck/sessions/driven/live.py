"""A live session: one driven agent, from its start to the end of all that it owns. Use it from one event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, Self

from coatcheck.agents.drivers.contract import (
    ApprovalRequested,
    Driver,
    DriverEvent,
    InputRequested,
    RequestWithdrawn,
    SessionChanged,
    TextDelta,
    TurnEnded,
)
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.profiles import Setup
from coatcheck.sessions.driven.agent_process import AgentProcess
from coatcheck.sessions.driven.coming_reply import ComingReply
from coatcheck.sessions.driven.delays import Delay
from coatcheck.sessions.driven.turn_recorder import TurnRecorder
from coatcheck.sessions.generation import Generation

State = Literal["idle", "working", "waiting", "closed", "exited", "failed"]
"""`waiting` is for a person. The last three are final: we ended it, it ended by itself with 0, or it broke."""

_WATCH_SECONDS = 0.2
_TRACK_SECONDS = 1.0
_SECONDS_TO_FINISH = 3.0
_SECONDS_TO_STOP = 1.0


class SessionError(CoatcheckError):
    """A session cannot be opened, continued or prompted."""


@dataclass(frozen=True, slots=True)
class LiveParts:
    """What `start_session` has set up for a live session."""

    driver: Driver
    process: AgentProcess
    generation: Generation
    recorder: TurnRecorder
    mask: Callable[[str], str]
    mask_reply: Callable[[ComingReply], str]
    rebind: Callable[[str], Awaitable[str]]
    """Binds the generation to the agent's session of that native id, and gives our id for it."""
    release: Callable[[], Awaitable[None]]
    """Ends the processes, the bridge and the gateway, writes what history is waiting, and removes the folder."""


class LiveSession:
    """A driven agent that is running, and takes one turn at a time."""

    def __init__(self, session_id: str, setup: Setup, parts: LiveParts) -> None:
        self.id = session_id
        """It follows the agent into a new conversation."""
        self.earlier_ids: list[str] = []
        self.setup = setup
        self.always_allowed: set[str] = set()
        """The tools that a person has allowed for the rest of this session."""
        self.mask = parts.mask
        """Events hold real values. This masks a text; it may block, so call it from a thread."""
        self.pending: dict[str, ApprovalRequested | InputRequested] = {}
        self.last_words = ""
        """How an agent ended that crashed between turns. It is masked."""
        self._parts = parts
        self._reply = ComingReply()
        self._final_state: State | None = None
        self._is_idle, self._should_close = asyncio.Event(), asyncio.Event()
        self._is_idle.set()
        self._moving = asyncio.Lock()
        self._publish()
        self._watching = asyncio.create_task(self._watch())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def state(self) -> State:
        return self._final_state or ("waiting" if self.pending else "idle" if self._is_idle.is_set() else "working")

    @property
    def has_ended(self) -> bool:
        """Its clean-up may still be under way."""
        return self._final_state is not None

    @property
    def exit_code(self) -> int | None:
        return self._parts.process.exit_code

    @property
    def delay(self) -> Delay | None:
        """What holds up the turn or, between turns, the failure of the last one's last request. It is not masked."""
        delays = self._parts.recorder.delays
        return delays.current() if self.state == "working" else None if self.pending else delays.failure

    async def masked_reply(self) -> ComingReply:
        """The latest reply, as far as it has come."""
        reply = self._reply
        return replace(reply, text=await asyncio.to_thread(self._parts.mask_reply, reply)) if reply.text else reply

    async def send(self, text: str) -> AsyncIterator[DriverEvent]:
        """One turn, whose last event is a `TurnEnded`. To leave it sooner closes the session: use `stop`."""
        if self._should_close.is_set():
            raise SessionError("the session has ended")
        if not self._is_idle.is_set():
            raise SessionError("the session is in the middle of a turn")
        parts, started_at = self._parts, time.time()
        ended: TurnEnded | None = None
        self._is_idle.clear()
        try:
            parts.recorder.begin_turn()
            self._reply = ComingReply()
            self._publish()
            async for event in parts.driver.prompt(text):
                await self._follow_move()
                if isinstance(event, TurnEnded):
                    ended = await self._explained(event)
                    self._reply = self._reply.completed() if ended.status == "completed" else self._reply
                else:
                    yield await self._follow(event)
        finally:
            self.pending.clear()
            if ended is None or _is_fatal(ended):
                self._begin_closing("failed" if ended and ended.status == "failed" else "closed")
            try:
                await parts.recorder.end_turn(text, started_at, ended or TurnEnded("aborted"))
            finally:
                self._is_idle.set()
                self._publish()
        yield ended or TurnEnded("aborted")

    async def stop(self) -> None:
        """Ends the turn as aborted. The session goes on."""
        if self.state in ("working", "waiting"):
            self._parts.recorder.begin_stopping()
            await self._parts.driver.abort()

    async def approve(self, request_id: str, granted: bool, *, always: bool = False) -> bool:
        """Returns whether that approval was pending. `always` grants the same tool for the rest of the session."""
        if not isinstance(request := self.pending.get(request_id), ApprovalRequested):
            return False
        self._settle(request_id, "granted" if granted else "denied")
        was_pending = await self._parts.driver.approve(request_id, granted)
        if granted and always and request.is_one_tool:
            self.always_allowed.add(request.tool)
            for other in filter(self._is_always_allowed, list(self.pending.values())):
                await self.approve(other.request_id, granted=True)
        return was_pending

    async def answer(self, request_id: str, answers: Sequence[Sequence[str]] | None) -> bool:
        """As `Driver.answer`."""
        if not isinstance(self.pending.get(request_id), InputRequested):
            return False
        self._settle(request_id, "declined" if answers is None else "answered")
        return await self._parts.driver.answer(request_id, answers)

    async def close(self) -> None:
        self._begin_closing("closed")
        await self.wait_closed()

    async def wait_closed(self) -> None:
        """Until nothing is left of the generation, whoever or whatever ended it."""
        await asyncio.shield(self._watching)

    def _is_always_allowed(self, request: ApprovalRequested | InputRequested) -> bool:
        return isinstance(request, ApprovalRequested) and request.is_one_tool and request.tool in self.always_allowed

    async def _follow(self, event: DriverEvent) -> DriverEvent:
        """Returns the event as the caller is to see it."""
        if isinstance(event, ApprovalRequested) and event.granted is None and self._is_always_allowed(event):
            event = replace(event, granted=await self._parts.driver.approve(event.request_id, granted=True))
        self._parts.recorder.add(event)
        if isinstance(event, SessionChanged):
            await self._move_to(event.native_id)
        elif isinstance(event, TextDelta):
            self._reply = self._reply.extended(event.text, self._parts.recorder.asked_at)
        elif isinstance(event, InputRequested) or (isinstance(event, ApprovalRequested) and event.granted is None):
            self.pending[event.request_id] = event
            self._publish()
        elif isinstance(event, RequestWithdrawn) and event.request_id in self.pending:
            self._settle(event.request_id, "withdrawn")
        return event

    async def _follow_move(self) -> None:
        """Some agents tell of a new conversation only by their next request."""
        async with self._moving:
            if native_id := self._parts.recorder.moved_to:
                await self._move_to(native_id)
                self._parts.recorder.moved_to = None

    async def _move_to(self, native_id: str) -> None:
        left, self.id = self.id, await self._parts.rebind(native_id)
        self.earlier_ids.append(left)
        self.always_allowed.clear()

    def _settle(self, request_id: str, status: str) -> None:
        self._parts.recorder.add_request(self.pending.pop(request_id), status)
        self._parts.recorder.delays.restart_tools()
        self._publish()

    async def _explained(self, ended: TurnEnded) -> TurnEnded:
        if ended.status != "failed":
            return ended
        error = await asyncio.to_thread(self.mask, ended.error)
        if _is_fatal(ended):
            error = await with_stderr_tail(error, self._parts.process, self.mask)
        return replace(ended, error=error)

    def _publish(self) -> None:
        """For `debug session` and a task's health in another process. The folder may be gone already."""
        with suppress(OSError):
            self._parts.generation.update(state=self.state)

    def _begin_closing(self, state: State) -> None:
        self._final_state = self._final_state or state
        self._parts.recorder.is_stopping |= self._final_state == "closed"
        self._should_close.set()

    async def _watch(self) -> None:
        parts = self._parts
        try:
            await self._wait_for_reason_to_close()
            # While they are still the agent's children.
            await self._track()
            if self.exit_code is None:
                await self._end_agent()
            else:
                was_idle = self._is_idle.is_set()
                # The driver learns of the exit only once no child holds the agent's output open.
                await asyncio.to_thread(parts.generation.end_processes)
                if was_idle and self._final_state == "failed":
                    self.last_words = await with_stderr_tail("the agent exited", parts.process, self.mask)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_idle.wait(), _SECONDS_TO_FINISH)
        finally:
            self._begin_closing("closed")
            await parts.release()

    async def _end_agent(self) -> None:
        """An agent whose input is merely closed goes on with its turn, and runs what the model asks for."""
        parts, was_stopping = self._parts, self._parts.recorder.delays.is_stopping
        if not self._is_idle.is_set() and self._final_state == "closed":
            parts.recorder.begin_stopping()
            await parts.driver.abort()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_idle.wait(), 0 if was_stopping else _SECONDS_TO_STOP)
        is_still_at_work = not self._is_idle.is_set()
        await parts.driver.dispose()
        if is_still_at_work:
            await asyncio.to_thread(parts.generation.end_processes)

    async def _wait_for_reason_to_close(self) -> None:
        tracked_at = time.monotonic()
        while not self._should_close.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._should_close.wait(), _WATCH_SECONDS)
            await self._follow_move()
            if self.exit_code is not None:
                self._begin_closing("exited" if self.exit_code == 0 and self._is_idle.is_set() else "failed")
            elif self._parts.generation.is_asked_to_end:
                self._begin_closing("closed")
            elif time.monotonic() - tracked_at > _TRACK_SECONDS:
                await self._track()
                tracked_at = time.monotonic()

    async def _track(self) -> None:
        with suppress(OSError):
            await asyncio.to_thread(self._parts.generation.track)


async def with_stderr_tail(error: str, process: AgentProcess, mask: Callable[[str], str]) -> str:
    stderr_tail = await process.stderr_tail(mask)
    code = "" if process.exit_code is None else f" (exit code {process.exit_code})"
    return error + code + (f". Its last words:\n{stderr_tail}" if stderr_tail else "")


def _is_fatal(ended: TurnEnded) -> bool:
    return ended.failure not in (None, "agent")
