"""uvicorn, with two changes."""

import asyncio
import re
import socket

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_HTTP2_OFFER = re.compile(rb"\A(?P<before>[A-Z]+ /[^\r]*(?:\r\n[^\r]+)*?)\r\n(?i:upgrade: *h2c)(?=\r\n)")


class Protocol(HttpToolsProtocol):
    """Java's client and `curl --http2` offer HTTP/2, and the parser drops the body of a request that does."""

    def data_received(self, data: bytes) -> None:
        offer = _HTTP2_OFFER.match(data)
        super().data_received(offer["before"] + data[offer.end() :] if offer else data)


class Server(uvicorn.Server):
    """Stops at once when it is idle. uvicorn's own polls and then sleeps, which a user sees at each exit."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        """From any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._stopping.set)

    async def main_loop(self) -> None:
        await self._stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.server_state.tasks:
            await super().shutdown(sockets)
            return
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
