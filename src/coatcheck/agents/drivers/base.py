"""What all drivers share: reading, turns, approvals, and noticing that the agent has died or hangs."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from coatcheck.agents.drivers import contract
from coatcheck.agents.drivers.contract import DriverError, DriverEvent, DriverOptions, Question, TurnEnded
from coatcheck.agents.drivers.lines import Lines
from coatcheck.agents.drivers.pending import Answers, PendingRequests, new_request_id
from coatcheck.agents.drivers.turn import TurnQueue
from coatcheck.model.errors import describe
from coatcheck.model.jsonio import Json, JsonObject, dumps
from coatcheck.model.limits import KIB, MIB

REFUSAL = "The user did not approve this call."
_MAX_ERROR_LENGTH = 64 * KIB
# An agent ignores an interrupt that comes before its turn has begun.
_INTERRUPT_EVERY_SECONDS = 0.5


class LineDriver(ABC):
    """A `Driver` for a protocol with one JSON object a line."""

    protocol: ClassVar[str]
    session_ids: ClassVar[re.Pattern[str]] = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,200}")
    """An agent would take anything else for an option, a path, a title or a position in its list."""

    def __init__(self, options: DriverOptions) -> None:
        if options.resume is not None and not self.session_ids.fullmatch(options.resume):
            raise missing_session()
        self.options = options
        self.session_id = ""
        self.versions: dict[str, str | int | None] = {}
        self.counts: Counter[str] = Counter()
        self._lines: Lines | None = None
        self._turn: TurnQueue | None = None
        self._pending = PendingRequests()
        self._replies: dict[int | str, asyncio.Future[JsonObject]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._turn_tasks: list[asyncio.Task[None]] = []
        self._failure: DriverError | None = None
        self._last_failure: contract.FailureKind | None = None
        self._heard = 0.0
        self._message_size = 0

    @abstractmethod
    async def handshake(self) -> str:
        """Opens or resumes the session, and returns its id."""

    @abstractmethod
    async def begin_turn(self, text: str) -> None:
        """Sends the prompt. This or `handle` calls `end_turn` in the end."""

    @abstractmethod
    async def interrupt(self) -> None:
        """Asks the agent to stop, without waiting for it. It is repeated until the turn ends."""

    @abstractmethod
    def handle(self, message: JsonObject) -> None:
        """Raises `ValueError` for a message that is malformed."""

    # The caller's side

    async def open(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader) -> str:
        self._lines = Lines(stdin, stdout, self.counts)
        self._heard = time.monotonic()
        opening = self._spawn(self._open())
        self._spawn(self._read(self._lines))
        self._spawn(self._watch())
        await asyncio.wait([opening])
        if self._failure:
            raise self._failure
        return self.session_id

    def prompt(self, text: str) -> AsyncIterator[DriverEvent]:
        turn = TurnQueue()
        if self._failure:
            turn.end(_failed(self._failure))
        elif self._turn or not self.session_id:
            turn.end(TurnEnded("failed", "agent", "the agent is not ready for a prompt yet"))
        elif len(dumps(text)) > contract.MAX_PROMPT_BYTES:
            turn.end(TurnEnded("failed", "agent", f"the prompt is over {contract.MAX_PROMPT_BYTES // MIB} MiB"))
        else:
            self._turn, self._heard = turn, time.monotonic()
            self.counts["turns"] += 1
            self._turn_tasks.append(self._spawn(self._begin(text)))
        return self._events(turn)

    async def abort(self) -> None:
        self._abort()

    async def approve(self, request_id: str, granted: bool) -> bool:
        self._heard = time.monotonic()
        return self._pending.settle("approval", request_id, granted)

    async def answer(self, request_id: str, answers: Answers) -> bool:
        self._heard = time.monotonic()
        return self._pending.settle("input", request_id, answers)

    async def dispose(self) -> None:
        self.end_turn(TurnEnded("aborted"))
        self._stop(DriverError("exited", "the session is closed"))
        if self._lines:
            self._lines.close()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def diagnostics(self) -> JsonObject:
        return {
            "protocol": self.protocol,
            "versions": dict(self.versions),
            "counts": dict(self.counts),
            "pending_requests": len(self._pending),
            "last_failure": self._last_failure,
        }

    # The protocols' side

    @property
    def is_aborting(self) -> bool:
        return not self._turn or self._turn.aborting

    def send(self, message: JsonObject) -> None:
        try:
            if self._lines and not self._failure:
                self._lines.send(message)
        except DriverError as error:
            self.fail(error)

    async def exchange(self, request_id: int | str, message: JsonObject) -> JsonObject:
        """Sends a request, and waits until `handle` passes its reply to `resolve`."""
        self._replies[request_id] = asyncio.get_running_loop().create_future()
        try:
            self.send(message)
            return await self._replies[request_id]
        finally:
            del self._replies[request_id]

    def resolve(self, request_id: int | str, message: JsonObject) -> None:
        if (reply := self._replies.get(request_id)) and not reply.done():
            reply.set_result(message)

    def emit(self, event: DriverEvent) -> None:
        """What an agent says between turns, such as the history that it replays on resuming, is dropped."""
        if self._turn and not (isinstance(event, contract.TextDelta | contract.ReasoningDelta) and not event.text):
            self._turn.add(event, self._message_size)

    def emit_output(self, call_id: str, so_far: str) -> None:
        if self._turn:
            self._turn.add_output(call_id, so_far, self._message_size)

    def ask_approval(
        self,
        native_id: object,
        tool: str,
        arguments: Json,
        call_id: str | None,
        reply: Callable[[bool], None],
        *,
        is_one_tool: bool = True,
    ) -> None:
        self.counts["approvals"] += 1
        waits = self.options.approval == "ask" and not self.is_aborting
        if waits and (request_id := self._pending.add("approval", native_id, self._message_size, reply)):
            self.emit(contract.ApprovalRequested(request_id, tool, arguments, call_id, is_one_tool=is_one_tool))
            return
        granted = self.options.approval == "all" and not self.is_aborting
        self.emit(contract.ApprovalRequested(new_request_id(), tool, arguments, call_id, granted))
        reply(granted)

    def ask_input(
        self, native_id: object, questions: Sequence[Question], call_id: str | None, reply: Callable[[Answers], None]
    ) -> None:
        self.counts["inputs"] += 1
        if not self.is_aborting and (request_id := self._pending.add("input", native_id, self._message_size, reply)):
            self.emit(contract.InputRequested(request_id, tuple(questions), call_id))
        else:
            reply(None)

    def follow_session(self, session_id: str) -> None:
        """Takes the id that the agent now gives its conversation, which may be the same as before."""
        if self._turn and session_id != self.session_id and self.session_ids.fullmatch(session_id):
            self.session_id = session_id
            self.emit(contract.SessionChanged(session_id))

    def withdraw(self, native_id: object) -> None:
        if request_id := self._pending.withdraw(native_id):
            self.emit(contract.RequestWithdrawn(request_id))

    def end_turn(self, outcome: TurnEnded) -> None:
        turn, self._turn = self._turn, None
        if not turn:
            return
        if turn.aborting:
            # Agents report an interrupt in many ways, an error among them.
            outcome = TurnEnded("aborted") if outcome.failure in (None, "agent") else replace(outcome, status="aborted")
        self._last_failure = outcome.failure or self._last_failure
        self.counts[f"turns_{outcome.status}"] += 1
        self._pending.refuse_all()
        while self._turn_tasks:
            self._turn_tasks.pop().cancel()
        turn.end(outcome)
        turn.abort()  # The reader may be waiting for room in it.

    def fail(self, error: DriverError) -> None:
        """Ends the session."""
        if not self._failure:
            self._last_failure = error.kind
            self._stop(error)
            self.end_turn(_failed(error))

    # In the background

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if error := None if task.cancelled() else task.exception():
            unexpected = DriverError("protocol", f"the agent's answer was not understood ({describe(error)})")
            self.fail(error if isinstance(error, DriverError) else unexpected)

    def _stop(self, error: DriverError) -> None:
        self._failure = self._failure or error
        for task in self._tasks:
            task.cancel()

    async def _open(self) -> None:
        session_id = await self.handshake()
        if self.options.resume not in (None, session_id):
            raise missing_session()
        if not self.session_ids.fullmatch(session_id):
            raise DriverError("protocol", "the agent gave no valid session id")
        self.session_id = session_id

    async def _begin(self, text: str) -> None:
        if self.is_aborting:
            self.end_turn(TurnEnded("aborted"))
            return
        try:
            await self.begin_turn(text)
        except DriverError as error:
            if error.kind != "agent":
                raise
            self.end_turn(_failed(error))

    async def _events(self, turn: TurnQueue) -> AsyncIterator[DriverEvent]:
        try:
            while not isinstance(event := await turn.take(), TurnEnded):
                yield event
            yield event
        finally:
            if turn is self._turn:  # The caller has stopped listening.
                self._abort()

    async def _read(self, lines: Lines) -> None:
        while True:
            message, self._message_size = await lines.receive()
            try:
                self.handle(message)
            except ValueError:
                self.counts["malformed"] += 1
            # Whoever waits for a reply gets to act on it before the next message, which may be the end of the output.
            await asyncio.sleep(0)
            if self._turn:
                await self._turn.room()
            self._heard = time.monotonic()

    async def _watch(self) -> None:
        limit = self.options.silence_seconds
        while True:
            await asyncio.sleep(min(limit / 4, 1))
            is_awaited = not self.session_id or (self._turn and not self._turn.is_full and not self._pending)
            if not is_awaited:
                self._heard = time.monotonic()
            elif time.monotonic() - self._heard > limit:
                raise DriverError("silent", f"the agent has said nothing for {limit:g} seconds")

    def _abort(self) -> None:
        if self._turn and not self._turn.aborting:
            self._turn.abort()
            self._turn_tasks.append(self._spawn(self._insist()))

    async def _insist(self) -> None:
        deadline = time.monotonic() + contract.ABORT_SECONDS
        while time.monotonic() < deadline:
            # In this order, or the agent would take the refusals to the model.
            await self.interrupt()
            self._pending.refuse_all()
            await asyncio.sleep(_INTERRUPT_EVERY_SECONDS)
        raise DriverError("silent", f"the agent did not stop within {contract.ABORT_SECONDS:g} seconds")


def missing_session(detail: str = "") -> DriverError:
    return DriverError("no_session", "the agent does not have the session to resume", detail)


def turn_failure(detail: str) -> TurnEnded:
    """For an error that the agent reports."""
    return _failed(DriverError("agent", "the agent reported an error", detail))


def _failed(error: DriverError) -> TurnEnded:
    # Cutting it could leave half of a secret, which masking would not know.
    detail = error.detail if len(error.detail) <= _MAX_ERROR_LENGTH else ""
    return TurnEnded("failed", error.kind, f"{error}: {detail}" if detail else str(error))
