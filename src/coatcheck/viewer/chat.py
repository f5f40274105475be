"""One live session as the page sees it: its turn, what it waits for, and the messages that wait for it.

All that the page gets of it is masked. It reads the conversation itself from history.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from msgspec import Struct

from coatcheck.agents.drivers.contract import (
    ApprovalMode,
    ApprovalRequested,
    FailureKind,
    InputRequested,
    RequestWithdrawn,
    TurnEnded,
)
from coatcheck.model.errors import NotFoundError, describe
from coatcheck.model.limits import MIB
from coatcheck.model.text import shorten, to_bytes
from coatcheck.sessions.driven.delays import Delay
from coatcheck.sessions.driven.live import LiveSession, SessionError, State
from coatcheck.viewer.chat_requests import Answer, Approval, Questions, masked_request, real_answers

LONGEST_PROMPT = MIB
MOST_QUEUED = 16

_LONGEST_SHOWN = 2000
_DELAY_POLL_SECONDS = 0.25

T = TypeVar("T")


class QueuedMessage(Struct):
    id: str
    text: str


class ChatView(Struct):
    id: str
    earlier_ids: list[str]
    """The sessions that the agent has left for this one, as on `/clear`."""
    agent: str
    approval: ApprovalMode
    always_allowed: list[str]
    task: str | None
    """The task that prompts it, if one does."""
    state: State
    turn_began_at: float
    requests: list[Approval | Questions]
    queued: list[QueuedMessage]
    delay: Delay | None
    failure: FailureKind | None
    error: str
    """Why the latest turn failed, or the agent ended."""


@dataclass(frozen=True, slots=True, repr=False)
class _Queued:
    text: str
    shown: QueuedMessage


class Chat:
    """Use it from the session's event loop. `on_change` is called whenever `view` may give something new."""

    def __init__(
        self, session: LiveSession, approval: ApprovalMode, on_change: Callable[[], None], task: str | None = None
    ) -> None:
        self.session, self.task = session, task
        self._approval, self._on_change = approval, on_change
        self._turns: asyncio.Task[None] | None = None
        self._queue: list[_Queued] = []
        # By the driver's id. The page gets a random one, so that a late click can answer nothing else.
        self._requests: dict[str, Approval | Questions] = {}
        self._allowed_names: dict[str, str] = {}
        self._delay: Delay | None = None
        self._ended = TurnEnded("completed")
        self._turn_began_at = 0.0

    @property
    def has_broken(self) -> bool:
        """Whether the agent crashed, or froze and was ended."""
        return self.session.state == "failed" or self._ended.failure not in (None, "agent")

    def view(self) -> ChatView:
        session = self.session
        return ChatView(
            session.id,
            list(session.earlier_ids),
            session.setup.profile.instance,
            self._approval,
            sorted(self._allowed_names[tool] for tool in session.always_allowed),
            self.task,
            "failed" if self.has_broken else "working" if session.state == "idle" and self._turns else session.state,
            self._turn_began_at,
            [shown for request_id, shown in self._requests.items() if request_id in session.pending],
            [each.shown for each in self._queue],
            self._delay,
            self._ended.failure,
            session.last_words or self._ended.error,
        )

    async def send(self, text: str) -> None:
        """During a turn the message waits in the queue."""
        if self.task:
            raise SessionError("a task is prompting this session. Stop the task, then continue the session")
        if not text.strip():
            raise SessionError("the message is empty")
        if len(to_bytes(text)) > LONGEST_PROMPT:
            raise SessionError(f"the message is over the limit of {LONGEST_PROMPT // MIB} MiB")
        shown = await self._masked(text) if self._turns else ""
        if not self._turns:
            self._turns = asyncio.create_task(self._take_turns(text))
        elif len(self._queue) < MOST_QUEUED:
            self._queue.append(_Queued(text, QueuedMessage(secrets.token_hex(8), shown)))
        else:
            raise SessionError(f"{MOST_QUEUED} messages are queued, which is the limit")
        self._on_change()

    async def unqueue(self, message_id: str, *, send: bool) -> None:
        if not (found := next((each for each in self._queue if each.shown.id == message_id), None)):
            raise NotFoundError("that message is no longer queued")
        self._queue.remove(found)
        self._on_change()
        if send:
            await self.send(found.text)

    async def approve(self, shown_id: str, granted: bool, always: bool) -> None:
        request = self._waiting(shown_id, ApprovalRequested)
        if isinstance(shown := self._requests[request.request_id], Approval):
            self._allowed_names[request.tool] = shown.tool
        await self.session.approve(request.request_id, granted, always=always)
        self._on_change()

    async def ask_again(self) -> None:
        """Takes back each "always"."""
        self.session.always_allowed.clear()
        self._on_change()

    async def answer(self, shown_id: str, answers: Sequence[Answer] | None) -> None:
        request = self._waiting(shown_id, InputRequested)
        await self.session.answer(request.request_id, None if answers is None else real_answers(request, answers))
        self._on_change()

    async def take_turn(self, text: str) -> TurnEnded:
        session = self.session
        self._ended, self._delay, self._turn_began_at = TurnEnded("completed"), None, time.time()
        self._on_change()
        watching = asyncio.create_task(self._watch())
        try:
            async for event in session.send(text):
                if isinstance(event, ApprovalRequested | InputRequested) and event.request_id in session.pending:
                    await self._show(event)
                elif isinstance(event, TurnEnded):
                    self._ended = event if event.status == "failed" else replace(event, error="")
                if isinstance(event, ApprovalRequested | InputRequested | RequestWithdrawn):
                    self._on_change()
        except Exception as error:
            self._ended = TurnEnded("failed", "agent", describe(error))
        finally:
            watching.cancel()
            self._requests = {}
        self._delay = await self._masked_delay(session.delay) if self._ended.status == "failed" else None
        self._on_change()
        return self._ended

    async def _take_turns(self, text: str) -> None:
        """What was queued may no longer fit after a stop or a failure, so it then waits for the user."""
        try:
            while (await self.take_turn(text)).status == "completed" and self._queue and self.session.state == "idle":
                text = self._queue.pop(0).text
        finally:
            self._turns = None
            self._on_change()

    async def _show(self, request: ApprovalRequested | InputRequested) -> None:
        pending = self.session.pending
        self._requests = {
            key: shown for key, shown in self._requests.items() if key in pending and key != request.request_id
        }
        shown = await asyncio.to_thread(masked_request, request, secrets.token_hex(8), self.session.mask)
        self._requests[request.request_id] = shown

    def _waiting(self, shown_id: str, kind: type[T]) -> T:
        for request_id, shown in self._requests.items():
            if shown.id == shown_id and isinstance(request := self.session.pending.get(request_id), kind):
                return request
        raise NotFoundError("the agent no longer waits for that answer")

    async def _watch(self) -> None:
        """For what no event tells: silence that has become a delay, and a move to another session."""
        seen: tuple[Delay | None, str] = None, self.session.id
        while True:
            await asyncio.sleep(_DELAY_POLL_SECONDS)
            if (now := (self.session.delay, self.session.id)) != seen:
                seen, self._delay = now, await self._masked_delay(now[0])
                self._on_change()

    async def _masked_delay(self, delay: Delay | None) -> Delay | None:
        return delay and replace(delay, detail=await self._masked(delay.detail))

    async def _masked(self, text: str) -> str:
        return shorten(await asyncio.to_thread(self.session.mask, text), _LONGEST_SHOWN)
