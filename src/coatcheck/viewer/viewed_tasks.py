"""The tasks of every project, for the viewer."""

from functools import partial
from pathlib import Path

from coatcheck.model.errors import NotFoundError
from coatcheck.model.sessions import Project
from coatcheck.project.location import find_project
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.tasks.changes import Changes
from coatcheck.tasks.opening import Tasks
from coatcheck.tasks.projects import projects_with_tasks
from coatcheck.tasks.reader import TaskReader
from coatcheck.tasks.texts import task_masker


class ViewedTasks:
    """Reads any project's tasks. A project is named by its path, and None is the viewer's own."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._store = workspace, store
        self.own = Tasks(workspace, store, workspace.project)

    def projects(self) -> list[str]:
        return list(projects_with_tasks(self._store))

    def reader(self, project: str | None) -> TaskReader:
        return Tasks(self._workspace, self._store, self._project(project)).reader

    def changes(self, project: str | None, typed: str) -> Changes:
        tasks = Tasks(self._workspace, self._store, self._project(project))
        task = tasks.reader.view(tasks.reader.find(typed))
        # By what the folder is now, since it is masked with its own secret files and settings.
        masker = task_masker(self._workspace.protection_of(find_project(tasks.links.root(task.id))), task.id)
        sessions = tuple(slot.session.id for slot in task.slots if slot.session and slot.session.id)
        mask = partial(masker.mask_reversibly, author_scopes=sessions)
        return Changes(Path(task.folder), mask, partial(self._workspace.sign, "changed file"))

    def _project(self, path: str | None) -> Project:
        if path is None or path == str(self._workspace.project.path):
            return self._workspace.project
        if not (project := projects_with_tasks(self._store).get(path)):
            raise NotFoundError("no project with that path has tasks")
        return project
