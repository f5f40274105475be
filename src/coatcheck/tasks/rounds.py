"""The rules of a round, all in one place.

A send starts a new round in SENT, from any status. After that only a receipt changes the status, along `_STEPS`.
A receipt may repeat the status, to change its summary.
"""

from enum import StrEnum

from coatcheck.model.errors import CoatcheckError

PLANNER = "planner-reviewer"
IMPLEMENTER = "implementer"


class TaskError(CoatcheckError):
    """The task's rules do not allow this. Nothing has changed."""


class Status(StrEnum):
    """Where a task's current round stands."""

    IDLE = "IDLE"
    SENT = "SENT"
    WORKING = "WORKING"
    DONE = "DONE"
    REVIEWING = "REVIEWING"
    APPROVED = "APPROVED"
    CHANGES_REQUESTED = "CHANGES_REQUESTED"
    FAILED = "FAILED"


_STEPS = {
    Status.SENT: (Status.WORKING, Status.DONE, Status.FAILED),
    Status.WORKING: (Status.DONE, Status.FAILED),
    Status.DONE: (Status.REVIEWING, Status.FAILED),
    Status.REVIEWING: (Status.APPROVED, Status.CHANGES_REQUESTED, Status.FAILED),
}
RECEIPTS = {
    IMPLEMENTER: (Status.WORKING, Status.DONE, Status.FAILED),
    PLANNER: (Status.REVIEWING, Status.APPROVED, Status.CHANGES_REQUESTED, Status.FAILED),
}
FINISHED = frozenset({Status.APPROVED, Status.FAILED})
ACTIVE = frozenset(Status) - FINISHED - {Status.IDLE}
WAITING = frozenset({Status.SENT, Status.DONE, Status.CHANGES_REQUESTED})
"""One slot has handed over, and the other has not answered."""


def status_named(typed: str) -> Status:
    try:
        return Status(typed.strip().upper().replace("-", "_").replace(" ", "_"))
    except ValueError:
        raise TaskError(f"a status is one of {', '.join(Status)}") from None


def whose_turn(status: Status) -> str:
    return IMPLEMENTER if status in (Status.SENT, Status.WORKING) else PLANNER


def check_receipt(old: Status, new: Status, slot: str | None) -> None:
    """`slot` is None for the user, who may make any receipt."""
    if new in (Status.IDLE, Status.SENT):
        raise TaskError(f"{new} cannot be reported. A send starts a round")
    if slot is not None and new not in RECEIPTS[slot]:
        raise TaskError(f"the {slot} may report only {', '.join(RECEIPTS[slot])}")
    if new is not old and new not in _STEPS.get(old, ()):
        advice = f"It can go to {', '.join(_STEPS[old])}" if old in _STEPS else "A send starts the next round"
        raise TaskError(f"a round cannot go from {old} to {new}. {advice}")
