"""The projects that one agent works in. Most have one; an agent that serves an editor has one for each folder."""

import threading
from pathlib import Path

from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.findings import Spelling
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.project.location import find_project
from coatcheck.project.protection import Protection
from coatcheck.project.workspace import Workspace


class VisitedProjects:
    """The launch's own project, and those that its agent has been sent to since. It reads files and the vault."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._by_folder: dict[Path, Project] = {}
        self._protections = {workspace.project: workspace.protection}
        self._lock = threading.Lock()

    @property
    def protections(self) -> list[Protection]:
        return list(self._protections.values())

    def visit(self, folder: Path) -> Project:
        with self._lock:
            if folder not in self._by_folder:
                project = self._by_folder[folder] = self._workspace.work_in(find_project(folder))
                self._protections[project] = self._workspace.protection_of(project)
            return self._by_folder[folder]

    def place_session(self, session: SessionRef, folder: Path) -> None:
        """The relative paths in its tool calls start from there."""
        self._protections[session.project].surroundings.place_session(session.scope, folder)

    def protection_of(self, project: Project) -> Protection:
        """It also masks the other projects' secrets, as a thread can move, and not every request names its thread."""
        protection = self._protections[project]
        for other in self.protections:
            if other is not protection:
                other.refresh()
                secrets = list(other.knowledge.scope(PROJECT).secrets.values())
                protection.knowledge.pin([Spelling(each.value, each) for each in secrets if not each.weak])
        return protection
