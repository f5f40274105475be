"""Which project a folder is, across moves. Nothing is written into the folder: the vault remembers it.

A project's id is a hash of the path where it was first seen, and never changes. Each path has one project at most.

- A folder with a known mark is that project, wherever it is now.
- An unknown folder at a known path goes on as that project, as after a fresh clone or a restore from backup; unless
  the original lies beside it under another name. If the original turns up later, it takes its id back, and the
  newcomer keeps a copy of the secrets under a new one.
- Any other folder is a new project. A move to another disk looks like that too, so it takes `adopt`.

Each move is logged, for history to follow.
"""

import os
import secrets
import shlex
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.sessions import Move, Project, named_session_id, stable_id
from coatcheck.project.folder_marks import mark_of, neighbour_with
from coatcheck.project.location import find_project
from coatcheck.vault.database import Database
from coatcheck.vault.project_vault import ProjectVault
from coatcheck.vault.whereabouts import (
    Whereabouts,
    copy_rows,
    delete_rows,
    has_rows,
    read_whereabouts,
    write_whereabouts,
)

_FORMER_MARKS_KEPT = 8
_ENTRIES_KEPT = 64
# A project's first start may be one whose notices nobody reads, so the offer is repeated for a while.
_OFFER_MICROSECONDS = 7 * 86400 * 10**6


class ProjectRegistry:
    """Every project that one vault knows."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def identify(self, project: Project) -> Project:
        """The project with its lasting id. One whose folder is gone has the id that it had there."""
        if project.kept_id:
            return project
        known, path = read_whereabouts(self._database), project.path
        found = _at(known, path) or (None if os.path.lexists(path) else _last_to_leave(known, path))
        if not found or mark_of(path) not in ("", found.mark):
            with self._changing() as change:
                found = change.recognise(path)
        return replace(project, kept_id=found.id)

    def start_in(self, project: Project) -> tuple[Project, list[str]]:
        """Like `identify`, for the project that the user is in. Also gives what the user should be told."""
        known, entries = read_whereabouts(self._database), _entries(project.path)
        found, notices = _at(known, project.path), []
        if not found or (found.mark, found.entries) != (mark_of(project.path), entries):
            with self._changing() as change:
                found = change.recognise(project.path)
                found.entries, known, notices = entries, change.known, change.notices
        if _now() < found.first_seen + _OFFER_MICROSECONDS and not found.moves:
            notices += [_offer(other) for other in known if self._may_have_become(other, found)][-1:]
        return replace(project, kept_id=found.id), notices

    def id_at(self, folder: Path) -> str | None:
        """That of the project in this folder, if coatcheck has been used there."""
        mark, project = mark_of(folder), Project(folder, folder)
        is_known = any(each.path == str(folder) or mark == each.mark != "" for each in read_whereabouts(self._database))
        return self.identify(project).id if is_known or has_rows(self._database, project.id) else None

    def remember(self, paths: set[str]) -> None:
        """Take note of projects that only history knows of, so that their moves are noticed too."""
        known = read_whereabouts(self._database)
        if unknown := paths - {each.path for each in known} - {move.old for each in known for move in each.moves}:
            with self._changing() as change:
                for path in sorted(unknown):
                    change.recognise(Path(path), first_seen=0).entries = _entries(Path(path))

    def moves(self) -> list[Move]:
        """In the order in which they were noticed."""
        return sorted(
            (move for each in read_whereabouts(self._database) for move in each.moves), key=lambda m: m.number
        )

    def present_path(self, path: Path) -> Path:
        """Where a folder that is gone is now, if it lay in a project that has moved."""
        for move in [] if os.path.lexists(path) else self.moves():
            if path.is_relative_to(move.old) and not os.path.lexists(path):
                path = move.new / path.relative_to(move.old)
        return path

    def adopt(self, project: Project, old_path: Path) -> None:
        """Make this folder the project that was at the old path. What it has learned meanwhile is kept."""
        with self._changing() as change:
            present = change.recognise(project.path)
            old = _at(change.known, old_path) or _last_to_leave(change.known, old_path)
            if old is present:
                raise CoatcheckError(f"this folder is the project of {old_path} already")
            if not old and not has_rows(self._database, Project(old_path, old_path).id):
                raise NotFoundError(f"coatcheck knows no project at {old_path}")
            old = old or change.recognise(old_path)
            if _is_in_use(Path(old.path)):
                raise CoatcheckError(f"that project is still at {old.path}, and a copy never takes its place")
            change.merge(present, old)

    def _may_have_become(self, other: Whereabouts, new: Whereabouts) -> bool:
        shared, together = {*other.entries} & {*new.entries}, {*other.entries, *new.entries}
        shorter, longer = sorted((Path(other.path).name, Path(new.path).name), key=len)
        # Of a project that was gone before its folder was ever seen, only the name is known.
        is_named_alike = shorter == longer or (not other.mark and shorter in longer)
        is_alike = is_named_alike or 3 * len(shared) >= 2 * len(together)
        if other is new or not is_alike or other.first_seen > new.first_seen or os.path.lexists(other.path):
            return False
        return bool(other.entries or not other.first_seen) or has_rows(self._database, other.id)

    @contextmanager
    def _changing(self) -> Iterator["_Change"]:
        with self._database.writing() as connection:
            yield (change := _Change(self._database, connection))
            write_whereabouts(self._database, connection, change.known)


class _Change:
    """One transaction on the whereabouts of all projects."""

    def __init__(self, database: Database, connection: sqlite3.Connection) -> None:
        self._database, self._connection = database, connection
        self.known = read_whereabouts(database)
        self.notices: list[str] = []

    def recognise(self, path: Path, first_seen: int | None = None) -> Whereabouts:
        mark, here = mark_of(path), _at(self.known, path)
        if here and mark in ("", here.mark):
            return here
        if moved := next((each for each in self.known if mark == each.mark != "" and _has_left(each, path)), None):
            self.notices.append(f"this project was moved from {moved.path}; its secrets and history came along")
            self._move(moved, path)
            return moved
        if original := next((each for each in self.known if mark in each.former_marks), None):
            self._give_back(original, path, mark)
            return original
        if here and (aside := neighbour_with(here.mark, path)):
            self._move(here, aside)
            self.notices.append(f"the project that was here is now at {aside}; this folder starts as a new one")
        elif here:
            former = [*here.former_marks.items(), *([(here.mark, _now())] if here.mark else [])]
            here.mark, here.former_marks = mark, dict(former[-_FORMER_MARKS_KEPT:])
            return here
        return self._add(path, mark, _now() if first_seen is None else first_seen)

    def merge(self, present: Whereabouts, old: Whereabouts) -> None:
        self._copy(present, old)
        delete_rows(self._connection, present.id)
        self.known.remove(present)
        old.moves += present.moves
        old.mark, old.entries = present.mark, present.entries
        self._move(old, Path(present.path))

    def _add(self, path: Path, mark: str, first_seen: int) -> Whereabouts:
        project_id = Project(path, path).id
        if any(each.id == project_id for each in self.known):
            project_id = stable_id("project", secrets.token_hex())
        elif has_rows(self._database, project_id):
            first_seen = 0
        self.known.append(added := Whereabouts(project_id, str(path), mark, first_seen))
        return added

    def _give_back(self, original: Whereabouts, path: Path, mark: str) -> None:
        """Another folder has stood in for the original since it left."""
        replaced_at, (left, newcomer) = original.former_marks.pop(mark), (Path(original.path), original.mark)
        original.mark = mark
        if left == path:
            return
        is_taken = mark_of(left) == newcomer
        self._move(original, path, replaced_at if is_taken else None)
        if is_taken:
            self._copy(original, self._add(left, newcomer, 0))
        self.notices.append(f"this project was moved from {left}; its secrets and history came along")

    def _move(self, project: Whereabouts, path: Path, started_before: int | None = None) -> None:
        if displaced := _at(self.known, path):
            self._make_way(displaced, project)
        number = sum(len(each.moves) for each in self.known)
        project.moves.append(Move(number, project.path, str(path), started_before))
        project.path = str(path)

    def _make_way(self, displaced: Whereabouts, arriving: Whereabouts) -> None:
        """Until its folder is seen again, a project gets a made-up path, so that two histories never mix."""
        path = Path(displaced.path)
        aside = neighbour_with(displaced.mark, path)
        if not aside or aside == path or _at(self.known, aside):
            aside = Path(f"{path}.replaced-{displaced.id[:4]}{arriving.id[:4]}")
        self._move(displaced, aside)

    def _copy(self, source: Whereabouts, target: Whereabouts) -> None:
        # `mask` and `restore` share a session whose id is derived from the project's.
        old, new = (named_session_id(Project(Path(), Path(), each.id), "") for each in (source, target))
        vaults = ProjectVault(self._database, source.id), ProjectVault(self._database, target.id)
        copy_rows(self._connection, *vaults, {old: new})


def _now() -> int:
    return time.time_ns() // 1000


def _at(known: list[Whereabouts], path: Path) -> Whereabouts | None:
    return next((each for each in known if each.path == str(path)), None)


def _last_to_leave(known: list[Whereabouts], path: Path) -> Whereabouts | None:
    left = {move.number: each for each in known for move in each.moves if move.old == str(path)}
    return left[max(left)] if left else None


def _has_left(project: Whereabouts, new_path: Path) -> bool:
    """A second mount shows one folder at two paths. A link left behind, or a change of case on a Mac, only seems to."""
    old_path = Path(project.path)
    is_respelled = os.path.realpath(old_path) != project.path or project.path.lower() == str(new_path).lower()
    return mark_of(old_path) != project.mark or is_respelled


def _is_in_use(path: Path) -> bool:
    """A folder that a repository has grown around is no project of its own any more."""
    return path.is_dir() and find_project(path).path == path


def _entries(folder: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return sorted(ascii(entry.name) for entry in folder.iterdir())[:_ENTRIES_KEPT]
    return []


def _offer(gone: Whereabouts) -> str:
    return (
        f"this folder is a new project, but looks like {gone.path}, which is gone. If it was moved here, get its "
        f"secrets and history back with: coatcheck vault adopt {shlex.quote(gone.path)}"
    )
