"""Keeps history, records and tasks with their project when its folder moves. Rows name their project by its path."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, Table, case, func, literal, or_, true, update

from coatcheck.history.scrubbing.schedule import SCHEDULED, unswept_paths
from coatcheck.model.errors import StoreError
from coatcheck.model.sessions import Move
from coatcheck.model.text import storable
from coatcheck.project.workspace import Workspace
from coatcheck.store import checkouts, counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import figures, records, sessions
from coatcheck.store.task_tables import task_guests, tasks

_FOLLOWED = "followed move "
_STARTS = {
    sessions: sessions.c.started_at,
    records: records.c.time,
    figures: figures.c.time,
    tasks: tasks.c.created_at,
    task_guests: None,
}


def follow_moves(workspace: Workspace, store: Store) -> None:
    """Each move is followed once, and again if rows have come for a folder that is gone, as from the spool."""
    # A role that may only read must still be able to open the store.
    with suppress(StoreError):
        with store.reading() as db:
            paths, followed = checkouts.in_use(db), counters.starting_with(db, _FOLLOWED)
        workspace.projects.remember(paths)
        moves = workspace.projects.moves()
        strays = {move.old for move in moves if storable(move.old) in paths and not Path(move.old).exists()}
        if strays or any(_name(move) not in followed for move in moves):
            with store.writing() as db:
                for move in moves:
                    _follow_if_due(db, move, strays)


def _follow_if_due(db: Connection, move: Move, strays: set[str]) -> None:
    if not counters.read(db, _FOLLOWED + _name(move)):
        counters.add(db, _FOLLOWED + _name(move))
    elif move.old not in strays:
        return
    elif not Path(move.new).exists():
        strays.add(move.new)
    for table in _STARTS:
        _move_rows(db, table, move)
    if storable(move.old) in unswept_paths(db):
        counters.add(db, SCHEDULED + storable(move.new))


def _move_rows(db: Connection, table: Table, move: Move) -> None:
    old, new, start = storable(move.old), storable(move.new), _STARTS[table]
    is_early = true() if move.started_before is None or start is None else start < move.started_before / 1e6
    rows = update(table).where(mine(db, table), table.c.project_path == old, is_early)
    if table is task_guests:
        # The path is part of its key, and the same task may have been joined from the new folder too.
        joined = table.select().with_only_columns(table.c.task_id).where(mine(db, table), table.c.project_path == new)
        rows = rows.where(table.c.task_id.not_in(db.scalars(joined).all()))
    if (root := table.c.get("project_root")) is not None:
        # A worktree outside the folder stays where it is.
        is_inside = or_(root == old, func.substr(root, 1, len(old) + 1) == f"{old}/")
        rows = rows.values(project_root=case((is_inside, literal(new) + func.substr(root, len(old) + 1)), else_=root))
    db.execute(rows.values(project_path=new))


def _name(move: Move) -> str:
    return f"{move.number} {storable(move.old)}"
