"""What reading tasks gives. These are the shapes of `--json` output. Times are seconds since the epoch."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from coatcheck.tasks.rounds import Status

Mode = Literal["default", "custom"]
Health = Literal["reported-failure", "session", "attention", "waiting", "normal"]
SessionState = Literal["running", "exited", "failed"]
Activity = Literal["starting", "idle", "working", "waiting"]
"""What a driven session is doing. `waiting` is for a person's approval or answer."""
Outcome = Literal[
    "approved",
    "completed",
    "failed",
    "round-limit",
    "no-receipt",
    "agent-failed",
    "interrupted",
    "archived",
    "replaced",
]
"""How one run of a task ended."""


class Slot(Struct, frozen=True):
    """One role in a task, and the agent that is to fill it."""

    name: str
    agent: str | None = None
    prompt: str = ""
    profile: str | None = None


class LinkedSession(Struct):
    """The session in a slot. Of one that is not `available`, since it does not belong to the task, no more is told."""

    id: str | None
    available: bool
    agent: str | UnsetType = UNSET
    state: SessionState | UnsetType = UNSET
    exit_code: int | UnsetType | None = UNSET
    started_at: float | UnsetType = UNSET
    ended_at: float | UnsetType | None = UNSET
    activity: Activity | UnsetType = UNSET
    """Only of a running session that coatcheck drives on this machine."""


class SlotView(Struct):
    """A slot, with the session that fills it now."""

    name: str
    agent: str | None
    session: LinkedSession | None
    profile: str | None


class Event(Struct):
    """One change of a task's status."""

    round: int
    revision: int
    time: float
    slot: str
    old_status: Status
    new_status: Status
    summary: str


class EventLine(Event):
    """An event with its summary as one short line."""

    is_cut: bool
    """Whether that line differs from the whole text, which the event's round has."""


class Progress(Struct):
    """Where a task stands."""

    id: str
    status: Status
    round: int
    """From 1; 0 before the first send."""
    revision: int
    archived_at: float | None


class ListedTask(Progress):
    """A task as a list shows it."""

    title: str
    mode: Mode
    health: Health
    folder: str
    branch: str | None
    """Set if the folder is a worktree of the task's own."""
    slots: list[SlotView]
    created_at: float
    updated_at: float
    receipt_at: float | None
    imported_from: str | None


class Pages(Struct):
    archived_events: int
    previous_page: int | None
    """The page before the events shown."""


class Task(ListedTask):
    """A task in full, with its latest events."""

    instruction: str
    """Of the current round."""
    summary: str
    """Of the latest receipt, in full."""
    prompts: dict[str, str]
    events: list[EventLine]
    history: Pages
