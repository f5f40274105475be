"""Wiring the viewer to a workspace. Until its first admitted request, it is only a token."""

import asyncio
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from coatcheck.gateway.serving import LoopbackServer
from coatcheck.project.workspace import Workspace
from coatcheck.sessions.foreground.claims import open_in_terminals
from coatcheck.viewer.guard import Application, Guard, Message, Receive, Send, is_viewer_path

if TYPE_CHECKING:
    from coatcheck.viewer.sources import Sources


class Viewer:
    def __init__(self, workspace: Workspace, server_url: str, upstreams: Mapping[str, str] | None = None) -> None:
        """`upstreams` are for the sessions that its chat starts."""
        self.guard = Guard(self._serve, int(server_url.rpartition(":")[2]))
        self.url = f"{server_url}/?token={self.guard.token}"
        workspace.protect("COATCHECK_VIEWER_TOKEN", self.guard.token)
        self._workspace, self._upstreams = workspace, upstreams or {}
        self._application: Application | None = None
        self._sources: Sources | None = None
        self._opened = ExitStack()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._opened.close()

    def beside(self, gateway: Application) -> Application:
        """Both on one port. A path that neither has goes to the gateway, whose errors an agent can read."""

        async def either(scope: Message, receive: Receive, send: Send) -> None:
            await (self.guard if is_viewer_path(scope["path"]) else gateway)(scope, receive, send)

        return either

    async def _serve(self, scope: Message, receive: Receive, send: Send) -> None:
        application = self._application or await asyncio.to_thread(self._load)
        await application(scope, receive, send)

    def _load(self) -> Application:
        with self._lock:
            from coatcheck.viewer.application import create_app

            self._application = self._application or create_app(self._open_sources)
            return self._application

    def _open_sources(self) -> "Sources":
        """A store that cannot be opened is tried again with the next request."""
        from coatcheck.history.opening import Archive
        from coatcheck.history.overview import Figures
        from coatcheck.history.recording.spooling import deliver_waiting
        from coatcheck.history.stores import open_store
        from coatcheck.viewer.chats import Chats
        from coatcheck.viewer.sources import Sources
        from coatcheck.viewer.viewed_agents import start_chat, startable
        from coatcheck.viewer.viewed_tasks import ViewedTasks

        with self._lock:
            if self._sources is None:
                store = self._opened.enter_context(closing(open_store(self._workspace)))
                deliver_waiting(self._workspace, store)
                archive = Archive(self._workspace, store)
                self._sources = Sources(
                    self._workspace.settings,
                    archive.history,
                    archive.native,
                    archive.records,
                    Figures(store),
                    archive.records_session,
                    archive.clear_records,
                    str(self._workspace.project.path),
                    partial(startable, self._workspace),
                    self._opened.enter_context(closing(Chats(partial(start_chat, self._workspace, self._upstreams)))),
                    partial(open_in_terminals, self._workspace.home),
                    ViewedTasks(self._workspace, store),
                )
            return self._sources


@contextmanager
def host_viewer(workspace: Workspace, port: int) -> Iterator[str]:
    """The viewer alone. Gives its address."""
    server = LoopbackServer(port)
    with closing(Viewer(workspace, server.url)) as viewer:
        try:
            server.start(lambda: nullcontext(viewer.guard))
            server.wait_until_ready()
            yield viewer.url
        finally:
            server.stop()
