"""A task's health, which is derived each time that it is read."""

from collections.abc import Collection

from coatcheck.tasks.rounds import ACTIVE, WAITING, Status
from coatcheck.tasks.rows import TaskRow
from coatcheck.tasks.views import Health, LinkedSession


def health(task: TaskRow, sessions: Collection[LinkedSession], overdue_before: float) -> Health:
    """The first match wins."""
    status = Status(task.status)
    if status is Status.FAILED:
        return "reported-failure"
    if task.archived_at is not None:
        return "normal"
    all_run = all(session.state == "running" for session in sessions)
    if not all_run and (status in ACTIVE or task.mode == "custom"):
        return "session"
    if status is Status.IDLE and any(session.state == "failed" for session in sessions):
        return "session"
    if any(session.activity == "waiting" for session in sessions):
        return "attention"
    if status in ACTIVE and task.receipt_at is not None and task.receipt_at <= overdue_before:
        return "attention"
    return "waiting" if status in WAITING else "normal"
