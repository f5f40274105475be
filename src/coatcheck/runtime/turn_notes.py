"""What a driver adds to history. Messages, calls, results and usage come from the gateway, and are not repeated."""

import asyncio
import time
from collections.abc import Callable

from coatcheck.agents.drivers.contract import (
    ApprovalRequested,
    DriverEvent,
    InputRequested,
    ToolFinished,
    ToolStarted,
    ToolUpdated,
    TurnEnded,
)
from coatcheck.history.recording.worker import RecordingWorker
from coatcheck.history.writer import SessionWriter
from coatcheck.model.entries import Entry, Event, EventType, TextPart
from coatcheck.model.exchange import Exchange
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import SessionRef

MAX_EVENTS_A_TURN = 10_000
STOPPED = "the turn was stopped"

_SECONDS_BETWEEN_UPDATES = 5.0
_SECONDS_FOR_GATEWAY = 1.0
_LONGEST_QUESTIONS = 4000


class TurnNotes:
    """The gateway's `ExchangeSink` too, so that both kinds of writing keep their order in the recorder's queue."""

    def __init__(self, recorder: RecordingWorker | None) -> None:
        self.session: SessionRef | None = None
        self._recorder = recorder
        self._in_flight: set[int] = set()
        self._turns_before = self._events = 0
        self._output: dict[str, tuple[int, float]] = {}

    def begin(self, exchange: Exchange) -> None:
        self._in_flight.add(id(exchange))
        if self._recorder:
            self._recorder.begin(exchange)

    def finish(self, exchange: Exchange) -> None:
        if self._recorder:
            self._recorder.finish(exchange)
        self._in_flight.discard(id(exchange))

    def begin_turn(self) -> None:
        def count_turns(writer: SessionWriter) -> None:
            self._turns_before = writer.last_turn[0]

        self._events, self._output = 0, {}
        self._write(count_turns)

    def add(self, event: DriverEvent) -> None:
        match event:
            case ToolStarted() if self._events < MAX_EVENTS_A_TURN:
                self._output[event.call_id] = (0, 0.0)
                self._event("tool.started", event.call_id, name=event.name)
            case ToolUpdated() if event.call_id in self._output:
                # Only its length: a secret that is split between two pieces could not be masked.
                length, noted_at = self._output[event.call_id]
                length += len(event.output)
                if time.time() - noted_at > _SECONDS_BETWEEN_UPDATES:
                    noted_at = time.time()
                    self._event("tool.updated", event.call_id, characters=length)
                self._output[event.call_id] = (length, noted_at)
            case ToolFinished():
                self._output.pop(event.call_id, None)
            case ApprovalRequested():
                self.add_request(event, {None: "requested", True: "granted", False: "denied"}[event.granted])
            case InputRequested():
                self.add_request(event, "requested")

    def add_request(self, request: ApprovalRequested | InputRequested, status: str) -> None:
        if isinstance(request, ApprovalRequested):
            self._event("approval", request.call_id, name=request.tool, status=status)
        else:
            text = "\n".join(question.text for question in request.questions)
            is_shown = status == "requested" and len(text) <= _LONGEST_QUESTIONS
            self._event("input", request.call_id, status=status, **({"question": text} if is_shown else {}))

    async def end_turn(self, prompt: str, started_at: float, ended: TurnEnded) -> None:
        """The gateway has the first word on how a turn ended, and this adds only what it could not see."""
        deadline = time.monotonic() + _SECONDS_FOR_GATEWAY
        while self._in_flight and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        now = time.time()

        def settle(writer: SessionWriter) -> None:
            if writer.last_turn[0] == self._turns_before:
                writer.append(Entry("user", [TextPart(prompt)], started_at), writer.last_seq or None)
            status = writer.last_turn[1]
            if ended.status == "completed" and status == "running":
                writer.settle_turn(now, called=False)
            elif (ended.status == "failed" and status != "failed") or status == "running":
                writer.fail_turn(ended.error or STOPPED, now)

        self._write(settle)

    def _event(self, kind: EventType, call_id: str | None, **data: Json) -> None:
        self._events += 1
        if self._events <= MAX_EVENTS_A_TURN:
            event = Event(kind, time.time(), call_id, data)
            self._write(lambda writer: writer.add_event(event))

    def _write(self, change: Callable[[SessionWriter], None]) -> None:
        if self._recorder and self.session:
            self._recorder.annotate(self.session, change)
