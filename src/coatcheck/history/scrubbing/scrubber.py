"""The one scrubber of history, records and tasks."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Row, select

from coatcheck.history import exposures
from coatcheck.history.retention import compact_some
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing import records, sessions, tasks
from coatcheck.history.scrubbing.erasing import Eraser
from coatcheck.model.sessions import task_scope
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store import schema
from coatcheck.store.database import Store
from coatcheck.store.owners import mine


class Scrubber:
    """Masks the user's own rows again. Afterwards, `retention.reclaim` removes the old bytes from the file.

    The methods that return an iterator do one short step for each item, so that the caller can do other work between.
    """

    def __init__(self, store: Store, workspace: Workspace, masker_type: type[StorageMasker] = StorageMasker) -> None:
        self._store, self._workspace, self._masker_type = store, workspace, masker_type
        self.eraser = Eraser(store)
        self.sessions_read = self.texts_changed = 0

    def run(self, session_ids: list[str] | None = None, *, known_only: bool = False) -> None:
        """Scrubs these sessions, or else every session and task."""
        self.eraser.begin()
        with self._store.reading() as db:
            rows = own_sessions(db, session_ids)
        steps = [self.task_steps(None)] if session_ids is None else []
        for _ in chain(*steps, *(self.session_steps(row, known_only=known_only) for row in rows)):
            pass
        self.eraser.erase()
        while compact_some(self._store):
            pass

    def session_steps(self, row: Row[Any], *, known_only: bool = True) -> Iterator[None]:
        """For a row of `own_sessions`."""
        masker = self.masker(row, row.scope)
        steps = chain(
            sessions.steps(self._store, row.id, masker, known_only),
            records.steps(self._store, row.id, masker, known_only, self.eraser),
        )
        for _ in self._counted(steps, masker):
            # Once a value is gone from the text nothing tells of its exposure, so the session is then finished.
            if not masker.newly_masked:
                yield
        if masker.newly_masked:
            protection = self._workspace.protection_of(project_of(row))
            with self._store.reading() as db:
                exposures.add_from_scrub(db, protection, row.id, row.scope, masker.newly_masked.values())
            yield
        self.sessions_read += 1

    def task_steps(self, project_path: str | None) -> Iterator[None]:
        with self._store.reading() as db:
            found = tasks.own_tasks(db, project_path)
        for task in found:
            masker = self.masker(task, task_scope(task.id))
            yield from self._counted(tasks.steps(self._store, task, masker), masker)

    def masker(self, row: Row[Any], scope: str) -> StorageMasker:
        return self._masker_type(self._workspace.protection_of(project_of(row)), scope)

    def _counted(self, steps: Iterator[int], masker: StorageMasker) -> Iterator[None]:
        for changed in steps:
            self.texts_changed += changed
            if changed:
                self.eraser.add_spellings(masker.spellings_masked)
                if masker.mends_labels or not masker.spellings_masked:
                    self.eraser.add_unknown()
            yield


def own_sessions(db: Connection, session_ids: list[str] | None = None) -> list[Row[Any]]:
    """The id, scope and project of each that has history, records or both."""
    found: dict[str, Row[Any]] = {}
    for table in (schema.records, schema.sessions):
        session_id = sessions.session_column(table)
        query = select(session_id.label("id"), table.c.scope, table.c.project_root, table.c.project_path).distinct()
        query = query.where(mine(db, table), *([] if session_ids is None else [session_id.in_(session_ids)]))
        found |= {row.id: row for row in db.execute(query)}
    return list(found.values())
