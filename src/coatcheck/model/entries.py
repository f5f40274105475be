"""History as it is normalized, whichever provider or agent it came from."""

from typing import Literal

from msgspec import Struct

from coatcheck.model.jsonio import Json, JsonObject

Role = Literal["user", "assistant", "tool", "system"]
CallStatus = Literal["pending", "completed", "failed", "blocked"]
EventType = Literal[
    "turn.accepted",
    "turn.completed",
    "turn.failed",
    "tool.called",
    "tool.started",
    "tool.updated",
    "tool.finished",
    "tool.blocked",
    "usage",
    "compaction",
    "approval",
    "input",
]

# Errors of a turn that did not fail by itself: someone stopped it.
STOPPED = "the turn was stopped"
OVERTAKEN = "the next prompt came before a tool's result"


class TextPart(Struct, tag="text", omit_defaults=True):
    """Plain text in an entry."""

    text: str
    injected: bool = False
    """Context that the agent added, not something that a person typed."""


class ReasoningPart(Struct, tag="reasoning"):
    """The model's reasoning in an entry, as far as it is readable."""

    text: str


class ToolCallPart(Struct, tag="tool_call", omit_defaults=True):
    """A tool call in an assistant's entry, or its result in a tool's entry, under the same id."""

    id: str
    name: str
    status: CallStatus
    arguments: Json = None
    result: str | None = None
    error: str | None = None


Part = TextPart | ReasoningPart | ToolCallPart


class Usage(Struct):
    """The tokens that a provider counted."""

    input_tokens: int = 0
    """All of the input, the cached tokens included."""
    output_tokens: int = 0
    """All of the output, the reasoning included."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class SideUsage(Struct):
    """Tokens that the provider spent beside the reply, in the same request: on an advisor, or on a compaction."""

    purpose: str
    model: str | None
    """None for the reply's own."""
    usage: Usage


class Entry(Struct, omit_defaults=True):
    """A message as a wire format or a transcript gives it. The store adds its id, turn and order."""

    role: Role
    parts: list[Part]
    time: float | None = None
    """Seconds since the epoch."""
    native_id: str | None = None
    native_parent_id: str | None = None
    native_turn_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    side_usage: tuple[SideUsage, ...] = ()
    reply_id: str | None = None
    """The provider's id, if it tells this reply from all others. A copy in another transcript has the same one."""
    error: str | None = None
    """Why the turn failed here."""
    compaction: bool = False
    """This entry sums up, or marks the end of, what came before it."""
    abandoned: bool = False
    """On a branch that the user left or rewound."""


class Event(Struct, omit_defaults=True):
    """A fact in a session's life that is no message, such as an approval."""

    type: EventType
    time: float | None = None
    call_id: str | None = None
    data: JsonObject = {}
