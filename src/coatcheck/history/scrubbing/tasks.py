"""Scrubbing tasks. No revision, number or time of a task changes."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, select, true, update

from coatcheck.history.scrubbing.erasing import count_change
from coatcheck.project.storage import StorageMasker
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.task_tables import task_events, task_guests, tasks

_EVENTS_A_STEP = 256
_TASK_TEXTS = ("title", "instruction", "summary")
_SLOT_TEXTS = ("agent", "prompt")


def own_tasks(db: Connection, project_path: str | None) -> list[Row[Any]]:
    """The tasks that the user has made or written in, each with the project from which they did so."""
    return [
        task
        for table, source in ((tasks, tasks), (task_guests, tasks.join(task_guests)))
        for task in db.execute(
            select(tasks.c.id, tasks.c.event_count, table.c.project_root, table.c.project_path)
            .select_from(source)
            .where(mine(db, table), true() if project_path is None else table.c.project_path == project_path)
        )
    ]


def steps(store: Store, task: Row[Any], masker: StorageMasker) -> Iterator[int]:
    """Yields how many texts each step changed."""
    # The first use waits for the project's files to be searched, which must not happen under the write lock.
    masker.texts([], known_only=True)
    yield _scrub_task(store, task.id, masker)
    for first in range(1, task.event_count + 1, _EVENTS_A_STEP):
        yield _scrub_events(store, task.id, first, masker)


def _scrub_task(store: Store, task_id: str, masker: StorageMasker) -> int:
    with store.writing() as db:
        if (task := db.execute(select(tasks).where(tasks.c.id == task_id).with_for_update()).first()) is None:
            return 0
        columns = {name: getattr(task, name) for name in (*_TASK_TEXTS, "slots")}
        fields = [(columns, name) for name in _TASK_TEXTS]
        fields += [(slot, name) for slot in columns["slots"] for name in _SLOT_TEXTS if slot.get(name)]
        masked, changed = masker.texts([holder[name] for holder, name in fields], known_only=True), 0
        for (holder, name), text in zip(fields, masked, strict=True):
            changed += holder[name] != text
            holder[name] = text
        if changed:
            db.execute(update(tasks).where(tasks.c.id == task_id).values(columns))
            count_change(db)
    return changed


def _scrub_events(store: Store, task_id: str, first: int, masker: StorageMasker) -> int:
    of_task = task_events.c.task_id == task_id

    def changes(db: Connection) -> dict[int, str]:
        in_step = task_events.c.number.between(first, first + _EVENTS_A_STEP - 1)
        stored = db.execute(select(task_events.c.number, task_events.c.summary).where(of_task, in_step)).all()
        masked = masker.texts([event.summary for event in stored], known_only=True)
        return {event.number: new for event, new in zip(stored, masked, strict=True) if new != event.summary}

    with store.reading() as db:
        if not changes(db):
            return 0
    with store.writing() as db:
        # Read again under the task's lock, or this could put back what a teammate has just scrubbed.
        db.execute(select(tasks.c.id).where(tasks.c.id == task_id).with_for_update())
        for number, summary in (changed := changes(db)).items():
            db.execute(update(task_events).where(of_task, task_events.c.number == number).values(summary=summary))
        count_change(db)
    return len(changed)
