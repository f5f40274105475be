"""One HTTP exchange with the agent, over ASGI."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from http import HTTPStatus
from typing import Any

from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import MAX_BODY_BYTES, MIB

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
RawHeaders = Iterable[tuple[bytes, bytes]]

HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "content-length", "content-encoding"}
)
_NOT_FORWARDED = HOP_BY_HOP | {"host", "accept-encoding", "expect", "content-md5"}
_OWN_HEADERS = "x-coatcheck-"
TOO_LARGE = f"the request is over the limit of {MAX_BODY_BYTES // MIB} MiB"


class HungUp(Exception):
    """The agent closed its connection before the reply was complete."""


class AgentConnection:
    """One request from the agent, and the way back to it."""

    def __init__(self, scope: Message, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["raw_path"].decode("latin-1")
        self.query: str = scope["query_string"].decode("latin-1")
        headers = [(name.decode("latin-1"), value.decode(errors="replace")) for name, value in scope["headers"]]
        self.headers = dict(headers)
        self.headers_to_forward = [
            (name, value) for name, value in headers if name not in _NOT_FORWARDED and not name.startswith(_OWN_HEADERS)
        ]
        self.has_replied = False
        self.is_complete = False
        self._receive = receive
        self._send = send

    async def read_body(self) -> bytearray:
        if int(self.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise RequestError(413, TOO_LARGE)
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise HungUp
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                raise RequestError(413, TOO_LARGE)
            if not message.get("more_body"):
                return body

    async def closed(self) -> None:
        """Returns when the agent hangs up, or the reply is complete."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def start(self, status: int, headers: RawHeaders) -> None:
        self.has_replied = True
        await self._send({"type": "http.response.start", "status": status, "headers": list(headers)})

    async def write(self, data: bytes, *, last: bool = False) -> None:
        self.is_complete = last
        if data or last:
            await self._send({"type": "http.response.body", "body": data, "more_body": not last})

    async def reply(self, status: int, headers: RawHeaders, body: bytes) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.write(body, last=True)

    async def refuse(self, status: int, error: JsonObject) -> None:
        headers = [(b"content-type", b"application/json")]
        if status == HTTPStatus.SERVICE_UNAVAILABLE:
            # The connection takes one of the files that the process is short of.
            headers.append((b"connection", b"close"))
        await self.reply(status, headers, jsonio.dumps(error))
