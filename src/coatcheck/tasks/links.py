"""Which session is in which slot, and whether it may count as the task's."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, update

from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.store.database import Store
from coatcheck.store.owners import owner_of
from coatcheck.store.task_tables import task_links, tasks
from coatcheck.tasks import rows
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.rows import TaskRow
from coatcheck.tasks.views import LinkedSession, SessionState
from coatcheck.tasks.worktrees import find_worktree, worktree_path

LinkRow = Row[Any]
IsHeld = Callable[[str], bool]
"""Whether a holder's process still lives on this machine."""
Dismissal = Literal["archived", "restarted", "replaced"]
DISMISSALS: dict[Dismissal, str] = {
    "archived": "the task was archived",
    "restarted": "the task was restarted",
    "replaced": "another session has taken the slot",
}


@dataclass(frozen=True, slots=True)
class Link:
    """One session's hold on a slot."""

    task_id: str
    slot: str
    holder: str


def folder_of(task: TaskRow, me: str, project: Project) -> str:
    """Where the task's sessions work on this machine. For a teammate's task, that is in the user's own checkout."""
    root = root_of(task, me, project)
    return str(find_worktree(root, task.id) or root)


def root_of(task: TaskRow, me: str, project: Project) -> Path:
    return Path(task.project_root) if task.owner == me else project.root


def belongs(link: LinkRow, task: TaskRow, slot: str, me: str) -> bool:
    """The one test of membership. Whatever cannot be shown to belong does not."""
    if (link.task_id, link.slot) != (task.id, slot):
        return False
    # A teammate's folder cannot be seen from here. It was checked when they attached, as was ours in a task of theirs.
    if link.owner != me:
        return True
    root = Path(task.project_root if task.owner == me else link.folder)
    # A worktree is removed once its work is merged, and its sessions were the task's all the same.
    return _is_folder(link.folder, str(root)) or Path(link.folder) == worktree_path(root, task.id)


def _is_folder(given: str, expected: str) -> bool:
    try:
        folder = os.path.realpath(given, strict=True)
        return Path(given).is_absolute() and Path(folder).is_dir() and folder == os.path.realpath(expected, strict=True)
    except (OSError, ValueError):
        return False


def _is_alive(link: LinkRow, me: str, is_held: IsHeld) -> bool:
    """A teammate's process cannot be seen from here, so it counts as alive until it says otherwise."""
    return link.owner != me or is_held(link.holder)


def session_view(link: LinkRow, task: TaskRow, slot: str, me: str, is_held: IsHeld) -> LinkedSession:
    if not belongs(link, task, slot, me):
        return LinkedSession(link.session_id, False)
    state: SessionState = "failed" if link.state == "running" and not _is_alive(link, me, is_held) else link.state
    return LinkedSession(link.session_id, True, link.agent, state, link.exit_code, link.started_at, link.ended_at)


def check_member(db: Connection, task: TaskRow, link: Link) -> None:
    """Under the task's lock, this stops the late write of a session that a restart has dismissed."""
    row = db.execute(select(task_links).where(_is(link))).first()
    if row is None or row.state != "running" or not belongs(row, task, link.slot, owner_of(db)):
        raise TaskError("this session no longer works on the task")


def _in_slot(link: Link) -> ColumnElement[bool]:
    return (task_links.c.task_id == link.task_id) & (task_links.c.slot == link.slot)


def _is(link: Link) -> ColumnElement[bool]:
    return _in_slot(link) & (task_links.c.holder == link.holder)


class Links:
    """Puts sessions into their slots, and takes them out."""

    def __init__(self, store: Store, project: Project, is_held: IsHeld) -> None:
        self._store, self._project, self._is_held = store, project, is_held

    def attach(self, link: Link, agent: str, folder: Path) -> None:
        with self._store.writing() as db:
            task = rows.lock_unarchived(db, self._project, link.task_id)
            if link.slot not in (names := [slot.name for slot in rows.slots(task)]):
                raise TaskError(f"the task's slots are {' and '.join(names)}")
            earlier = db.execute(delete(task_links).where(_in_slot(link)).returning(task_links)).first()
            if earlier and earlier.state == "running" and _is_alive(earlier, owner_of(db), self._is_held):
                raise TaskError(f"a session is running as {link.slot}. End it, or run `coatcheck task restart`")
            if not _is_folder(storable(str(folder)), expected := folder_of(task, owner_of(db), self._project)):
                raise TaskError(f"the task's sessions must work in {expected}")
            new = insert(task_links).values(task_id=task.id, slot=link.slot, holder=link.holder, state="running")
            db.execute(new.values(agent=storable(agent), folder=storable(str(folder)), started_at=time.time()))

    def name_session(self, link: Link, session_id: str) -> None:
        self._update(link, session_id=session_id)

    def end(self, link: Link, state: SessionState, exit_code: int | None) -> None:
        """Does nothing if the slot has been emptied or taken since."""
        self._update(link, state=state, exit_code=exit_code, ended_at=time.time())

    def dismissal(self, link: Link) -> Dismissal | None:
        """Why the session has to end, if it has to."""
        query = select(tasks.c.archived_at, task_links.c.holder).outerjoin(task_links, _in_slot(link))
        with self._store.reading() as db:
            row = db.execute(query.where(tasks.c.id == link.task_id)).first()
        if row is None or row.archived_at is not None:
            return "archived"
        return None if row.holder == link.holder else "replaced" if row.holder else "restarted"

    def root(self, task_id: str) -> Path:
        """The task's working tree on this machine, apart from any worktree of its own."""
        with self._store.reading() as db:
            return root_of(rows.load(db, self._project, task_id), owner_of(db), self._project)

    def holders(self, task_id: str) -> list[str]:
        with self._store.reading() as db:
            return list(db.scalars(select(task_links.c.holder).where(task_links.c.task_id == task_id)))

    def _update(self, link: Link, **columns: Any) -> None:
        with self._store.writing() as db:
            db.execute(update(task_links).where(_is(link), task_links.c.state == "running").values(columns))
