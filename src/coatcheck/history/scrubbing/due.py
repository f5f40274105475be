"""Doing the scrubbing that is due: all at once for a command, or at a pace in the background of a gateway."""

import math
import time
from collections.abc import Generator, Iterator

from sqlalchemy import Connection, func, select

from coatcheck.config.private_files import try_lock
from coatcheck.history import retention
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing import schedule, tasks
from coatcheck.history.scrubbing.lookup import look_up
from coatcheck.history.scrubbing.schedule import QUEUED, path_of, schedule_scrub
from coatcheck.history.scrubbing.scrubber import Scrubber, own_sessions
from coatcheck.history.scrubbing.sieve import END, START, TextSieve
from coatcheck.history.scrubbing.sweeping import Sweep, UnstoredSweep, value_digest
from coatcheck.masking.vault_access import PROJECT, ScopeRows
from coatcheck.model.limits import MIB
from coatcheck.model.sessions import Project
from coatcheck.project.protection import Protection
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import records, sessions, texts

_SHARE_BYTES = 2 * MIB
"""How much a gateway sweeps when it learns a secret, and again each time that it has rested."""
_REST_SECONDS = 4.0
# A look-up keeps no position, so it must fit into the shortest run. The sweep finds the others.
_MOST_LOOKED_UP = 200
_LOCK_FILE = "scrub.lock"
_LOOKED_UP = "looked up:"


class DueScrubs:
    """Finds out what is due, and does it. It is for one thread."""

    def __init__(self, store: Store, workspace: Workspace, masker_type: type[StorageMasker] = StorageMasker) -> None:
        self._store, self._workspace = store, workspace
        self.scrubber = Scrubber(store, workspace, masker_type)
        self.is_pending = False
        """Whether something was left when the steps last paused or ended."""
        self._allowance, self._rested_at = 0.0, 0.0
        self._looked_up: dict[Project, set[str]] = {}
        self._swept: dict[Project, int] = {}

    def finish(self, *projects: Project) -> None:
        """All that is scheduled, and what these projects have learned. It does not wait for a gateway."""
        self._allowance = math.inf
        for _ in self._steps(list(projects)):
            pass

    def allow(self, size: int) -> None:
        self._allowance = max(self._allowance, size)

    def background_steps(self) -> Iterator[None]:
        """Look-ups, queued sessions and a share of the sweep. Nothing, while another process is at it."""
        if time.monotonic() >= self._rested_at:
            self._rested_at = time.monotonic() + _REST_SECONDS
            self.allow(_SHARE_BYTES)
        if self._store.is_shared:
            # A look-up would send the secret to the server, so there the sweep is all, and cannot wait.
            self._allowance = math.inf
        (lock := self._workspace.home / _LOCK_FILE).touch(mode=0o600)
        with try_lock(lock) as is_free:
            if is_free:
                yield from self._steps(self._workspace.served_projects())
            else:
                self.is_pending = True

    def schedule_if_relabelled(self) -> bool:
        """Once for each vault and store, schedules the projects in which a label was mended. True if it did."""
        if not (project_ids := self._workspace.relabelled_projects()):
            return False
        name = f"relabelled:{self._workspace.sign('relabelled')}"
        with self._store.reading() as db:
            if counters.read(db, name):
                return False
        with self._store.writing() as db:
            for project in set(map(project_of, [*own_sessions(db), *tasks.own_tasks(db, None)])):
                if self._workspace.projects.identify(project).id in project_ids:
                    schedule_scrub(db, project)
            counters.add(db, name)
        return True

    def _steps(self, projects: list[Project]) -> Iterator[None]:
        self.is_pending = True
        self.scrubber.eraser.begin()
        self.schedule_if_relabelled()
        with self._store.reading() as db:
            others = set(schedule.unswept_paths(db)) - set(map(path_of, projects))
            found = {path: _project_at(db, path) for path in sorted(others)}
        if gone := [path for path, project in found.items() if not project]:
            with self._store.writing() as db:
                schedule.cancel_sweeps(db, gone)
        scheduled = list(filter(None, found.values()))
        for project in (*projects, *scheduled):
            yield from self._look_up_learned(project)
        for project in projects:
            yield from self._look_up_unstored(project)
        yield from self._scrub_queued()
        for project in (*projects, *scheduled):
            yield from self._sweep(project, Sweep(self._store, self._sieve(project), project))
        is_all_swept = True
        for project in projects:
            is_all_swept &= yield from self._sweep_unstored(project)
        self.scrubber.eraser.erase()
        while self._allowance > 0 and (size := retention.compact_some(self._store)):
            self._allowance -= size
            yield
        with self._store.reading() as db:
            self.is_pending = not is_all_swept or schedule.is_pending(db) or retention.is_compaction_due(db)

    def _look_up_learned(self, project: Project) -> Iterator[None]:
        """The vault tells what is new, since commands that do not record, such as `mask`, schedule nothing."""
        protection = self._workspace.protection_of(project)
        protection.refresh()
        with self._store.reading() as db:
            news = _newly_learned(db, protection)
        if latest := news.known[-_MOST_LOOKED_UP:]:
            yield from self._look_up(project, [text for each in latest for text in (each.secret.value, each.text)])
            yield from self.scrubber.task_steps(path_of(project))
            with self._store.writing() as db:
                schedule_scrub(db, project)
                counters.put(db, _learned_counter(protection), news.cursor)
            self.allow(_SHARE_BYTES)

    def _look_up_unstored(self, project: Project) -> Iterator[None]:
        """Once in each process, among the texts stored since: a process without the value may have stored it."""
        protection, done = self._workspace.protection_of(project), self._looked_up.setdefault(project, set())
        if not (values := set(protection.unstored_values()) - done):
            return
        names = {value: value_digest(protection, value) for value in values}
        with self._store.reading() as db:
            newest, reached = db.scalar(select(func.max(texts.c.id))) or 0, counters.starting_with(db, _LOOKED_UP)
        for first in {reached.get(name, 0) for name in names.values()}:
            yield from self._look_up(project, [each for each in values if reached.get(names[each], 0) == first], first)
        if not reached.keys() >= set(names.values()):
            yield from self.scrubber.task_steps(path_of(project))
        with self._store.writing() as db:
            for name in names.values():
                counters.put(db, _LOOKED_UP + name, newest + 1)
        done |= values

    def _look_up(self, project: Project, values: list[str], first_text: int = 0) -> Iterator[None]:
        # On a server, a look-up among all texts would only repeat the sweep.
        if first_text or not self._store.is_shared:
            yield from retention.index_all(self._store)
            yield from look_up(self._store, self._sieve(project), values, first_text)

    def _scrub_queued(self) -> Iterator[None]:
        with self._store.reading() as db:
            queued = counters.starting_with(db, QUEUED)
        for session_id, seen in queued.items():
            with self._store.reading() as db:
                rows = own_sessions(db, [session_id])
            for row in rows:
                sieve, position = TextSieve(self.scrubber.masker(row, row.scope), row.project_path, row.id), START
                while position != END:
                    with self._store.reading() as db:
                        is_found, _, position = sieve.read(db, position)
                    if is_found:
                        yield from self.scrubber.session_steps(row)
                        break
                    yield
            with self._store.writing() as db:
                counters.clear_if_unchanged(db, QUEUED + session_id, seen)

    def _sweep(self, project: Project, sweep: Sweep) -> Iterator[None]:
        while self._allowance > 0:
            with self._store.reading() as db:
                if not sweep.is_due(db):
                    break
                has_begun = sweep.has_begun(db)
            if not has_begun:
                yield from self.scrubber.task_steps(path_of(project))
            self._allowance -= sweep.advance()
            yield
            yield from self._scrub_queued()

    def _sweep_unstored(self, project: Project) -> Generator[None, None, bool]:
        """Returns whether none is left."""
        protection = self._workspace.protection_of(project)
        if (count := len(protection.unstored_values())) != self._swept.get(project, 0):
            sweep = UnstoredSweep(self._store, self._sieve(project), project, protection)
            yield from self._sweep(project, sweep)
            with self._store.reading() as db:
                if sweep.is_due(db):
                    return False
            self._swept[project] = count
        return True

    def _sieve(self, project: Project) -> TextSieve:
        return TextSieve(self._workspace.storage_masker(project, PROJECT), path_of(project))


def finish_scrubbing(store: Store, workspace: Workspace, *projects: Project) -> bool:
    """`DueScrubs.finish`, and the old bytes leave the file. False if a reader kept them there."""
    DueScrubs(store, workspace).finish(*projects)
    return retention.reclaim(store)


def is_scrub_due(db: Connection, workspace: Workspace) -> bool:
    """It asks the vault too, since a command such as `mask`, or a gateway that is killed, schedules nothing."""
    if schedule.is_pending(db):
        return True
    has_rows = _project_at(db, path_of(workspace.project))
    return bool(has_rows and _newly_learned(db, workspace.protection).known)


def _learned_counter(protection: Protection) -> str:
    """It is a place in one vault, and means nothing to a teammate's or to one that replaced it."""
    return f"learned:{protection.vault.digest('learned', '')}"


def _newly_learned(db: Connection, protection: Protection) -> ScopeRows:
    return protection.vault.read_scope(PROJECT, counters.read(db, _learned_counter(protection)))


def _project_at(db: Connection, path: str) -> Project | None:
    """As one of its rows names it, since its root may be a worktree. None if it has no rows."""
    for table in (sessions, records):
        query = select(table.c.project_root, table.c.project_path).where(mine(db, table), table.c.project_path == path)
        if row := db.execute(query.limit(1)).first():
            return project_of(row)
    return next(map(project_of, tasks.own_tasks(db, path)), None)
