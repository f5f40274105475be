"""Opening a project's tasks, and attaching this process's sessions to their slots.

A session's process holds a file lock for as long as it lives, so one that was killed shows as failed at once.
It also watches its slot in the store, which is how `archive` and `restart` reach it from another process.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.config.private_files import try_lock
from coatcheck.history import retention
from coatcheck.history.stores import open_store
from coatcheck.model.bridge import Tool
from coatcheck.model.errors import StoreError
from coatcheck.model.sessions import Project, Purpose, SessionRef
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.sessions.private_folder import private_folder
from coatcheck.store.database import Store
from coatcheck.tasks.importer import Imported, import_tasks
from coatcheck.tasks.links import Dismissal, Link, Links
from coatcheck.tasks.reader import POLL_SECONDS, TaskReader
from coatcheck.tasks.tools import SlotTools
from coatcheck.tasks.views import Progress, SessionState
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
        self.reader = TaskReader(store, project, self._protection, workspace.settings.tasks, self._is_held)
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

    def agents(self) -> list[str]:
        """Those that a default task's slots can have."""
        return list(dict.fromkeys([*AGENT_NAMES, *self._workspace.settings.instances]))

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
