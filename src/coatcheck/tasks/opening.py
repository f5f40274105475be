"""Opening a project's tasks, and attaching this process's sessions to their slots.

A session's process holds a file lock for as long as it lives, so one that was killed shows as failed at once.
It also watches its slot in the store, which is how `archive` and `restart` reach it from another process.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import cast, get_args

from coatcheck.config.private_files import try_lock
from coatcheck.history import retention
from coatcheck.history.stores import open_store
from coatcheck.model.bridge import Tool
from coatcheck.model.errors import StoreError
from coatcheck.model.sessions import Project, Purpose, SessionRef
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.sessions.generation import live_generations
from coatcheck.sessions.private_folder import private_folder
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.sessions.profiles.setups import choose_setup, instances
from coatcheck.store.database import Store
from coatcheck.tasks.importer import Imported, import_tasks
from coatcheck.tasks.links import Dismissal, Link, Links
from coatcheck.tasks.reader import POLL_SECONDS, TaskReader
from coatcheck.tasks.rounds import TaskError
from coatcheck.tasks.tools import SlotTools
from coatcheck.tasks.views import Activity, Mode, Progress, SessionState, Slot
from coatcheck.tasks.writer import TaskWriter

_WATCH_SECONDS = 0.25
_SECONDS_TO_END = 10


class TaskAttachment:
    """A session of this process, in its slot."""

    def __init__(self, tasks: "Tasks", link: Link) -> None:
        self._tasks = tasks
        self.link = link
        self.exit_code: int | None = None
        """For the owner to set before it leaves."""
        self.dismissal: Dismissal | None = None
        self._session_id: str | None = None
        self._scopes: set[str] = set()

    def name_session(self, session_id: str) -> None:
        self._tasks.links.name_session(self.link, session_id)
        self._session_id = session_id

    def on_request(self, session: SessionRef, purpose: Purpose) -> None:
        """For the gateway, which alone sees an agent begin another conversation."""
        self._scopes.add(session.scope)
        if purpose is Purpose.TURN and session.parent_id is None and session.id != self._session_id:
            # The request must go on whatever the store says. The next one tries again.
            with suppress(StoreError):
                self.name_session(session.id)

    def end(self, state: SessionState, exit_code: int | None) -> None:
        """Only the first call counts."""
        self._tasks.links.end(self.link, state, exit_code)

    def tools(self, last_round: int | None = None) -> list[Tool]:
        """For `host_bridge`. No round after `last_round` can be sent with them."""
        return SlotTools(self._tasks.writer, self._tasks.reader, self.link, self._scopes.copy, last_round).tools

    def watch(self, left: threading.Event, on_dismissed: Callable[[Dismissal], object]) -> None:
        while not left.wait(_WATCH_SECONDS):
            with suppress(StoreError):
                self.dismissal = self._tasks.links.dismissal(self.link)
            if self.dismissal:
                on_dismissed(self.dismissal)
                return


class Tasks:
    """One project's tasks. Safe to use from any thread."""

    def __init__(self, workspace: Workspace, store: Store, project: Project) -> None:
        self._workspace, self._store, self._project = workspace, store, project
        self._locks = workspace.home / "task-sessions"
        self._protection = workspace.protection_of(project)
        self.writer = TaskWriter(store, project, self._protection)
        self.reader = TaskReader(
            store, project, self._protection, workspace.settings.tasks, self._is_held, self._activities
        )
        self.links = Links(store, project, self._is_held)

    @contextmanager
    def attach(
        self,
        task_id: str,
        slot: str,
        agent: str,
        on_dismissed: Callable[[Dismissal], object],
        folder: Path | None = None,
    ) -> Iterator[TaskAttachment]:
        """Holds a slot. `on_dismissed` is called at most once, from another thread, and must end the session."""
        with private_folder(self._locks) as lock:
            attachment, left = TaskAttachment(self, Link(task_id, slot, lock.name)), threading.Event()
            self.links.attach(attachment.link, agent, folder or self._project.root)
            watcher = threading.Thread(target=attachment.watch, args=(left, on_dismissed), name="slot", daemon=True)
            watcher.start()
            has_failed = True
            try:
                yield attachment
                has_failed = bool(attachment.exit_code) and not attachment.dismissal
            finally:
                left.set()
                watcher.join()
                attachment.end("failed" if has_failed else "exited", attachment.exit_code)

    def create(self, title: str, mode: Mode, slots: Sequence[Slot]) -> str:
        """Refuses an agent or a profile that `task start` would refuse."""
        settings, home = self._workspace.settings, self._workspace.home
        if mode == "default" and not {slot.agent for slot in slots} <= {None, *instances(settings)}:
            raise TaskError(f"the planner and the implementer must each be one of {', '.join(instances(settings))}")
        for slot in slots:
            if slot.profile:
                agent = slot.agent or Profiles(home).read(slot.profile).instance
                choose_setup(settings, home, agent, slot.profile, self._project.root)
        return self.writer.create(title, mode, slots)

    def restart(self, task_id: str) -> Progress:
        return self._dismissing(task_id, self.writer.restart)

    def archive(self, task_id: str) -> Progress:
        return self._dismissing(task_id, self.writer.archive)

    def clear(self, task_ids: Sequence[str] | None) -> list[str]:
        """What is deleted leaves no trace in the store's file."""
        if deleted := self.writer.clear(task_ids):
            with self._store.writing() as db:
                retention.schedule_reclaim(db, rewrite=True)
            retention.reclaim(self._store)
        return deleted

    def import_from(self, path: Path | None) -> list[Imported]:
        return import_tasks(self._store, self._project, self._protection, path or self._project.root)

    def _dismissing(self, task_id: str, change: Callable[[str], Progress]) -> Progress:
        """Returns once the sessions have ended."""
        holders, deadline = self.links.holders(task_id), time.monotonic() + _SECONDS_TO_END
        progress = change(task_id)
        while any(map(self._is_held, holders)):
            if time.monotonic() > deadline:
                self._workspace.notify("a session has not ended yet. It can no longer read or change the task")
                break
            time.sleep(POLL_SECONDS)
        return progress

    def _activities(self, session_ids: Collection[str]) -> dict[str, Activity]:
        records = live_generations(self._workspace.home, session_ids).values() if session_ids else ()
        return {
            record.session_id: cast(Activity, record.state)
            for record in records
            if record.session_id and record.state in get_args(Activity)
        }

    def _is_held(self, holder: str) -> bool:
        with suppress(OSError), try_lock(self._locks / holder) as was_free:
            return not was_free
        return False


@contextmanager
def open_tasks(workspace: Workspace | None = None) -> Iterator[Tasks]:
    if workspace is None:
        with open_workspace() as own, open_tasks(own) as tasks:
            yield tasks
    else:
        with closing(open_store(workspace)) as store:
            yield Tasks(workspace, store, workspace.project)
