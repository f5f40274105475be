"""What every request passes before the MCP SDK sees it."""

import time
from collections import deque
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from coatcheck.bridge.credential import BridgeCredential
from coatcheck.model.bridge import Call
from coatcheck.model.errors import RequestError
from coatcheck.model.limits import MIB

MAX_REQUEST_BYTES = 2 * MIB
MAX_PENDING_REQUESTS = 16
MAX_REQUESTS_A_MINUTE = 600
CALL_KEY = "coatcheck.call"

_BODY_SECONDS = 30
_CHECK_SECONDS = 0.1
_INVALID_REQUEST = -32600
_NOT_VALID = "the credential is missing, wrong, expired or revoked"
_TOO_LARGE = f"the request is over the limit of {MAX_REQUEST_BYTES // MIB} MiB"


class BridgeGuard:
    def __init__(self, inner: ASGIApp, url: str, credential: BridgeCredential) -> None:
        self._inner, self._credential = inner, credential
        self._url = urlsplit(url)
        self._pending = 0
        self._arrivals: deque[float] = deque(maxlen=MAX_REQUESTS_A_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            call = self._admit(scope)
            self._pending += 1
            try:
                await self._serve({**scope, CALL_KEY: call}, receive, send)
            finally:
                call.ended.set()
                self._pending -= 1
        except RequestError as error:
            body = {"jsonrpc": "2.0", "id": None, "error": {"code": _INVALID_REQUEST, "message": str(error)}}
            headers = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}}.get(error.status)
            await JSONResponse(body, error.status, headers)(scope, receive, send)

    def _admit(self, scope: Scope) -> Call:
        headers = Headers(scope=scope)
        if headers.getlist("host") != [self._url.netloc]:
            raise RequestError(421, "the Host header is not this bridge's")
        if headers.getlist("origin") not in ([], [f"http://{self._url.netloc}"]):
            raise RequestError(403, "a web page may not call the bridge")
        # Before authentication, or a client that looks for OAuth metadata would take a 401 for a wish to log in.
        if scope["path"] != self._url.path:
            raise RequestError(404, "there is nothing at this path")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        grant = self._credential.admit(token.strip().encode("latin-1")) if scheme.lower() == "bearer" else None
        if grant is None:
            raise RequestError(401, _NOT_VALID)
        if scope["method"] != "POST":
            raise RequestError(405, "the bridge keeps no session and no stream: use POST")
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise RequestError(413, _TOO_LARGE)
        if self._pending >= MAX_PENDING_REQUESTS:
            raise RequestError(429, f"{MAX_PENDING_REQUESTS} requests are pending, which is the limit")
        now = time.monotonic()
        if len(self._arrivals) == MAX_REQUESTS_A_MINUTE and now - self._arrivals[0] < 60:
            raise RequestError(429, f"the limit is {MAX_REQUESTS_A_MINUTE} requests a minute")
        self._arrivals.append(now)
        return Call(grant)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The reply is held until it is whole, so that none leaves after the credential has gone."""
        reply: list[Message] = []
        async with anyio.create_task_group() as group:

            async def end_with_credential() -> None:
                while self._credential.holds():
                    await anyio.sleep(_CHECK_SECONDS)
                group.cancel_scope.cancel()

            async def end_with_caller() -> None:
                await receive()
                group.cancel_scope.cancel()

            group.start_soon(end_with_credential)
            body = None
            with anyio.move_on_after(_BODY_SECONDS):
                body = await _read(receive)
            if body is not None and len(body) <= MAX_REQUEST_BYTES:
                group.start_soon(end_with_caller)
                reply = await self._exchange(scope, body)
            group.cancel_scope.cancel()
        if not self._credential.holds():
            raise RequestError(401, _NOT_VALID)
        if body and len(body) > MAX_REQUEST_BYTES:
            raise RequestError(413, _TOO_LARGE)
        if not reply:
            raise RequestError(408, "the request did not arrive whole")
        for message in reply:
            await send(message)

    async def _exchange(self, scope: Scope, body: bytes) -> list[Message]:
        unread: list[Message] = [{"type": "http.request", "body": body}]
        reply: list[Message] = []

        async def receive() -> Message:
            if not unread:
                await anyio.sleep_forever()
            return unread.pop()

        async def send(message: Message) -> None:
            reply.append(message)

        await self._inner(scope, receive, send)
        return reply


async def _read(receive: Receive) -> bytes | None:
    """Stops as soon as the body is over the limit. None if the caller hung up."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MAX_REQUEST_BYTES or not message.get("more_body"):
            return bytes(body)
    return None
