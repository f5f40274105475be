"""All that the viewer's routes read and change."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated

from fastapi import Depends, Request

from coatcheck.history.opening import Archive
from coatcheck.history.overview import Figures
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.viewer.background import BackgroundLoop
from coatcheck.viewer.chat_agents import start_chat
from coatcheck.viewer.chats import Chats
from coatcheck.viewer.task_runs import TaskRuns
from coatcheck.viewer.viewed_secrets import ViewedSecrets
from coatcheck.viewer.viewed_tasks import ViewedTasks


class ViewerSources(Archive):
    """The archive, with the secrets and tasks of every project and the sessions that the page drives."""

    def __init__(self, workspace: Workspace, store: Store, upstreams: Mapping[str, str]) -> None:
        super().__init__(workspace, store)
        self.catch_up()
        self.figures, self.tasks = Figures(store), ViewedTasks(workspace, store)
        self.secrets = ViewedSecrets(self)
        self.chats = Chats(partial(start_chat, workspace, upstreams))
        self.task_runs = TaskRuns(workspace, self.tasks.own, self.chats, upstreams)
        self.background = BackgroundLoop()

    def close(self) -> None:
        self.background.close(self.task_runs.stop_all(), self.chats.end_all())


def _opened(request: Request) -> ViewerSources:
    open_sources: Callable[[], ViewerSources] = request.app.state.open_sources
    return open_sources()


Stored = Annotated[ViewerSources, Depends(_opened)]
