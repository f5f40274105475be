"""The events of one turn, on their way to the caller."""

import asyncio
from collections import deque

from coatcheck.agents.drivers.contract import (
    MAX_LINE_BYTES,
    MAX_QUEUED_EVENTS,
    DriverEvent,
    ToolFinished,
    ToolStarted,
    ToolUpdated,
    TurnEnded,
)

_MAX_RUNNING_TOOLS = 1024


class TurnQueue:
    def __init__(self) -> None:
        self.aborting = False
        self._queue: deque[tuple[DriverEvent, int]] = deque()
        self._queued_bytes = 0
        self._changed = asyncio.Event()
        # For each call, the length and the hash of the output that was passed on.
        self._running: dict[str, tuple[int, int]] = {}

    @property
    def is_full(self) -> bool:
        return len(self._queue) >= MAX_QUEUED_EVENTS or self._queued_bytes >= MAX_LINE_BYTES

    def add(self, event: DriverEvent, size: int = 0) -> None:
        """`size` is that of the message that it came from."""
        if isinstance(event, ToolStarted):
            if event.call_id in self._running:
                return
            if len(self._running) >= _MAX_RUNNING_TOOLS:
                del self._running[next(iter(self._running))]
            self._running[event.call_id] = (0, hash(""))
        elif isinstance(event, ToolFinished):
            self._running.pop(event.call_id, None)
        # A turn that is being aborted is read to its end, whether or not the caller keeps up.
        if isinstance(event, TurnEnded) or not (self.aborting and self.is_full):
            self._queue.append((event, size))
            self._queued_bytes += size
            self._changed.set()

    def add_output(self, call_id: str, so_far: str, size: int) -> None:
        """For protocols that repeat all of a tool's output, or its tail, with each update."""
        if call_id in self._running:
            length, digest = self._running[call_id]
            self._running[call_id] = (len(so_far), hash(so_far))
            if new := so_far[length:] if hash(so_far[:length]) == digest else so_far:
                self.add(ToolUpdated(call_id, new), size)

    def abort(self) -> None:
        self.aborting = True
        self._changed.set()

    def end(self, outcome: TurnEnded) -> None:
        if outcome.status != "completed":
            for call_id in list(self._running):
                self.add(ToolFinished(call_id, failed=True))
        self.add(outcome)

    async def take(self) -> DriverEvent:
        while not self._queue:
            await self._change()
        event, size = self._queue.popleft()
        self._queued_bytes -= size
        self._changed.set()
        return event

    async def room(self) -> None:
        while self.is_full and not self.aborting:
            await self._change()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
