"""Where the user's transcripts are, and which project each session belongs to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.agents.transcripts.providers import discover_transcripts
from coatcheck.config import load_settings
from coatcheck.history.native import links
from coatcheck.history.views import Session
from coatcheck.masking.masker import Mode, Passage, Use
from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.native import Discovery, Transcript
from coatcheck.model.profiles import resolve
from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.project.location import find_project
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store


def discover(workspace: Workspace, paths: Sequence[Path], agent: str | None) -> Discovery:
    """`agent` is an adapter or an instance. Without paths, every instance's own folders are searched too."""
    adapter = adapter_named(workspace, agent)
    if paths:
        return discover_transcripts({}, paths, adapter)
    searches = [discover_transcripts(environ, (), only) for environ, only in _environments(workspace, adapter)]
    best: dict[tuple[str, str], Transcript] = {}
    for transcript in sorted((each for found in searches for each in found.transcripts), key=lambda each: each.size):
        best[transcript.adapter, transcript.native_id] = transcript
    return Discovery(list(best.values()), list(dict.fromkeys(each for found in searches for each in found.skipped)))


def is_kept_by_agent(workspace: Workspace, store: Store, session: Session) -> bool:
    """Whether the session's own transcript can be found now. This changes no binding."""
    native_id = session.binding.adapter_native_id
    with store.reading() as db:
        link = links.read(db, session.id)
    if link and os.path.exists(link.locator):  # noqa: PTH110
        return True
    return any(each.native_id == native_id for each in discover(workspace, (), session.adapter).transcripts)


def adapter_named(workspace: Workspace, agent: str | None) -> str | None:
    instance = workspace.settings.instances.get(agent or "")
    return instance.adapter if instance else agent and agent.lower()


def _environments(workspace: Workspace, adapter: str | None) -> Iterator[tuple[dict[str, str], str | None]]:
    yield dict(os.environ), adapter
    for name, instance in workspace.settings.instances.items():
        if instance.env and instance.adapter in AGENT_NAMES and adapter in (None, instance.adapter):
            environ = dict(os.environ)
            for variable, value in instance.env.items():
                # A key that is not set just now does not keep the instance's folder from being found.
                with suppress(CoatcheckError):
                    environ[variable] = resolve(value, os.environ, f"instance {name}")
            yield environ, instance.adapter


class Projects:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._by_folder: dict[str, Project] = {}
        self._problems: dict[Project, str] = {}

    def of(self, folder: str | None) -> Project:
        """A session that names no folder counts as the current project's."""
        if not folder:
            return self._workspace.project
        if folder not in self._by_folder:
            # An old transcript names the folder that its project has since left.
            path = storable(folder)
            if path.startswith("/"):
                path = storable(str(self._workspace.projects.present_path(Path(path))))
            # A project's path is stored as it is. One that leads nowhere here is only somebody's text.
            if not os.path.isdir(path):  # noqa: PTH112
                masker = self._workspace.protection.masker("folders", Use.STORAGE)
                path = masker.mask([Passage(path, Mode.DECLARATION)]).changed.get(0, path)
            self._by_folder[folder] = _project_at(path)
        return self._by_folder[folder]

    def check(self, project: Project) -> None:
        """A project's file can only add protection, so without it the import could store what it is meant to mask."""
        if project not in self._problems:
            try:
                load_settings(project, lambda _: None)
                self._problems[project] = ""
            except CoatcheckError as error:
                self._problems[project] = describe(error)
        if self._problems[project]:
            raise CoatcheckError(self._problems[project])


def _project_at(folder: str) -> Project:
    """A folder of another system, such as `C:\\work`, must not be taken for one below the current folder."""
    path = Path("/", folder)
    with suppress(OSError, ValueError, RuntimeError):
        return find_project(path)
    return Project(path, path)
