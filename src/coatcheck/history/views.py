"""What reading history gives. These are the shapes of `--json` output. Times are seconds since the epoch."""

from typing import Literal

from msgspec import Struct

from coatcheck.model.entries import Entry, Event, Usage
from coatcheck.model.sessions import stable_id

TurnStatus = Literal["running", "completed", "failed"]
BindingState = Literal["unbound", "bound", "missing", "error"]


def entry_id(session_id: str, seq: int) -> str:
    return stable_id("entry", session_id, str(seq))


def turn_id(session_id: str, number: int) -> str:
    return stable_id("turn", session_id, str(number))


class Binding(Struct):
    state: BindingState
    revision: int
    adapter_native_id: str | None
    """The id that the agent itself uses."""


class Counts(Struct):
    turns: int
    entries: int
    events: int


class Session(Struct):
    """One stored conversation, without its entries."""

    id: str
    parent_id: str | None
    title: str | None
    project: str
    user: str
    machine: str
    adapter: str | None
    instance: str | None
    binding: Binding
    metadata_keys: list[str]
    model: str | None
    started_at: float
    updated_at: float
    counts: Counts
    usage: Usage


class Turn(Struct):
    """One prompt, and all that the agent did about it."""

    id: str
    number: int
    native_id: str | None
    status: TurnStatus
    started_at: float
    finished_at: float | None
    error: str | None
    stopped: bool
    """It `failed` only in that someone stopped it."""


class Payload(Struct):
    """A body too large for a list. The field of the part at `position` holds a preview of it."""

    id: str
    position: int
    field: str
    content_type: str
    encoding: str
    length: int
    """In bytes."""


class StoredEntry(Entry, kw_only=True):
    """An entry, with its place in its session."""

    id: str
    seq: int
    turn: int
    turn_id: str
    parent_seq: int | None
    """The entry that this one answers or follows. After a rewind that is not the one before it."""
    payloads: list[Payload] = []  # noqa: RUF012


class StoredEvent(Event, kw_only=True):
    seq: int
    turn: int


class PayloadChunk(Struct):
    """A stretch of a text that is too long to come with its entry."""

    text: str
    offset: int
    next_offset: int | None
    length: int


class Request(Struct):
    """One call to a model."""

    time: float
    purpose: str
    model: str | None
    usage: Usage
    http_status: int | None = None
    seconds: float | None = None
    mask_seconds: float | None = None
    restore_seconds: float | None = None


class SessionFilter(Struct, frozen=True):
    """Which sessions to list. A field that is None lets all through."""

    project: str | None = None
    """The project's path."""
    adapter: str | None = None
    since: float | None = None
    until: float | None = None
    user: str | None = None
    machine: str | None = None
