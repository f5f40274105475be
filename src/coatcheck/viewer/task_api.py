"""`/api/v1/tasks`, which is public. Its objects are those of `coatcheck task list` and `show` with `--json`."""

from typing import Annotated

from fastapi import Path, Query

from coatcheck.tasks.texts import counting_number
from coatcheck.tasks.views import Event, ListedTask, Task
from coatcheck.viewer.routing import Limit, Offset, Page, Routes, page_of
from coatcheck.viewer.sources import Stored

routes = Routes("/api/v1/tasks", is_public=True)

ProjectPath = Annotated[str | None, Query(description="The project's path. By default, the viewer's own project.")]


@routes.add("GET", "")
def list_tasks(
    stored: Stored,
    project: ProjectPath = None,
    archived: bool = False,
    q: Annotated[str, Query(description="Words that must all be in a task's texts, in any case.")] = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[ListedTask]:
    """The most recently changed first, without their events."""
    found = stored.tasks.reader(project).listed(limit + 1, offset, archived=archived, search=q)
    return page_of(found, limit, offset)


@routes.add("GET", "/{task_id}")
def get_task(stored: Stored, task_id: str, project: ProjectPath = None) -> Task:
    """With its recent events, 128 at most. `history.previous_page` names the page before them."""
    reader = stored.tasks.reader(project)
    return reader.view(reader.find(task_id))


@routes.add("GET", "/{task_id}/pages/{page}")
def get_task_page(
    stored: Stored,
    task_id: str,
    page: Annotated[str, Path(description="A plain number from 1, which is the oldest page.")],
    project: ProjectPath = None,
) -> Task:
    """With the 128 events of an older page in place of the recent ones."""
    reader = stored.tasks.reader(project)
    return reader.view(reader.find(task_id), counting_number(page, "page"))


@routes.add("GET", "/{task_id}/rounds/{number}")
def get_task_round(
    stored: Stored,
    task_id: str,
    number: Annotated[str, Path(description="A plain number from 1.")],
    project: ProjectPath = None,
) -> list[Event]:
    """The events of one round, each with its whole text. The first has the instruction."""
    reader = stored.tasks.reader(project)
    return reader.round(reader.find(task_id), counting_number(number, "round"))
