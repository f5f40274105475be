"""What the gateway hands to history: one request and its reply, from the masked side."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from coatcheck.model.destinations import CallBlock, SecretUse
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Purpose, SessionRef

Status = Literal["ok", "rules-only", "failed", "blocked"]
HUNG_UP = "the agent hung up"
"""The error of an exchange whose reply the agent did not wait for."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's call of a tool, in any API."""

    id: str
    """Empty where the provider gives none."""
    name: str
    arguments: Json
    """An object; or a string, for a free-form tool and for arguments that are not valid JSON."""
    source: str = ""
    """The JSON text of the arguments, where the API carries them as a string."""


@dataclass(frozen=True, slots=True)
class CallOutcome:
    """What became of a tool call that held a placeholder or was blocked."""

    call: ToolCall
    """As the model wrote it."""
    status: Literal["restored", "kept", "blocked"]
    delivered: Json = None
    """The arguments that the tool got, with a placeholder for each spelling that was written."""
    reason: str = ""
    """Why it was blocked, as the model is told."""
    uses: tuple[SecretUse, ...] = ()
    block: CallBlock | None = None


@dataclass(slots=True)
class Exchange:
    """One request with its reply, from the masked side."""

    session: SessionRef
    api: str
    """The name of its API in `wire.registry`, or "unknown"."""
    route: str
    """The masked path, without its query."""
    purpose: Purpose
    started_at: float
    """Seconds since the epoch."""
    native_turn_id: str | None = None
    request: Json = None
    """The body as it was sent. None if there was none, or if masking failed."""
    status: Status = "ok"
    mask_seconds: float = 0.0
    restore_seconds: float = 0.0
    finished_at: float = 0.0
    http_status: int = 0
    streamed: bool = False
    reply: list[Json] = field(default_factory=list)
    """Before restoring: the data of each event of a stream, or the whole body. It may echo a secret."""
    calls: list[CallOutcome] = field(default_factory=list)
    error: str = ""
    """Why the gateway refused or lost the exchange."""
    request_bytes: int = 0
    head: list[str] = field(default_factory=list)
    """The path, query parameters and headers in which something was masked, as they were sent."""
    secrets: dict[str, str] | None = None
    """The type of each secret that was masked, by its id. None in what an earlier release left in the spool."""
    second_request: Json = None
    """The body that was sent as well, if the provider refused the first."""
    upstream: str = ""
    host: str = ""
    """The name and the address of the provider that it was for."""
    never_left: bool = False
    """It was masked, but the provider could not be reached."""
    heard_at: float = 0.0
    """When the provider last sent a piece of a streamed reply."""
    retry_at: float | None = None
    """When a provider that refused the request has said to try again."""

    @property
    def was_sent(self) -> bool:
        """Whether the provider may have the request. It certainly has if it answered."""
        return self.status not in ("failed", "blocked") and not self.never_left


@dataclass(frozen=True, slots=True)
class Hit:
    """One issued placeholder in a masked text. Offsets count its characters."""

    start: int
    end: int
    placeholder: str
    kind: str
    detector: str
    length: int
    """Of the text that the placeholder stands for."""


class ExchangeSink(Protocol):
    """Where the gateway reports. Both calls come from the event loop: they return at once and never raise."""

    def begin(self, exchange: Exchange) -> None:
        """The request is on its way. The gateway goes on writing to the fields of the reply."""

    def finish(self, exchange: Exchange) -> None:
        """The exchange is over, well or badly. A refused request is finished without having begun."""
