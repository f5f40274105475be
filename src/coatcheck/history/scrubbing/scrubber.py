"""The one scrubber of history, records and tasks.

Learning a secret schedules a scrub of its project. The schedule is a counter in the store, cleared only when the scrub
has ended, so any later process finishes what this one leaves undone.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from coatcheck.history import exposures
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing import records, sessions, tasks
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.sessions import Project, task_scope
from coatcheck.model.text import storable
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters, schema
from coatcheck.store.database import Store
from coatcheck.store.owners import mine

SCHEDULED = "scrub:"
"""With a project's path, the name of its counter."""


def schedule_scrub(db: Connection, project: Project) -> None:
    counters.add(db, SCHEDULED + storable(str(project.path)))


def scheduled_scrubs(db: Connection) -> dict[str, int]:
    """How often each project's path has been scheduled since it was last scrubbed."""
    return counters.starting_with(db, SCHEDULED)


class Scrubber:
    """Masks the user's own rows again. Afterwards, `retention.reclaim` removes the old bytes from the file.

    The methods that return an iterator do one short step for each item, so that the caller can do other work between.
    """

    def __init__(self, store: Store, workspace: Workspace, masker_type: type[StorageMasker] = StorageMasker) -> None:
        self._store, self._workspace, self._masker_type = store, workspace, masker_type
        self.sessions_read = self.texts_changed = 0

    def run(
        self, project_path: str | None = None, session_ids: list[str] | None = None, *, known_only: bool = False
    ) -> None:
        """Scrubs these sessions, or else the sessions and tasks of this project, or else everything."""
        for _ in self._steps(project_path, session_ids, known_only):
            pass

    def run_on_tasks(self, project_path: str | None = None) -> None:
        for _ in self._task_steps(project_path):
            pass

    def scheduled_steps(self) -> Iterator[None]:
        self._schedule_if_learned()
        self.schedule_if_relabelled()
        with self._store.reading() as db:
            scheduled = scheduled_scrubs(db)
        for path, seen in scheduled.items():
            yield from self._steps(path, None, known_only=True)
            with self._store.writing() as db:
                counters.clear_if_unchanged(db, SCHEDULED + path, seen)

    def schedule_if_relabelled(self) -> bool:
        """Once for each vault and store, schedules the projects in which a label was mended. True if it did."""
        if not (project_ids := self._workspace.relabelled_projects()):
            return False
        name = f"relabelled:{self._workspace.sign('relabelled')}"
        with self._store.reading() as db:
            if counters.read(db, name):
                return False
        with self._store.writing() as db:
            rows = [row for table in (schema.records, schema.sessions) for row in _own_sessions(db, table, None, None)]
            for project in set(map(project_of, [*rows, *tasks.own_tasks(db, None)])):
                if self._workspace.projects.identify(project).id in project_ids:
                    schedule_scrub(db, project)
            counters.add(db, name)
        return True

    def _schedule_if_learned(self) -> None:
        """Commands that do not record, such as `mask`, teach the vault without scheduling anything."""
        vault = self._workspace.protection.vault
        # The count is a place in one vault, and means nothing to a teammate's or to one that replaced it.
        name = f"learned:{vault.digest('learned', '')}"
        with self._store.reading() as db:
            seen = counters.read(db, name)
        news = vault.read_scope(PROJECT, seen)
        if news.known:
            with self._store.writing() as db:
                schedule_scrub(db, self._workspace.project)
                counters.add(db, name, news.cursor - counters.read(db, name))

    def _steps(self, project_path: str | None, session_ids: list[str] | None, known_only: bool) -> Iterator[None]:
        # Tasks first: they are few, and a process may end before a long history is done.
        if session_ids is None:
            yield from self._task_steps(project_path)
        with self._store.reading() as db:
            tables = schema.records, schema.sessions
            found = {row.id: row for table in tables for row in _own_sessions(db, table, project_path, session_ids)}
        for session_id, row in found.items():
            masker = self._masker(row, row.scope)
            steps = (each.steps(self._store, session_id, masker, known_only) for each in (sessions, records))
            for _ in self._counted(chain.from_iterable(steps)):
                # Once a value is gone from the text nothing tells of its exposure, so the session is then finished.
                if not masker.newly_masked:
                    yield
            if masker.newly_masked:
                protection = self._workspace.protection_of(project_of(row))
                with self._store.reading() as db:
                    exposures.note_scrubbed(db, protection, session_id, row.scope, masker.newly_masked.values())
                yield
            self.sessions_read += 1

    def _task_steps(self, project_path: str | None) -> Iterator[None]:
        with self._store.reading() as db:
            found = tasks.own_tasks(db, project_path)
        for task in found:
            yield from self._counted(tasks.steps(self._store, task, self._masker(task, task_scope(task.id))))

    def _masker(self, row: Row[Any], scope: str) -> StorageMasker:
        return self._masker_type(self._workspace.protection_of(project_of(row)), scope)

    def _counted(self, steps: Iterator[int]) -> Iterator[None]:
        for changed in steps:
            self.texts_changed += changed
            yield


def _own_sessions(
    db: Connection, table: Table, project_path: str | None, session_ids: list[str] | None
) -> list[Row[Any]]:
    session_id = sessions.session_column(table)
    query = select(session_id.label("id"), table.c.scope, table.c.project_root, table.c.project_path).distinct()
    query = query.where(mine(db, table))
    if project_path is not None:
        query = query.where(table.c.project_path == project_path)
    return list(db.execute(query if session_ids is None else query.where(session_id.in_(session_ids))))
