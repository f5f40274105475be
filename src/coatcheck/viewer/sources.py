"""All that the viewer can reach. `app` provides it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Protocol

from fastapi import Depends, Request

from coatcheck.history.native.paging import NativeHistory
from coatcheck.history.overview import Figures
from coatcheck.history.reader import History
from coatcheck.history.records.reader import Records
from coatcheck.model.settings import Settings
from coatcheck.tasks.reader import TaskReader
from coatcheck.viewer.chats import Chats
from coatcheck.viewer.working_tree import TreeDiff


class TaskSources(Protocol):
    """A project is named by its path. None is the viewer's own."""

    def projects(self) -> list[str]: ...

    def reader(self, project: str | None) -> TaskReader: ...

    def diff(self, project: str | None, typed: str) -> TreeDiff: ...


@dataclass(frozen=True, slots=True)
class Sources:
    settings: Settings
    history: History
    native: NativeHistory
    records: Records
    figures: Figures
    records_session: Callable[[str], str]
    """The whole id of a session that has history, records, or both."""
    clear_records: Callable[[str | None], int]
    project: str
    """The path of the viewer's own, in which its chats work."""
    agents: Callable[[], dict[str, list[str]]]
    """Those that a chat can start, each with its profiles."""
    chats: Chats
    open_in_terminals: Callable[[], list[str]]
    tasks: TaskSources


def _opened(request: Request) -> Sources:
    open_sources: Callable[[], Sources] = request.app.state.open_sources
    return open_sources()


Stored = Annotated[Sources, Depends(_opened)]
