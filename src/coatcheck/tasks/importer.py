"""Bringing another tool's tasks into the store, each one whole or not at all."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from coatcheck.model.sessions import Project
from coatcheck.project.protection import Protection
from coatcheck.store.database import Store, upsert
from coatcheck.store.task_tables import tasks
from coatcheck.tasks import rows
from coatcheck.tasks.coordinate_agents import SourceError, SourceTask, read_task, task_files
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.texts import task_masker
from coatcheck.tasks.views import Event
from coatcheck.tasks.writer import new_row

Outcome = Literal["imported", "updated", "unchanged", "skipped"]


class Imported(Struct):
    source: str
    outcome: Outcome
    id: str | None = None
    reason: str | None = None


def import_tasks(store: Store, project: Project, protection: Protection, path: Path) -> list[Imported]:
    results = []
    for file in task_files(path):
        try:
            source = read_task(file)
            task_id = rows.imported_id(project, source.id)
            results.append(Imported(file.stem, _import(store, project, protection, task_id, source), task_id))
        except (SourceError, TaskError) as error:
            results.append(Imported(file.stem, "skipped", reason=str(error)))
    return results


def _import(store: Store, project: Project, protection: Protection, task_id: str, source: SourceTask) -> Outcome:
    summary, *summaries = task_masker(protection, task_id).mask_reversibly(
        [source.summary, *(event.summary for event in source.events)]
    )
    events = [replace(event, summary=text) for event, text in zip(source.events, summaries, strict=True)]
    row = new_row(project, protection, task_id, source.title, source.mode, source.slots) | {"imported_from": source.id}
    with store.writing() as db:
        db.execute(upsert(db, tasks), row)
        task = rows.load(db, project, task_id, lock=True)
        is_new = task.imported_revision is None
        if not is_new and source.revision <= task.imported_revision:
            return "unchanged"
        if not is_new and task.revision != task.imported_revision:
            raise TaskError("it has gone on both here and there since it was imported")
        if _outline(rows.events_between(db, task_id, 1, task.event_count)) != _outline(events[: task.event_count]):
            raise TaskError("its earlier events are no longer those that were imported")
        state = {"status": source.status.value, "round": source.round, "summary": summary, "title": row["title"]}
        revisions = dict.fromkeys(("revision", "imported_revision"), source.revision)
        rows.change(db, task, events[task.event_count :], **state, **revisions, **source.times)
    return "imported" if is_new else "updated"


def _outline(events: list[Event]) -> list[Event]:
    """Without summaries, which are masked with what is known at the time."""
    return [replace(event, summary="") for event in events]
