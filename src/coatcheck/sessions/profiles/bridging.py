"""A bridge that lives as long as one generation."""

import secrets
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from coatcheck.bridge.credential import BridgeCredential
from coatcheck.gateway.serving import LoopbackServer
from coatcheck.model.bridge import HISTORY_TOOLS, TOKEN_VARIABLE, Bridge, Grant, Tool
from coatcheck.model.errors import ConfigError
from coatcheck.project.workspace import Workspace

if TYPE_CHECKING:
    from coatcheck.history.reader import History

_MAX_CONNECTIONS = 128


def tool_names() -> tuple[str, ...]:
    """Those that a profile may choose."""
    return HISTORY_TOOLS


@dataclass(frozen=True, slots=True)
class _HostedBridge:
    url: str
    token: str = field(repr=False)
    credential: BridgeCredential

    def bind_session(self, session_id: str, leaving: str | None = None) -> None:
        self.credential.bind_session(session_id, leaving)

    def revoke(self) -> None:
        self.credential.revoke()


@contextmanager
def host_bridge(
    workspace: Workspace,
    *,
    adapter: str,
    instance: str,
    generation: str,
    tools: Iterable[str],
    session_id: str | None = None,
    extra_tools: Sequence[Tool] = (),
    is_running: Callable[[], bool] = lambda: True,
) -> Iterator[Bridge]:
    """Binds a free port and returns at once. The caller gets `tools`, from `tool_names`, and all the `extra_tools`.

    The credential is renewed only while `is_running` says that the generation's agent is.
    """
    chosen = frozenset(tools)
    if not chosen <= set(tool_names()):
        raise ConfigError(f"a bridge tool must be one of {', '.join(tool_names())}")
    grant = Grant(adapter, instance, generation, chosen | {tool.name for tool in extra_tools}, session_id)
    token = secrets.token_urlsafe(32)
    workspace.protect(TOKEN_VARIABLE, token)
    credential = BridgeCredential(token, grant, is_running)
    with ExitStack() as stack:
        server = LoopbackServer(0, max_connections=_MAX_CONNECTIONS)
        stack.callback(server.stop)
        stack.callback(credential.revoke)
        url = f"{server.url}/mcp"
        server.start(lambda: _application(workspace, url, credential, extra_tools))
        yield _HostedBridge(url, token, credential)


@asynccontextmanager
async def _application(
    workspace: Workspace, url: str, credential: BridgeCredential, extra_tools: Sequence[Tool]
) -> AsyncIterator[Any]:
    from coatcheck.bridge.history_tools import HistoryTools
    from coatcheck.bridge.server import application
    from coatcheck.bridge.toolbox import Toolbox
    from coatcheck.history.opening import open_archive

    opened, lock = ExitStack(), threading.Lock()

    # On first use, so that a store that cannot be opened fails a call and not the agent's start.
    @cache
    def history() -> "History":
        with lock:
            return opened.enter_context(open_archive(workspace)).history

    tools = [*HistoryTools(history, workspace.project).tools, *extra_tools]
    with opened:
        async with application(url, credential, Toolbox(tools, workspace.settings.placeholder_prefix)) as app:
            yield app
