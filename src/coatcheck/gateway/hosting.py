"""A gateway that lives as long as one launch."""

import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from coatcheck.agents.thread_folders import ThreadFolders
from coatcheck.gateway.chain import Chain
from coatcheck.gateway.serving import LoopbackServer
from coatcheck.gateway.sessions import OnRequest, SessionFinder
from coatcheck.gateway.status_line import keep_status_file
from coatcheck.gateway.tally import Tally
from coatcheck.gateway.upstreams import DEFAULT_UPSTREAMS, Upstreams
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.model.audit import AuditedSecret
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.exchange import ExchangeSink
from coatcheck.model.outgoing import Amend
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.audit import Audit
from coatcheck.project.visited import VisitedProjects
from coatcheck.project.workspace import Workspace


class WebApp(Protocol):
    """A web application that shares the gateway's port: the viewer."""

    url: str

    def beside(self, gateway: Any) -> Any:
        """One ASGI application for both."""

    def close(self) -> None: ...


Mount = Callable[[Workspace, str, Mapping[str, str]], WebApp]
"""Makes that application from the workspace, the server's URL and the upstreams that the user chose."""


class HostedGateway:
    """A running gateway, as whoever launches an agent sees it."""

    def __init__(
        self,
        workspace: Workspace,
        upstreams: Mapping[str, str],
        server: LoopbackServer,
        sessions: SessionFinder,
        token: str,
        tally: Tally,
        projects: VisitedProjects,
    ) -> None:
        self.upstreams = {**workspace.settings.upstreams, **upstreams}
        """Those that the user chose."""
        self.agent_variables: dict[str, str] = {}
        """The agent's environment and settings. The proxy and certificates among them apply to this gateway alone."""
        self.server = server
        self.viewer: WebApp | None = None
        self._workspace = workspace
        self._sessions = sessions
        self._routes = Upstreams(token)
        self._tally = tally
        self._projects = projects
        self.bases = {name: self.base(name, url) for name, url in {**DEFAULT_UPSTREAMS, **self.upstreams}.items()}

    def base(self, name: str, url: str, by_header: Mapping[str, str] | None = None, amend: Amend | None = None) -> str:
        """`BASE/rest` goes to `url/rest`. With a header of `by_header`, `BASE/v1/rest` goes to that URL's `/rest`."""
        return self.server.url + self._routes.add(name, url, by_header, amend)

    def relay_base(self) -> str:
        """`RELAY/<a URL in unpadded base64url>/rest` goes to that URL's `/rest`."""
        return self.server.url + self._routes.add_relay()

    def name_session(self, native_id: str) -> None:
        """The agent's id of the session, where the launcher knows it and the wire does not carry it."""
        self._sessions.launch_native_id = native_id

    def name_instance(self, instance: str) -> None:
        self._sessions.instance = instance

    def follow_folders(self, folders: ThreadFolders) -> None:
        """From now on a request belongs to the project of its conversation's folder."""
        self._sessions.thread_folders = folders

    def watch_requests(self, *watchers: OnRequest | None) -> None:
        def tell(session: SessionRef, purpose: Purpose) -> None:
            for watcher in filter(None, watchers):
                watcher(session, purpose)

        self._sessions.on_request = tell

    @contextmanager
    def status_file(self, folder: Path) -> Iterator[Path | None]:
        """A file in the folder that says what the gateway is doing, unless the user has turned that off."""
        if not self._workspace.settings.status_line:
            yield None
            return
        with keep_status_file(folder / "status.txt", self._tally, partial(_exposed, self._projects, time.time())):
            yield folder / "status.txt"

    def _release_quiet_sessions(self, seconds: float) -> None:
        for protection in self._projects.protections:
            protection.release_quiet_sessions(seconds)

    def summary(self, *, expects_requests: bool = True) -> list[str]:
        return [*filter(None, [self.server.failure]), *self._tally.summary(expects_requests=expects_requests)]

    @asynccontextmanager
    async def application(self, sink: ExchangeSink) -> AsyncIterator[Any]:
        from coatcheck.gateway.client import ProviderClient
        from coatcheck.gateway.memory import MemoryKeeper
        from coatcheck.gateway.proxy import Proxy
        from coatcheck.project.settled import SettledRuns

        workspace, client = self._workspace, ProviderClient(self.agent_variables)
        settled = SettledRuns()
        memory = MemoryKeeper(self._release_quiet_sessions, settled.clear)
        try:
            proxy = Proxy(
                self._routes,
                self._sessions,
                self._projects,
                sink,
                self._tally,
                workspace.notify,
                client,
                memory,
                Chain(workspace),
                settled,
            )
            yield self.viewer.beside(proxy) if self.viewer else proxy
        finally:
            if self.viewer:
                self.viewer.close()
            memory.close()
            await client.close()


@contextmanager
def host_gateway(
    workspace: Workspace,
    upstreams: Mapping[str, str],
    *,
    adapter: str | None = None,
    lasting_port: int | None = None,
    sink: ExchangeSink | None = None,
    viewer: Mount | None = None,
) -> Iterator[HostedGateway]:
    """With `lasting_port` the gateway serves many clients, and its base URLs hold after a restart.

    Without a `sink` it has a recorder of its own.
    """
    for_one_agent = lasting_port is None
    token = secrets.token_urlsafe(24) if for_one_agent else workspace.lasting_token
    workspace.protect("COATCHECK_TOKEN", token)
    tally, projects, vault = Tally(), VisitedProjects(workspace), workspace.protection.vault
    sessions = SessionFinder(workspace.project, projects, vault, adapter, launch_is_session=for_one_agent)
    with ExitStack() as stack:
        # Last of all, since the recorder's final scrub may still find one.
        stack.callback(_tally_exposures, projects, tally, time.time())
        recorder = sink or stack.enter_context(open_recorder(workspace))
        server = LoopbackServer(lasting_port or 0)
        stack.callback(server.stop)
        gateway = HostedGateway(workspace, upstreams, server, sessions, token, tally, projects)
        if viewer and workspace.settings.dashboard.enabled:
            gateway.viewer = viewer(workspace, server.url, upstreams)
        server.start(lambda: gateway.application(recorder))
        yield gateway


def _tally_exposures(projects: VisitedProjects, tally: Tally, since: float) -> None:
    # A vault that cannot be read has been reported with each request.
    with suppress(CoatcheckError):
        tally.exposed = _exposed(projects, since)


def _exposed(projects: VisitedProjects, since: float) -> list[AuditedSecret]:
    return [secret for each in projects.protections for secret in Audit(each).exposed(since)]
