"""Finding tasks by their texts. It is done here, since SQLite folds the case of ASCII letters only."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from coatcheck.store.task_tables import task_events
from coatcheck.tasks import rows
from coatcheck.tasks.rows import TaskRow


def matches(db: Connection, task: TaskRow, query: str) -> bool:
    """Whether each word of the query is somewhere in the task: its id, title, slots, instructions or reports."""
    own = [task.id, task.title, task.summary, *rows.slot_texts(rows.slots(task))]
    if not (missing := _missing(query.casefold().split(), own)):
        return True
    with db.execute(select(task_events.c.summary).where(task_events.c.task_id == task.id)) as events:
        return not _missing(missing, events.scalars())


def _missing(words: list[str], texts: Iterable[str]) -> list[str]:
    for text in texts:
        folded = text.casefold()
        if not (words := [word for word in words if word not in folded]):
            break
    return words
