"""What a driver adds to history. Messages, calls, results and usage come from the gateway, and are not repeated."""

import asyncio
import time
from dataclasses import replace

from coatcheck.agents.drivers.contract import (
    ApprovalRequested,
    DriverEvent,
    InputRequested,
    ToolFinished,
    ToolStarted,
    ToolUpdated,
    TurnEnded,
)
from coatcheck.history.recording.annotations import Annotation, Happened, TurnOver
from coatcheck.history.recording.sinks import Recording
from coatcheck.model.entries import STOPPED, Event, EventType
from coatcheck.model.exchange import Exchange
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.sessions.driven.delays import Delays

MAX_EVENTS_A_TURN = 10_000

_SECONDS_BETWEEN_UPDATES = 5.0
_SECONDS_FOR_GATEWAY = 1.0
_LONGEST_QUESTIONS = 4000


class TurnRecorder:
    """The gateway's `ExchangeSink` too, so that both kinds of writing keep their order in the recorder's queue."""

    def __init__(self, recorder: Recording | None) -> None:
        self.session: SessionRef | None = None
        self.is_stopping = False
        self.delays = Delays()
        self.asked_at = 0.0
        """When the model was last asked for a reply in this session, or else when the turn began."""
        self.moved_to: str | None = None
        """The native id of a conversation that the agent has gone on to without a word to its driver."""
        self._recorder = recorder
        self._has_asked, self._may_have_moved = False, False
        self._in_flight: set[int] = set()
        self._turn_session: SessionRef | None = None
        self._events = 0
        self._output: dict[str, tuple[int, float]] = {}

    def begin(self, exchange: Exchange) -> None:
        self._in_flight.add(id(exchange))
        self.delays.asked(exchange)
        if exchange.purpose is Purpose.TURN and self.session and not exchange.session.parent_id:
            self._follow_request(exchange.session, self.session, exchange.started_at)
        if self._recorder:
            self._recorder.begin(exchange)

    def _follow_request(self, asking: SessionRef, own: SessionRef, started_at: float) -> None:
        """Another session's request is usually that of an agent which a tool has started, and so is not followed."""
        if self._may_have_moved and asking.id != own.id and asking.adapter == own.adapter and asking.native_id:
            self.moved_to, self._turn_session = asking.native_id, replace(asking, instance=own.instance)
        if asking.id == own.id or (self.moved_to and asking.native_id == self.moved_to):
            self.asked_at, self._has_asked, self._may_have_moved = started_at, True, False

    def finish(self, exchange: Exchange) -> None:
        if self.is_stopping and exchange.error and id(exchange) in self._in_flight:
            # To the gateway, the agent has only hung up.
            exchange.error = STOPPED
        self.delays.answered(exchange)
        if self._recorder:
            self._recorder.finish(exchange)
        self._in_flight.discard(id(exchange))

    def begin_turn(self) -> None:
        self._events, self._output = 0, {}
        self.is_stopping, self.asked_at = False, time.time()
        self._turn_session, self._has_asked = self.session, False
        self.delays.begin_turn()

    def begin_stopping(self) -> None:
        self.is_stopping = True
        self.delays.begin_stopping()

    def add(self, event: DriverEvent) -> None:
        self.delays.heard(event)
        match event:
            case ToolStarted() if self._events < MAX_EVENTS_A_TURN:
                self._output[event.call_id] = (0, 0.0)
                self._event("tool.started", event.call_id, name=event.name)
            case ToolUpdated() if event.call_id in self._output:
                # Only its length: a secret that is split between two pieces could not be masked.
                length, recorded_at = self._output[event.call_id]
                length += len(event.output)
                if time.time() - recorded_at > _SECONDS_BETWEEN_UPDATES:
                    recorded_at = time.time()
                    self._event("tool.updated", event.call_id, characters=length)
                self._output[event.call_id] = (length, recorded_at)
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
        deadline = time.monotonic() + _SECONDS_FOR_GATEWAY
        while self._in_flight and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        # A prompt that the agent answers by itself is a command, such as `/clear`.
        self._may_have_moved |= ended.status == "completed" and not self._has_asked
        error = STOPPED if ended.status == "aborted" else ended.error or "the agent gave no reason"
        # A turn such as `/clear` belongs to the session that it left.
        self._write(self._turn_session, TurnOver(prompt, started_at, time.time(), ended.status, error))

    def _event(self, kind: EventType, call_id: str | None, **data: Json) -> None:
        self._events += 1
        if self._events <= MAX_EVENTS_A_TURN:
            self._write(self.session, Happened(Event(kind, time.time(), call_id, data)))

    def _write(self, session: SessionRef | None, annotation: Annotation) -> None:
        if self._recorder and session:
            self._recorder.annotate(session, annotation)
