"""What a driver is given and gives back. It speaks an agent's protocol, and neither starts nor ends a process.

    driver = adapter.new_driver(options)
    mode = driver.driven_mode()      # start the agent with these, through its adapter; drain stderr apart
    native_id = await driver.open(process.stdin, process.stdout)
    async for event in driver.prompt("Hello"):
        ...
    await driver.dispose()           # then end the process

Events hold real values, as the agent sees them: mask them before they are kept. Only a `DriverError`'s message and
the diagnostics are free of content.
"""

from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from coatcheck.agents.contract import Launch
from coatcheck.model.entries import Usage
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.limits import MIB

MAX_LINE_BYTES = 32 * MIB
"""A longer message fails the session."""
MAX_PROMPT_BYTES = 16 * MIB
MAX_PENDING_REQUESTS = 64
"""Approvals and questions that may wait at once. Any more are refused."""
MAX_QUEUED_EVENTS = 256
"""With this many unread, or `MAX_LINE_BYTES` of them, the agent's output is not read until the caller catches up."""
MAX_SKIPPED_LINES = 1000
"""This many lines in a row that are not the protocol fail the session. Fewer are skipped and counted."""
SILENCE_SECONDS = 900.0
"""Longer than any of the agents lets a command run by default."""
ABORT_SECONDS = 10.0
"""An agent that has not stopped by then counts as hung."""

ApprovalMode = Literal["ask", "all", "none"]
"""For tools that run commands or change things. Reading needs no approval, and for most agents neither do the calls
that their own rules allow. What an agent's settings deny stays denied."""
FailureKind = Literal[
    "agent",  # The agent or its provider reported an error. After a failed turn the session can go on.
    "no_session",  # The agent does not have the session to resume.
    "exited",
    "silent",
    "oversized",
    "protocol",
]


class DriverError(CoatcheckError):
    """The agent failed to start, or broke its protocol."""

    def __init__(self, kind: FailureKind, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.detail = detail
        """The agent's own words, which may hold content."""


@dataclass(frozen=True, slots=True)
class DriverOptions:
    """How one session is to be driven."""

    folder: Path
    """The agent's working folder."""
    private: Path
    """Where the files of `driven_mode` will be."""
    approval: ApprovalMode
    model: str | None = None
    resume: str | None = None
    """A native session id."""
    trusted_servers: tuple[str, ...] = ()
    """MCP servers, by name, whose tools need no approval."""
    silence_seconds: float = SILENCE_SECONDS
    """How long the agent may say nothing while its answer is awaited. Waiting for a person does not count."""


@dataclass(frozen=True, slots=True)
class TextDelta:
    """The next piece of the answer."""

    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    """The next piece of the model's reasoning."""

    text: str


@dataclass(frozen=True, slots=True)
class ToolStarted:
    """The agent has begun a tool call."""

    call_id: str
    """The wire's, except for a step inside a call (as in Codex's JavaScript), which has an id of its own."""
    name: str
    arguments: Json = None


@dataclass(frozen=True, slots=True)
class ToolUpdated:
    """A running tool has printed more."""

    call_id: str
    output: str
    """What has come since the last update."""


@dataclass(frozen=True, slots=True)
class ToolFinished:
    """A tool call has ended."""

    call_id: str
    failed: bool
    output: str = ""


@dataclass(frozen=True, slots=True)
class ApprovalRequested:
    """The agent asks whether it may run a tool call."""

    request_id: str
    tool: str
    arguments: Json = None
    call_id: str | None = None
    granted: bool | None = None
    """Set if the approval mode has answered already. Otherwise the agent waits for `Driver.approve`."""
    is_one_tool: bool = True
    """False where `tool` stands for unlike things, so that allowing it once says nothing about the next time."""


@dataclass(frozen=True, slots=True)
class Choice:
    """One answer that the user may pick when an agent asks a question."""

    label: str
    """What the agent gets as the answer."""
    description: str = ""


@dataclass(frozen=True, slots=True)
class Question:
    """One question of the agent to the user."""

    text: str
    choices: tuple[Choice, ...] = ()
    multiple: bool = False


@dataclass(frozen=True, slots=True)
class InputRequested:
    """The agent has questions for the user. In every approval mode, it waits for `Driver.answer`."""

    request_id: str
    questions: tuple[Question, ...]
    call_id: str | None = None


@dataclass(frozen=True, slots=True)
class RequestWithdrawn:
    """The agent no longer waits for this approval or input. The end of a turn withdraws all, without this event."""

    request_id: str


@dataclass(frozen=True, slots=True)
class SessionChanged:
    """The agent has left its conversation for another, as on `/clear`."""

    native_id: str


@dataclass(frozen=True, slots=True)
class UsageReported:
    """Tokens that the turn has spent."""

    usage: Usage
    """To be added to the turn's earlier reports."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    """The last event of every turn."""

    status: Literal["completed", "aborted", "failed"]
    failure: FailureKind | None = None
    """With any kind but "agent", the driver is of no more use: dispose of it."""
    error: str = field(default="", repr=False)
    """Why it failed, for the user. It may quote the agent."""


DriverEvent = (
    TextDelta
    | ReasoningDelta
    | ToolStarted
    | ToolUpdated
    | ToolFinished
    | ApprovalRequested
    | InputRequested
    | RequestWithdrawn
    | SessionChanged
    | UsageReported
    | TurnEnded
)


class Driver(Protocol):
    """One process's worth of one session. Use it from one event loop."""

    def driven_mode(self, env: Mapping[str, str]) -> Launch:
        """What to add to `env` and to the end of any other arguments, before the adapter prepares the launch."""

    async def open(self, stdin: StreamWriter, stdout: StreamReader) -> str:
        """Returns the native session id, which not every wire carries: tell the gateway. Raises `DriverError`."""

    def prompt(self, text: str) -> AsyncIterator[DriverEvent]:
        """One turn at a time, read to its end. The last event is always a `TurnEnded`, whatever goes wrong."""

    async def abort(self) -> None:
        """Refuses what is pending and asks the agent to stop. The turn then ends within `ABORT_SECONDS`."""

    async def approve(self, request_id: str, granted: bool) -> bool:
        """Returns whether that approval was pending."""

    async def answer(self, request_id: str, answers: Sequence[Sequence[str]] | None) -> bool:
        """For each question the chosen labels or one free text; None declines. Returns whether it was pending."""

    async def dispose(self) -> None:
        """Ends any turn as aborted and closes stdin, upon which the agents exit. It can be called at any time."""

    def diagnostics(self) -> JsonObject:
        """Protocol, versions, counts and the last kind of failure. Small, and without content."""
