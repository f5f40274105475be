"""Reading one project's tasks. Every read is bounded, and is masked again on its way out."""

import threading
import time
from collections.abc import Callable, Sequence

from msgspec.structs import asdict, replace
from sqlalchemy import Connection, select

from coatcheck.model.errors import NotFoundError
from coatcheck.model.sessions import Project
from coatcheck.model.settings import TaskSettings
from coatcheck.project.protection import Protection
from coatcheck.store.database import Store
from coatcheck.store.task_tables import task_links, tasks
from coatcheck.store.texts import batches
from coatcheck.tasks import rows
from coatcheck.tasks.health import health
from coatcheck.tasks.links import IsHeld, Link, LinkRow, check_member, folder_of, session_view
from coatcheck.tasks.rounds import IMPLEMENTER, TaskError
from coatcheck.tasks.rows import TaskRow
from coatcheck.tasks.texts import one_line, task_masker
from coatcheck.tasks.views import ListedTask, Pages, Progress, SlotView, Task

PAGE_SIZE = 128
POLL_SECONDS = 0.1


class TaskReader:
    """Lists, shows and waits for tasks. Only `deliver` gives real values."""

    def __init__(
        self, store: Store, project: Project, protection: Protection, settings: TaskSettings, is_held: IsHeld
    ) -> None:
        self._store, self._project, self._protection = store, project, protection
        self._settings, self._is_held = settings, is_held

    def find(self, typed: str) -> str:
        with self._store.reading() as db:
            return rows.resolve(db, self._project, typed)

    def progress(self, task_id: str) -> Progress:
        with self._store.reading() as db:
            return rows.progress(rows.load(db, self._project, task_id))

    def listed(self, limit: int, offset: int = 0, *, archived: bool = False) -> list[ListedTask]:
        """The most recently changed first."""
        shown = tasks.c.archived_at.is_not(None) if archived else tasks.c.archived_at.is_(None)
        columns = [column for column in tasks.c if column.name not in ("instruction", "summary")]
        with self._store.reading() as db:
            query = select(*columns).where(rows.in_project(db, self._project), shown)
            found = db.execute(query.order_by(tasks.c.updated_at.desc(), tasks.c.id).limit(limit).offset(offset)).all()
            links = _links(db, found)
        return [self._listed(task, links) for task in found]

    def view(self, task_id: str, page: int | None = None) -> Task:
        """With the recent events, or with those of a page."""
        with self._store.reading() as db:
            task = rows.load(db, self._project, task_id)
            pages = max(task.event_count - 1, 0) // PAGE_SIZE
            if page is not None and not 1 <= page <= pages:
                raise NotFoundError(f"the task's pages are 1 to {pages}" if pages else "the task has no pages yet")
            before = pages if page is None else page - 1
            last = min((before + 1) * PAGE_SIZE, task.event_count)
            events = rows.events_between(db, task.id, before * PAGE_SIZE + 1, last)
            links = _links(db, [task])
        prompts = {slot.name: slot.prompt for slot in rows.slots(task) if slot.prompt}
        stored = [task.instruction, task.summary, *prompts.values(), *(event.summary for event in events)]
        masked = iter(task_masker(self._protection, task.id).texts(stored, known_only=True))
        return Task(
            **asdict(self._listed(task, links)),
            instruction=next(masked),
            summary=next(masked),
            prompts={name: next(masked) for name in prompts},
            events=[replace(event, summary=one_line(next(masked))) for event in events],
            history=Pages(pages * PAGE_SIZE, before or None),
        )

    def wait(
        self, task_id: str, until: Callable[[Progress], bool], seconds: float, ended: threading.Event | None = None
    ) -> bool:
        """False if the time ran out first, or `ended` was set. `until` is asked once for each revision seen."""
        deadline, ended, seen = time.monotonic() + seconds, ended or threading.Event(), None
        while True:
            now = self.progress(task_id)
            if now.revision != seen and until(now):
                return True
            if now.archived_at is not None:
                raise TaskError("the task is archived")
            seen = now.revision
            if time.monotonic() >= deadline or ended.wait(POLL_SECONDS):
                return False

    def check_member(self, link: Link) -> None:
        with self._store.reading() as db:
            self._of_member(db, link)

    def deliver(self, link: Link) -> tuple[Progress, str]:
        """The real text that is meant for a slot: the instruction, the planner's goal, or a custom slot's prompt."""
        with self._store.reading() as db:
            task = self._of_member(db, link)
        [text] = [slot.prompt for slot in rows.slots(task) if slot.name == link.slot]
        if task.mode == "default":
            text = task.instruction if link.slot == IMPLEMENTER else text or task.title
        return rows.progress(task), task_masker(self._protection, task.id).restore(text)

    def _of_member(self, db: Connection, link: Link) -> TaskRow:
        if (task := rows.load(db, self._project, link.task_id)).archived_at is not None:
            raise TaskError("the task is archived")
        check_member(db, task, link)
        return task

    def _listed(self, task: TaskRow, links: dict[tuple[str, str], LinkRow]) -> ListedTask:
        slots, me = rows.slots(task), self._store.owner.id
        sessions = {
            slot.name: session_view(link, task, slot.name, me, self._is_held)
            for slot in slots
            if (link := links.get((task.id, slot.name)))
        }
        title, *agents = task_masker(self._protection, task.id).texts(
            [task.title, *(slot.agent or "" for slot in slots)], known_only=True
        )
        return ListedTask(
            **asdict(rows.progress(task)),
            title=one_line(title),
            mode=task.mode,
            health=health(task, sessions.values(), time.time() - self._settings.attention_minutes * 60),
            folder=folder_of(task, me, self._project),
            slots=[
                SlotView(slot.name, one_line(agent) or None, sessions.get(slot.name))
                for slot, agent in zip(slots, agents, strict=True)
            ],
            created_at=task.created_at,
            updated_at=task.updated_at,
            receipt_at=task.receipt_at,
            imported_from=task.imported_from,
        )


def _links(db: Connection, found: Sequence[TaskRow]) -> dict[tuple[str, str], LinkRow]:
    return {
        (link.task_id, link.slot): link
        for batch in batches([task.id for task in found])
        for link in db.execute(select(task_links).where(task_links.c.task_id.in_(batch)))
    }
