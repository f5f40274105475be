"""`/page/tasks`: making, starting and stopping the tasks of the viewer's project, and the changes of any task."""

from dataclasses import dataclass

from coatcheck.tasks.changes import ChangedFiles, FileDiff
from coatcheck.tasks.rounds import IMPLEMENTER, PLANNER
from coatcheck.tasks.views import Slot
from coatcheck.viewer.routing import Offset, Routes
from coatcheck.viewer.sources import Stored
from coatcheck.viewer.task_runs import TaskRun, TaskStart

routes = Routes("/page/tasks", is_public=False)


@dataclass(frozen=True, slots=True)
class NewTask:
    """The agents and profiles are by slot."""

    title: str
    goal: str
    agents: dict[str, str]
    profiles: dict[str, str]


@routes.add("GET", "/projects")
def task_projects(stored: Stored) -> list[str]:
    return stored.tasks.projects()


@routes.add("POST", "")
def create_task(stored: Stored, new: NewTask) -> str:
    slots = [
        Slot(name, new.agents.get(name), prompt, new.profiles.get(name) or None)
        for name, prompt in ((PLANNER, new.goal.strip()), (IMPLEMENTER, ""))
    ]
    return stored.tasks.own.create(new.title, "default", slots)


@routes.add("GET", "/{task_id}/run")
def latest_run(stored: Stored, task_id: str) -> TaskRun | None:
    """Null unless this viewer has started the task."""
    return stored.background.call(stored.task_runs.latest(task_id))


@routes.add("POST", "/{task_id}/run")
def start_task(stored: Stored, task_id: str, wanted: TaskStart) -> None:
    stored.background.call(stored.task_runs.start(stored.tasks.own.reader.find(task_id), wanted))


@routes.add("DELETE", "/{task_id}/run")
def stop_task(stored: Stored, task_id: str) -> None:
    stored.background.call(stored.task_runs.stop(task_id))


@routes.add("GET", "/{task_id}/changes")
def changed_files(stored: Stored, task_id: str, project: str | None = None, offset: Offset = 0) -> ChangedFiles:
    return stored.tasks.changes(project, task_id).page(offset)


@routes.add("GET", "/{task_id}/changes/{file_id}")
def file_diff(stored: Stored, task_id: str, file_id: str, project: str | None = None) -> FileDiff:
    return stored.tasks.changes(project, task_id).diff(file_id)
