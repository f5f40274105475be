"""Hosting the viewer. Until its first admitted request it is only a token: FastAPI and the store are loaded then."""

import asyncio
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from coatcheck.gateway.serving import LoopbackServer
from coatcheck.project.workspace import Workspace
from coatcheck.viewer.guard import Application, Message, Receive, Send, ViewerGuard, is_viewer_path

if TYPE_CHECKING:
    from coatcheck.viewer.sources import ViewerSources


class Viewer:
    """The guarded web app of one workspace, to serve alone or beside the gateway."""

    def __init__(self, workspace: Workspace, server_url: str, upstreams: Mapping[str, str] | None = None) -> None:
        """`upstreams` are for the sessions that its chat starts."""
        self.guard = ViewerGuard(self._serve, int(server_url.rpartition(":")[2]))
        self.url = f"{server_url}/?token={self.guard.token}"
        workspace.protect("COATCHECK_VIEWER_TOKEN", self.guard.token)
        self._workspace, self._upstreams = workspace, upstreams or {}
        self._application: Application | None = None
        self._sources: ViewerSources | None = None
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

    def _open_sources(self) -> "ViewerSources":
        """A store that cannot be opened is tried again with the next request."""
        from coatcheck.history.stores import open_store
        from coatcheck.viewer.sources import ViewerSources

        with self._lock:
            if self._sources is None:
                with ExitStack() as stack:
                    store = stack.enter_context(closing(open_store(self._workspace)))
                    self._sources = stack.enter_context(closing(ViewerSources(self._workspace, store, self._upstreams)))
                    self._opened = stack.pop_all()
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
