"""Changing one project's tasks. Each change is one transaction: all of it is kept, or none."""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert

from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import Project
from coatcheck.project.protection import Protection
from coatcheck.store.database import Store, upsert
from coatcheck.store.owners import is_mine, mine
from coatcheck.store.task_tables import task_guests, task_links, tasks
from coatcheck.tasks import rows
from coatcheck.tasks.links import Link, check_member
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER, Status, TaskError, check_receipt, whose_turn
from coatcheck.tasks.rows import TaskRow
from coatcheck.tasks.texts import check_size, one_line, task_masker
from coatcheck.tasks.views import Event, Mode, Progress, Slot

DEFAULT_SLOTS = (Slot(PLANNER), Slot(IMPLEMENTER))

_SLOT_NAME = re.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,39}")


@dataclass(frozen=True, slots=True)
class Author:
    """A session that writes through the bridge. The user writes without one."""

    link: Link
    scopes: tuple[str, ...]
    """Each session that the agent has been, since it can clear or switch its conversation."""


def new_row(
    project: Project, protection: Protection, task_id: str, title: str, mode: Mode, slots: Sequence[Slot]
) -> JsonObject:
    """The columns of a task in which nothing has happened."""
    for text in (typed := [title, *rows.slot_texts(slots)]):
        check_size(text, "title, goal, prompt or agent's name")
    title, *of_slots = task_masker(protection, task_id).mask_reversibly(typed)
    if mode == "default" and not slots[0].prompt and one_line(title) != title.strip():
        # Without a goal the planner works from the title, so what its one line leaves out is shown as the goal.
        of_slots[1] = title
    return {
        "id": task_id,
        **rows.place(project),
        "title": title.strip(),
        "mode": mode,
        "slots": rows.stored_slots(slots, of_slots),
        "status": Status.IDLE.value,
        **dict.fromkeys(("round", "revision", "event_count"), 0),
        **dict.fromkeys(("instruction", "summary"), ""),
        **dict.fromkeys(("created_at", "updated_at"), time.time()),
    }


class TaskWriter:
    """Creates tasks and adds their rounds and receipts, masking each text before it is stored."""

    def __init__(self, store: Store, project: Project, protection: Protection) -> None:
        self._store, self._project, self._protection = store, project, protection

    def create(self, title: str, mode: Mode = "default", slots: Sequence[Slot] = DEFAULT_SLOTS) -> str:
        names = [slot.name for slot in slots]
        if not one_line(title):
            raise TaskError("a task needs a title")
        if mode == "default" and names != [PLANNER, IMPLEMENTER]:
            raise TaskError(f"the slots of a default task are {PLANNER} and {IMPLEMENTER}")
        if len(names) != 2 or names[0] == names[1] or not all(map(_SLOT_NAME.fullmatch, names)):
            raise TaskError("a task has two slots, with different names of up to 40 letters, digits, - and _")
        row = new_row(self._project, self._protection, secrets.token_hex(8), title, mode, slots)
        with self._store.writing() as db:
            db.execute(insert(tasks).values(row))
        return str(row["id"])

    def send(
        self, task_id: str, instruction: str, author: Author | None = None, last_round: int | None = None
    ) -> Progress:
        if author and author.link.slot != PLANNER:
            raise TaskError(f"only the {PLANNER} may send")
        if not instruction.strip():
            raise TaskError("the instruction is empty")
        masked = self._masked(task_id, instruction, "instruction", author)
        with self._store.writing() as db:
            task, now = self._lock_for_round(db, task_id, author), time.time()
            if last_round is not None and task.round >= last_round:
                raise TaskError("the task has reached its limit of rounds, so no more can be sent. End your turn")
            number, revision = task.round + 1, task.revision + 1
            event = Event(number, revision, now, PLANNER, Status(task.status), Status.SENT, masked)
            columns = {"status": Status.SENT.value, "round": number, "instruction": masked, "summary": ""}
            return rows.change(db, task, [event], **columns, revision=revision, receipt_at=now, updated_at=now)

    def report(
        self, task_id: str, round_number: int, status: Status, summary: str = "", author: Author | None = None
    ) -> Progress:
        masked = self._masked(task_id, summary, "summary", author).strip()
        with self._store.writing() as db:
            task, now = self._lock_for_round(db, task_id, author), time.time()
            old, slot = Status(task.status), author.link.slot if author else None
            if round_number != task.round:
                raise TaskError(_not_current(task.round, round_number))
            check_receipt(old, status, slot)
            if status is old and self._is_no_news(task, masked):
                return rows.progress(task)
            revision = task.revision + 1
            event = Event(task.round, revision, now, slot or whose_turn(old), old, status, masked)
            columns = {"status": status.value, "summary": masked, "receipt_at": now, "updated_at": now}
            return rows.change(db, task, [] if status is old else [event], **columns, revision=revision)

    def restart(self, task_id: str) -> Progress:
        """Empties both slots, which dismisses their sessions. The round stays where it is."""
        with self._store.writing() as db:
            task = rows.lock_unarchived(db, self._project, task_id)
            db.execute(delete(task_links).where(task_links.c.task_id == task.id))
            return rows.change(db, task, [], revision=task.revision + 1, updated_at=time.time())

    def archive(self, task_id: str) -> Progress:
        """Hides the task, which dismisses its sessions."""
        with self._store.writing() as db:
            task = rows.load(db, self._project, task_id, lock=True)
            return rows.change(db, task, [], archived_at=task.archived_at or time.time())

    def clear(self, task_ids: Sequence[str] | None = None) -> list[str]:
        """Deletes these tasks, or all the user's archived ones, with their events and links. Returns their ids."""
        with self._store.writing() as db:
            own = delete(tasks).where(rows.in_project(db, self._project), mine(db, tasks))
            archived = own.where(tasks.c.archived_at.is_not(None))
            for task_id in task_ids or ():
                if not is_mine(db, task := rows.load(db, self._project, task_id)):
                    raise TaskError(f"task {task_id} is a teammate's, and only they can clear it")
                if task.archived_at is None:
                    raise TaskError(f"task {task_id} is not archived. Run `coatcheck task archive` first")
            chosen = archived if task_ids is None else archived.where(tasks.c.id.in_(task_ids))
            return sorted(db.scalars(chosen.returning(tasks.c.id)))

    def _masked(self, task_id: str, text: str, what: str, author: Author | None) -> str:
        check_size(text, what)
        return task_masker(self._protection, task_id).mask_reversibly([text], author.scopes if author else ())[0]

    def _is_no_news(self, task: TaskRow, masked: str) -> bool:
        # A secret that was learned between two identical reports is masked only in the second.
        return masked in ("", task.summary) or [masked] == task_masker(self._protection, task.id).texts(
            [task.summary], known_only=True
        )

    def _lock_for_round(self, db: Connection, task_id: str, author: Author | None) -> TaskRow:
        task = rows.lock_unarchived(db, self._project, task_id)
        if task.mode == "custom":
            raise TaskError("a custom task has no rounds")
        if author:
            check_member(db, task, author.link)
        if not is_mine(db, task):
            db.execute(upsert(db, task_guests, "project_root"), {"task_id": task.id, **rows.place(self._project)})
        return task


def _not_current(current: int, named: int) -> str:
    if not current:
        return "nothing has been sent yet"
    # An agent that is told only the number repeats its report with it, for work that it has not seen.
    return f"the current round is {current}" + (", with a new instruction. Read that first" if named < current else "")
