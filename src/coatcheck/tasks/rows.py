"""The queries that the rest of the package shares."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Row, insert, select, update

from coatcheck.model.errors import NotFoundError
from coatcheck.model.sessions import Project, stable_id
from coatcheck.model.text import storable
from coatcheck.store import checkouts
from coatcheck.store.task_tables import task_events, tasks
from coatcheck.tasks.rounds import Status, TaskError
from coatcheck.tasks.views import Event, Progress, Slot

TaskRow = Row[Any]

_NO_SUCH_TASK = "this project has no task with that id. `coatcheck task list` shows them"


def imported_id(project: Project, source_id: str) -> str:
    return stable_id("task", project.id, source_id)


def in_project(db: Connection, project: Project) -> ColumnElement[bool]:
    return checkouts.in_project(db, tasks, str(project.path))


def place(project: Project) -> dict[str, str]:
    return {"project_root": storable(str(project.root)), "project_path": storable(str(project.path))}


def resolve(db: Connection, project: Project, typed: str) -> str:
    """By its id, the start of its id, or the id that it had before it was imported."""
    typed = storable(typed).strip()
    named = tasks.c.id.startswith(typed.lower(), autoescape=True) | (tasks.c.id == imported_id(project, typed))
    found = db.scalars(select(tasks.c.id).where(in_project(db, project), named).limit(5)).all() if typed else []
    if not found:
        raise NotFoundError(_NO_SUCH_TASK)
    if len(found) > 1:
        raise NotFoundError(f"more than one task has an id that begins like that: {', '.join(sorted(found))}")
    return str(found[0])


def load(db: Connection, project: Project, task_id: str, *, lock: bool = False) -> TaskRow:
    """Every writer locks the task's row first, which is what orders them on PostgreSQL."""
    query = select(tasks).where(tasks.c.id == storable(task_id), in_project(db, project))
    if (row := db.execute(query.with_for_update() if lock else query).first()) is None:
        raise NotFoundError(_NO_SUCH_TASK)
    return row


def lock_unarchived(db: Connection, project: Project, task_id: str) -> TaskRow:
    if (row := load(db, project, task_id, lock=True)).archived_at is not None:
        raise TaskError("the task is archived")
    return row


def change(db: Connection, task: TaskRow, events: list[Event], **columns: Any) -> Progress:
    """The only way that events are added. It touches no column but those named, so it undoes nobody's write."""
    if events:
        numbered = enumerate(events, task.event_count + 1)
        db.execute(
            insert(task_events),
            [{"task_id": task.id, "number": number, **msgspec.to_builtins(event)} for number, event in numbered],
        )
        columns["event_count"] = task.event_count + len(events)
    return progress(db.execute(update(tasks).where(tasks.c.id == task.id).values(columns).returning(tasks)).one())


def events_between(db: Connection, task_id: str, first: int, last: int) -> list[Event]:
    numbers = task_events.c.number.between(first, last)
    query = select(task_events).where(task_events.c.task_id == task_id, numbers).order_by(task_events.c.number)
    return msgspec.convert(db.execute(query).all(), list[Event], from_attributes=True)


def events_of_round(db: Connection, task_id: str, number: int) -> list[Event]:
    query = select(task_events).where(task_events.c.task_id == task_id, task_events.c.round == number)
    return msgspec.convert(db.execute(query.order_by(task_events.c.number)).all(), list[Event], from_attributes=True)


def progress(task: TaskRow) -> Progress:
    return Progress(task.id, Status(task.status), task.round, task.revision, task.archived_at)


def slots(task: TaskRow) -> list[Slot]:
    return msgspec.convert(task.slots, list[Slot])


def slot_texts(of: Sequence[Slot]) -> list[str]:
    return [text for slot in of for text in (slot.agent or "", slot.prompt)]


def stored_slots(of: Sequence[Slot], masked: Sequence[str]) -> Any:
    """The column's value, with `masked` in place of `slot_texts`."""
    texts = zip(of, masked[::2], masked[1::2], strict=True)
    return msgspec.to_builtins(
        [replace(slot, agent=agent.strip() or None, prompt=prompt) for slot, agent, prompt in texts]
    )
