"""Reading one project's tasks. Every read is bounded, and is masked again on its way out."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from itertools import islice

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
from coatcheck.tasks.links import IsHeld, Link, LinkRow, check_member, root_of, session_view
from coatcheck.tasks.rounds import IMPLEMENTER, TaskError
from coatcheck.tasks.rows import TaskRow
from coatcheck.tasks.search import matches
from coatcheck.tasks.texts import one_line, task_masker
from coatcheck.tasks.views import Activity, Event, EventLine, ListedTask, Pages, Progress, SlotView, Task
from coatcheck.tasks.worktrees import branch_of, find_worktree

PAGE_SIZE = 128
POLL_SECONDS = 0.1


class TaskReader:
    """Lists, shows and waits for tasks. Only `deliver` gives real values."""

    def __init__(
        self,
        store: Store,
        project: Project,
        protection: Protection,
        settings: TaskSettings,
        is_held: IsHeld,
        activities: Callable[[Collection[str]], dict[str, Activity]],
    ) -> None:
        """`activities` tells what those of these sessions are doing that are driven on this machine."""
        self._store, self._project, self._protection = store, project, protection
        self._settings, self._is_held, self._activities = settings, is_held, activities

    def find(self, typed: str) -> str:
        with self._store.reading() as db:
            return rows.resolve(db, self._project, typed)

    def progress(self, task_id: str) -> Progress:
        with self._store.reading() as db:
            return rows.progress(rows.load(db, self._project, task_id))

    def listed(self, limit: int, offset: int = 0, *, archived: bool = False, search: str = "") -> list[ListedTask]:
        """The most recently changed first."""
        shown = tasks.c.archived_at.is_not(None) if archived else tasks.c.archived_at.is_(None)
        unread = ("instruction",) if search else ("instruction", "summary")
        with self._store.reading() as db:
            query = select(*(column for column in tasks.c if column.name not in unread))
            query = query.where(rows.in_project(db, self._project), shown)
            query = query.order_by(tasks.c.updated_at.desc(), tasks.c.id)
            if search:
                matching = (task for task in db.execute(query).all() if matches(db, task, search))
                found = list(islice(matching, offset, offset + limit))
            else:
                found = list(db.execute(query.limit(limit).offset(offset)))
            links = _links(db, found)
        return [self._listed(task, links) for task in found]

    def waiting_sessions(self) -> set[str]:
        """The sessions of the project's tasks that wait for a person."""
        running = select(task_links.c.session_id).join(tasks).where(task_links.c.state == "running")
        with self._store.reading() as db:
            session_ids = set(db.scalars(running.where(rows.in_project(db, self._project))))
        return {each for each, activity in self._activities(session_ids).items() if activity == "waiting"}

    def round(self, task_id: str, number: int) -> list[Event]:
        """Its events with their whole texts. The first has the instruction."""
        with self._store.reading() as db:
            task = rows.load(db, self._project, task_id)
            if not 1 <= number <= task.round:
                raise NotFoundError(f"the task's rounds are 1 to {task.round}" if task.round else "it has no rounds")
            events = rows.events_of_round(db, task.id, number)
        masked = task_masker(self._protection, task.id).texts([event.summary for event in events], known_only=True)
        return [replace(event, summary=text) for event, text in zip(events, masked, strict=True)]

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
            events=[_as_line(event, next(masked)) for event in events],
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
        running = {each.id: each for each in sessions.values() if each.id and each.state == "running"}
        for session_id, activity in self._activities(running).items():
            running[session_id].activity = activity
        root = root_of(task, me, self._project)
        worktree = find_worktree(root, task.id)
        title, *agents = task_masker(self._protection, task.id).texts(
            [task.title, *(slot.agent or "" for slot in slots)], known_only=True
        )
        return ListedTask(
            **asdict(rows.progress(task)),
            title=one_line(title),
            mode=task.mode,
            health=health(task, sessions.values(), time.time() - self._settings.attention_minutes * 60),
            folder=str(worktree or root),
            branch=branch_of(task.id) if worktree else None,
            slots=[
                SlotView(slot.name, one_line(agent) or None, sessions.get(slot.name), slot.profile)
                for slot, agent in zip(slots, agents, strict=True)
            ],
            created_at=task.created_at,
            updated_at=task.updated_at,
            receipt_at=task.receipt_at,
            imported_from=task.imported_from,
        )


def _as_line(event: Event, masked: str) -> EventLine:
    line = one_line(masked)
    return EventLine(**asdict(replace(event, summary=line)), is_cut=line != masked.strip())


def _links(db: Connection, found: Sequence[TaskRow]) -> dict[tuple[str, str], LinkRow]:
    return {
        (link.task_id, link.slot): link
        for batch in batches([task.id for task in found])
        for link in db.execute(select(task_links).where(task_links.c.task_id.in_(batch)))
    }
