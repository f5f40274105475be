"""Opening everything that was recorded, for a command or the viewer."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from coatcheck.history import forgetting, retention
from coatcheck.history.moves import follow_moves
from coatcheck.history.native import links
from coatcheck.history.native.bindings import session_row
from coatcheck.history.native.paging import NativeHistory
from coatcheck.history.reader import History
from coatcheck.history.recording import spooling
from coatcheck.history.records import trimming
from coatcheck.history.records.reader import Records
from coatcheck.history.scrubbing import PENDING_NOTICE, schedule
from coatcheck.history.scrubbing.due import DueScrubs, is_scrub_due
from coatcheck.history.scrubbing.scrubber import Scrubber
from coatcheck.history.stores import open_store
from coatcheck.history.teammates import require_own
from coatcheck.model.errors import NotFoundError, StoreError
from coatcheck.model.sessions import Project
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.store.database import Store


class Archive:
    """Everything that was recorded, to read or to remove. What is removed leaves no trace in the file."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.workspace, self.store = workspace, store
        self.history = History(store, workspace)
        self.native = NativeHistory(store, workspace)
        self.records = Records(store, workspace)

    def catch_up(self) -> None:
        """Before the first read: delivers what waits in the spool, and mends the labels that the vault has mended."""
        spooling.deliver_waiting(self.workspace, self.store)
        if (due := DueScrubs(self.store, self.workspace)).schedule_if_relabelled():
            self.workspace.notify("mending placeholders whose label held a piece of a secret. This is done once")
            spooling.scrub_spools(self.workspace)
            due.finish()
            self._tidied(due)

    def records_session(self, typed: str) -> str:
        """The id of a session that has history, records, or both."""
        try:
            return self.history.find(typed).session.id
        except NotFoundError:
            return self.records.session_id(typed)

    def delete_sessions(self, session_ids: list[str]) -> list[str]:
        """With their sub-agents and their records. Returns the ids of all. The caller ends those that are live."""
        with self.store.writing() as db:
            for row in filter(None, (session_row(db, session_id) for session_id in session_ids)):
                require_own(db, row)
            deleted = list(dict.fromkeys(member for one in session_ids for member in retention.family(db, one)))
            for session_id in deleted:
                forgetting.list_scopes(db, forgetting.scopes_of(db, session_id))
                links.mark_deleted(db, session_id)
                retention.delete_session(db, session_id)
                trimming.clear(db, session_id)
            retention.schedule_reclaim(db, rewrite=True)
        forgetting.forget_unused(self.store, self.workspace)
        self._reclaim()
        return deleted

    def clear_records(self, session_id: str | None) -> int:
        with self.store.writing() as db:
            cleared = trimming.clear(db, session_id)
        forgetting.forget_unused(self.store, self.workspace)
        self._reclaim()
        return cleared

    def scrub(self, session_ids: list[str] | None = None) -> Scrubber:
        """These sessions, or everything, with the rules too."""
        due = DueScrubs(self.store, self.workspace)
        due.scrubber.run(session_ids)
        if session_ids is None:
            due.finish(self.workspace.project)
        return self._tidied(due)

    def scrub_project(self, project: Project) -> Scrubber:
        """With its known values alone, which is many times quicker. It finishes all else that is pending."""
        with self.store.writing() as db:
            schedule.schedule_scrub(db, project)
        due = DueScrubs(self.store, self.workspace)
        due.finish(project)
        return self._tidied(due)

    def _tidied(self, due: DueScrubs) -> Scrubber:
        for _ in retention.index_all(self.store):
            pass
        self._reclaim()
        return due.scrubber

    def tell_if_scrub_is_pending(self) -> None:
        with self.store.reading() as db:
            if is_scrub_due(db, self.workspace):
                self.workspace.notify(PENDING_NOTICE)

    def _reclaim(self) -> None:
        if not retention.reclaim(self.store):
            self.workspace.notify("another process is reading the store, so the old bytes go with a later write")


@contextmanager
def open_archive(workspace: Workspace | None = None) -> Iterator[Archive]:
    if workspace is None:
        with open_workspace(watch=False) as own, open_archive(own) as archive:
            yield archive
            archive.tell_if_scrub_is_pending()
    else:
        with closing(open_store(workspace)) as store:
            archive = Archive(workspace, store)
            archive.catch_up()
            yield archive


def scrub_learned(workspace: Workspace) -> None:
    """Takes what this project knows now out of its history, records and tasks. A store that fails is a notice."""
    try:
        # First, since the server may be away.
        spooling.scrub_spools(workspace)
        with open_archive(workspace) as archive:
            archive.scrub_project(workspace.project)
    except StoreError as error:
        workspace.notify(
            f"history and tasks may still hold a new secret ({error}): run `coatcheck history scrub` later"
        )


def adopt_project(workspace: Workspace, old_path: Path) -> None:
    """Make the workspace's folder the project that was at the old path. The workspace is out of date afterwards."""
    # Opening the store tells the vault of the projects that only history knows.
    with closing(open_store(workspace)) as store:
        workspace.projects.adopt(workspace.project, old_path)
        follow_moves(workspace, store)
