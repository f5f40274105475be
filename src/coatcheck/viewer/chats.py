"""The live sessions that the page drives, from their start to their end. Use them from one event loop."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from coatcheck.agents.drivers.contract import ApprovalMode
from coatcheck.model.errors import NotFoundError
from coatcheck.sessions.driven.live import LiveSession, SessionError
from coatcheck.viewer.chat import Chat, ChatView

MOST_OPEN = 8


@dataclass(frozen=True, slots=True)
class Start:
    agent: str | None = None
    profile: str | None = None
    session: str | None = None
    """One to continue."""
    approval: ApprovalMode = "ask"
    ticket: str = ""
    """The page's own name for this start, by which it can cancel it."""


class Chats:
    def __init__(self, start: Callable[[Start], Coroutine[Any, Any, LiveSession]]) -> None:
        self.revision = 0
        """Grows with each change of what `listed` gives."""
        self._start = start
        self._open: list[Chat] = []
        self._broken: list[Chat] = []
        self._starting: dict[asyncio.Task[LiveSession], Start] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    async def listed(self) -> list[ChatView]:
        """Those that are open, and the latest that broke."""
        return [chat.view() for chat in (*self._open, *self._broken)]

    async def start(self, start: Start) -> str:
        for earlier in list(self._open):
            if earlier.session.id == start.session and earlier.session.has_ended:
                # The page offers to continue it while it is still being cleaned up.
                await earlier.session.wait_closed()
        if sum(not chat.task for chat in self._open) + len(self._starting) >= MOST_OPEN:
            raise SessionError(f"{MOST_OPEN} sessions are open, which is the limit. End one first")
        starting = asyncio.create_task(self._start(start))
        self._starting[starting] = start
        try:
            await asyncio.wait([starting])
        finally:
            del self._starting[starting]
        if starting.cancelled():
            raise SessionError("the start was cancelled")
        return self.adopt(starting.result(), start.approval).session.id

    async def cancel_start(self, ticket: str) -> None:
        """Returns once nothing is left of it."""
        await self._cancel([starting for starting, start in self._starting.items() if start.ticket == ticket])

    def adopt(self, session: LiveSession, approval: ApprovalMode, task: str | None = None) -> Chat:
        """The chat of a session, which is made if the session is new here."""
        if known := next((chat for chat in self._open if chat.session is session), None):
            return known
        self._open.append(chat := Chat(session, approval, self._changed, task))
        self._broken = [each for each in self._broken if each.session.id != session.id]
        retiring = asyncio.create_task(self._retire(chat))
        self._retiring.add(retiring)
        retiring.add_done_callback(self._retiring.discard)
        self._changed()
        return chat

    def find(self, session_id: str) -> Chat:
        """A page may not have heard yet that the agent has gone on to another session."""
        found = [chat for chat in self._open if chat.session.id == session_id]
        found += [chat for chat in self._open if session_id in chat.session.earlier_ids]
        if not found:
            raise NotFoundError("that session is not open in this viewer")
        return found[0]

    async def end_all(self) -> None:
        await self._cancel(list(self._starting))
        await asyncio.gather(*(chat.session.close() for chat in self._open), return_exceptions=True)

    async def _cancel(self, starts: list[asyncio.Task[LiveSession]]) -> None:
        for starting in starts:
            # A second cancellation would cut the clean-up short.
            if not starting.cancelling():
                starting.cancel()
        await asyncio.gather(*starts, return_exceptions=True)

    async def _retire(self, chat: Chat) -> None:
        try:
            await chat.session.wait_closed()
        finally:
            self._open.remove(chat)
            self._broken = [*self._broken, *([chat] if chat.has_broken else [])][-MOST_OPEN:]
            self._changed()

    def _changed(self) -> None:
        self.revision += 1
