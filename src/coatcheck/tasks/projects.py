"""Which projects have tasks."""

from pathlib import Path

from sqlalchemy import func, select

from coatcheck.model.sessions import Project
from coatcheck.store.database import Store
from coatcheck.store.task_tables import tasks


def projects_with_tasks(store: Store) -> dict[str, Project]:
    """By path, the most recently changed first."""
    query = select(tasks.c.project_path, func.min(tasks.c.project_root)).group_by(tasks.c.project_path)
    with store.reading() as db:
        found = db.execute(query.order_by(func.max(tasks.c.updated_at).desc()))
        return {path: Project(Path(root), Path(path)) for path, root in found}
