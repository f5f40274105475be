"""Wiring history and records to a workspace."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from coatcheck.agents.transcripts.providers import history_provider
from coatcheck.history import retention, scrub
from coatcheck.history.native import links
from coatcheck.history.native.bindings import session_row
from coatcheck.history.native.paging import NativeHistory
from coatcheck.history.reader import History
from coatcheck.history.recording import spooling
from coatcheck.history.records import trimming
from coatcheck.history.records.reader import Records
from coatcheck.history.stores import open_store
from coatcheck.history.teammates import require_own
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.errors import NotFoundError
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.sessions.generation import end_generations
from coatcheck.store import counters
from coatcheck.store.database import Store


def notice_learning(workspace: Workspace, store: Store) -> None:
    """Owes a scrub for what commands that do not record, such as `mask`, have taught the vault."""
    vault = workspace.protection.vault
    # The count is a place in one vault, and means nothing to a teammate's or to one that replaced it.
    name = f"learned:{vault.digest('learned', '')}"
    with store.reading() as db:
        seen = counters.read(db, name)
    news = vault.read_scope(PROJECT, seen)
    if news.known:
        with store.writing() as db:
            scrub.owe(db, workspace.project)
            counters.add(db, name, news.cursor - counters.read(db, name))


class Archive:
    """Everything that was recorded, to read or to remove. What is removed leaves no trace in the file."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self.workspace, self.store = workspace, store
        self.history = History(store, workspace.redactor, workspace.project)
        self.native = NativeHistory(store, workspace.redactor, history_provider, workspace.sign)
        self.records = Records(store, workspace.settings, workspace.redactor, workspace.reveal)

    def records_session(self, typed: str) -> str:
        """The id of a session that has history, records, or both."""
        try:
            return self.history.find(typed).session.id
        except NotFoundError:
            return self.records.session_id(typed)

    def delete_sessions(self, session_ids: list[str]) -> list[str]:
        """With their sub-agents and their records. Returns the ids of all.

        It waits for a live one to end, so an event loop that runs live sessions must call it from a thread.
        """
        end_generations(self.workspace.home, session_ids)
        with self.store.writing() as db:
            for row in filter(None, (session_row(db, session_id) for session_id in session_ids)):
                require_own(db, row)
            deleted = list(dict.fromkeys(member for one in session_ids for member in retention.family(db, one)))
            for session_id in deleted:
                links.bury(db, session_id)
                retention.delete_session(db, session_id)
                trimming.clear(db, session_id)
            retention.owe_reclaim(db, rewrite=True)
        self._reclaim()
        return deleted

    def clear_records(self, session_id: str | None) -> int:
        with self.store.writing() as db:
            cleared = trimming.clear(db, session_id)
        self._reclaim()
        return cleared

    def scrub(self, session_ids: list[str] | None = None, *, only_learned_here: bool = False) -> scrub.Scrubbed:
        """`only_learned_here` looks for this project's known values alone, which is several times quicker."""
        tally, path = scrub.Scrubbed(), str(self.workspace.project.path) if only_learned_here else None
        redactors = self.workspace.redactor
        for _ in scrub.steps(
            self.store, redactors, tally, project_path=path, session_ids=session_ids, known_only=only_learned_here
        ):
            pass
        for _ in retention.index_all(self.store):
            pass
        self._reclaim()
        return tally

    def _reclaim(self) -> None:
        if not retention.reclaim(self.store):
            self.workspace.notify("another process is reading the store, so the old bytes go with a later write")


@contextmanager
def open_archive(workspace: Workspace | None = None) -> Iterator[Archive]:
    if workspace is None:
        with open_workspace(watch=False) as own, open_archive(own) as archive:
            yield archive
    else:
        with closing(open_store(workspace)) as store:
            spooling.deliver_waiting(workspace, store)
            yield Archive(workspace, store)
