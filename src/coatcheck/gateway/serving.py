"""Serving an ASGI application on loopback from a thread of its own."""

import socket
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from coatcheck.gateway import open_files
from coatcheck.model.errors import CoatcheckError, describe

LOOPBACK = "127.0.0.1"
_BACKLOG = 512
_GRACE_SECONDS = 2
# Longer than any client keeps an idle connection, so that it is never the server that closes one under a request.
_KEEP_ALIVE_SECONDS = 600
# A streamed event needs the interpreter's lock several times, and each time waits this long for a thread that masks.
# At Python's 5 ms, one agent's reply visibly stutters while another's large request is scanned.
_SWITCH_SECONDS = 0.001


class LoopbackServer:
    """The port is bound at once. Connections wait there while the thread imports the server and the application."""

    def __init__(self, port: int, *, max_connections: int | None = None) -> None:
        """With `max_connections` a request's head is bounded too, which the quicker HTTP parser does not do."""
        self._max_connections = max_connections
        try:
            self._socket = socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
        except OSError as error:
            raise CoatcheckError(f"cannot listen on port {port}: {describe(error)}") from None
        self.url = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}"
        self.failure: str | None = None
        self._ready = threading.Event()
        self._server: Any = None
        self._thread: threading.Thread | None = None

    def start(self, application: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        open_files.raise_limit()
        self._thread = threading.Thread(target=self._run, args=(application,), name="server", daemon=True)
        self._thread.start()

    def wait_until_ready(self) -> None:
        self._ready.wait()
        if self.failure:
            raise CoatcheckError(self.failure)

    def stop(self) -> None:
        if self._thread:
            self._ready.wait()
            if self._server:
                self._server.stop()
            self._thread.join()
        self._socket.close()

    def _run(self, application: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            import uvloop

            uvloop.run(self._serve(application))
        except Exception as error:
            self.failure = f"the server stopped: {describe(error)}"
            # Clients are then refused at once, and do not wait for an answer that never comes.
            self._socket.close()
        finally:
            self._ready.set()

    async def _serve(self, application: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        import logging

        import uvicorn

        from coatcheck.gateway.http_server import Protocol, Server

        # The libraries' log lines quote URLs and tracebacks.
        for name in ("uvicorn.error", "asyncio"):
            logging.getLogger(name).disabled = True
        async with application() as app:
            config = uvicorn.Config(
                app,
                interface="asgi3",
                http="h11" if self._max_connections else Protocol,
                limit_concurrency=self._max_connections,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                date_header=False,
                backlog=_BACKLOG,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
            self._server = Server(config)
            self._ready.set()
            await self._server.serve([self._socket])
