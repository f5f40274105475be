"""The live sessions that the page drives. They run on an event loop of their own, so none can stall the gateway.

The page gets what waits for a person and the reply on its way, both masked. It reads the rest from history.
"""

import asyncio
import secrets
import threading
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec import Struct

from coatcheck.agents.drivers.contract import (
    ApprovalMode,
    ApprovalRequested,
    InputRequested,
    RequestWithdrawn,
    TurnEnded,
)
from coatcheck.model.errors import NotFoundError, describe
from coatcheck.model.limits import MIB
from coatcheck.model.text import to_bytes
from coatcheck.sessions.driven.coming_reply import ComingReply
from coatcheck.sessions.driven.live import LiveSession, SessionError, State
from coatcheck.viewer.chat_requests import Answer, Approval, Questions, masked_request, real_answers

MOST_OPEN = 8
LONGEST_PROMPT = MIB

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Start:
    agent: str | None = None
    profile: str | None = None
    session: str | None = None
    """One to continue."""
    approval: ApprovalMode = "ask"


class ChatView(Struct):
    id: str
    agent: str
    approval: ApprovalMode
    state: State
    requests: list[Approval | Questions]
    error: str
    """Why the latest turn failed."""


@dataclass(slots=True)
class _Chat:
    session: LiveSession
    approval: ApprovalMode
    turn: asyncio.Task[None] | None = None
    shown: dict[str, Approval | Questions] = field(default_factory=dict)
    """By the driver's id. The page gets a random one, so that a late click can answer nothing else."""
    error: str = ""
    is_open: bool = True

    def view(self) -> ChatView:
        session = self.session
        requests = [shown for request_id, shown in self.shown.items() if request_id in session.pending]
        return ChatView(session.id, session.setup.profile.instance, self.approval, session.state, requests, self.error)


class Chats:
    """The open chats. `call` runs one of the coroutines from another thread."""

    def __init__(self, start: Callable[[Start], Awaitable[LiveSession]]) -> None:
        self.revision = 0
        """Grows with each change of what `listed` gives."""
        self._start = start
        self._chats: dict[str, _Chat] = {}
        self._lives: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        # The default handler prints tracebacks, which may quote content.
        self._loop.set_exception_handler(lambda *_: None)
        self._is_closing, self._lock = False, threading.Lock()
        self._thread = threading.Thread(target=self._loop.run_forever, name="chats", daemon=True)
        self._thread.start()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._is_closing:
                work.close()
                raise SessionError("the viewer is closing")
            result = asyncio.run_coroutine_threadsafe(work, self._loop)
        return result.result()

    def close(self) -> None:
        with self._lock:
            self._is_closing = True
        asyncio.run_coroutine_threadsafe(self._end_all(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def listed(self) -> list[ChatView]:
        """Those that are open, and the latest that broke."""
        return [chat.view() for chat in self._chats.values()]

    async def start(self, start: Start) -> str:
        earlier = self._chats.get(start.session or "")
        if earlier and earlier.session.state in ("closed", "exited", "failed"):
            # The page offers to continue it while it is still being cleaned up.
            await earlier.session.wait_closed()
        if len(self._lives) >= MOST_OPEN:
            raise SessionError(f"{MOST_OPEN} sessions are open, which is the limit. End one first")
        started: Future[str] = Future()
        life = asyncio.create_task(self._live(start, started))
        self._lives.add(life)
        life.add_done_callback(self._lives.discard)
        life.add_done_callback(lambda _: started.cancel())
        return await asyncio.wrap_future(started)

    async def send(self, session_id: str, text: str) -> None:
        _check_prompt(text)
        chat = self._open(session_id)
        if chat.turn and not chat.turn.done():
            raise SessionError("the session is in the middle of a turn")
        chat.error, chat.turn = "", asyncio.create_task(self._take_turn(chat, text))
        self.revision += 1

    async def reply(self, session_id: str) -> ComingReply:
        return await self._open(session_id).session.masked_reply()

    async def stop(self, session_id: str) -> None:
        await self._open(session_id).session.stop()

    async def approve(self, session_id: str, shown_id: str, granted: bool) -> None:
        session, request = self._waiting(session_id, shown_id, ApprovalRequested)
        self.revision += 1
        await session.approve(request.request_id, granted)

    async def answer(self, session_id: str, shown_id: str, answers: Sequence[Answer] | None) -> None:
        session, request = self._waiting(session_id, shown_id, InputRequested)
        real = None if answers is None else real_answers(request, answers)
        self.revision += 1
        await session.answer(request.request_id, real)

    async def end(self, session_id: str) -> None:
        await self._open(session_id).session.close()

    def _open(self, session_id: str) -> _Chat:
        if not (chat := self._chats.get(session_id)) or not chat.is_open:
            raise NotFoundError("that session is not open in this viewer")
        return chat

    def _waiting(self, session_id: str, shown_id: str, kind: type[T]) -> tuple[LiveSession, T]:
        chat = self._open(session_id)
        for request_id, shown in chat.shown.items():
            if shown.id == shown_id and isinstance(request := chat.session.pending.get(request_id), kind):
                return chat.session, request
        raise NotFoundError("the agent no longer waits for that answer")

    async def _live(self, start: Start, started: Future[str]) -> None:
        try:
            session = await self._start(start)
        except Exception as error:
            started.set_exception(error)
            return
        chat = self._chats[session.id] = _Chat(session, start.approval)
        self.revision += 1
        try:
            async with session:
                started.set_result(session.id)
                await session.wait_closed()
        finally:
            self._retire(chat)

    def _retire(self, chat: _Chat) -> None:
        chat.is_open = False
        ended = [key for key, each in self._chats.items() if not each.is_open]
        broken = [key for key in ended if self._chats[key].session.state == "failed"]
        for key in set(ended) - set(broken[-MOST_OPEN:]):
            del self._chats[key]
        self.revision += 1

    async def _take_turn(self, chat: _Chat, text: str) -> None:
        session = chat.session
        try:
            async for event in session.send(text):
                if isinstance(event, ApprovalRequested | InputRequested) and event.request_id in session.pending:
                    chat.shown = {key: shown for key, shown in chat.shown.items() if key in session.pending}
                    chat.shown.pop(event.request_id, None)
                    shown = await asyncio.to_thread(masked_request, event, secrets.token_hex(8), session.mask)
                    chat.shown[event.request_id] = shown
                elif isinstance(event, TurnEnded) and event.status == "failed":
                    chat.error = event.error
                self.revision += isinstance(event, ApprovalRequested | InputRequested | RequestWithdrawn)
        except Exception as error:
            chat.error = describe(error)
        finally:
            chat.shown = {}
            self.revision += 1

    async def _end_all(self) -> None:
        lives = list(self._lives)
        for life in lives:
            life.cancel()
        await asyncio.gather(*lives, return_exceptions=True)
        # A caller that still waits must get an answer before the loop stops, or its thread would wait for ever.
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)


def _check_prompt(text: str) -> None:
    if not text.strip():
        raise SessionError("the message is empty")
    if len(to_bytes(text)) > LONGEST_PROMPT:
        raise SessionError(f"the message is over the limit of {LONGEST_PROMPT // MIB} MiB")
