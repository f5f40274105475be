"""Masking stored tasks again, so that a secret that was learned late leaves the store too."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sqlalchemy import Connection, select, true, update

from coatcheck.model.sessions import Project
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.task_tables import task_events, task_guests, tasks
from coatcheck.store.texts import storable
from coatcheck.tasks import rows
from coatcheck.tasks.texts import TaskMasking

_EVENTS_AT_ONCE = 256


def steps(store: Store, masking_of: Callable[[Project], TaskMasking], project: Project | None) -> Iterator[int]:
    """Of one project, or of all: the tasks that the user has made or written in.

    Each step gives how many texts changed; no revision, number or time does.
    """
    with store.reading() as db:
        found = [
            task
            for table, source in ((tasks, tasks), (task_guests, tasks.join(task_guests)))
            for task in db.execute(
                select(tasks.c.id, tasks.c.event_count, table.c.project_root, table.c.project_path)
                .select_from(source)
                .where(mine(db, table), table.c.project_path == storable(str(project.path)) if project else true())
            )
        ]
    for task in found:
        masking = masking_of(Project(Path(task.project_root), Path(task.project_path)))
        # The first use waits for the project's files to be searched, which must not happen under the write lock.
        masking.mask_again(task.id, [])
        yield _scrub_task(store, masking, task.id)
        for first in range(1, task.event_count + 1, _EVENTS_AT_ONCE):
            yield _scrub_events(store, masking, task.id, first)


def _scrub_task(store: Store, masking: TaskMasking, task_id: str) -> int:
    with store.writing() as db:
        if (task := db.execute(select(tasks).where(tasks.c.id == task_id).with_for_update()).first()) is None:
            return 0
        slots = rows.slots(task)
        stored = [task.title, task.instruction, task.summary, *rows.slot_texts(slots)]
        title, instruction, summary, *of_slots = masked = masking.mask_again(task_id, stored)
        if masked != stored:
            texts = {"title": title, "instruction": instruction, "summary": summary}
            rows.change(db, task, [], **texts, slots=rows.stored_slots(slots, of_slots))
    return sum(old != new for old, new in zip(stored, masked, strict=True))


def _scrub_events(store: Store, masking: TaskMasking, task_id: str, first: int) -> int:
    def changes(db: Connection) -> dict[int, str]:
        stored = [event.summary for event in rows.events_between(db, task_id, first, first + _EVENTS_AT_ONCE - 1)]
        pairs = enumerate(zip(stored, masking.mask_again(task_id, stored), strict=True), first)
        return {number: new for number, (old, new) in pairs if old != new}

    with store.reading() as db:
        if not changes(db):
            return 0
    with store.writing() as db:
        # Read again under the task's lock, or this could put back what a teammate has just scrubbed.
        db.execute(select(tasks.c.id).where(tasks.c.id == task_id).with_for_update())
        for number, summary in (changed := changes(db)).items():
            event = (task_events.c.task_id == task_id) & (task_events.c.number == number)
            db.execute(update(task_events).where(event).values(summary=summary))
    return len(changed)
