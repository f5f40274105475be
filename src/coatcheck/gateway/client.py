"""The connection to providers. No other module knows the HTTP library."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from coatcheck.model.errors import RequestError

HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authenticate", "proxy-authorization", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "content-length", "content-encoding"}
)
_CONNECT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 30
_LOOPBACK = ("all://127.0.0.1", "all://localhost", "all://[::1]")


@dataclass(frozen=True, slots=True, repr=False)
class Outgoing:
    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes


@dataclass(frozen=True, slots=True, repr=False)
class Reply:
    status: int
    headers: list[tuple[bytes, bytes]]
    """Those that still hold once the body is decoded and sent on."""
    chunks: AsyncIterator[bytes]


class ProviderClient:
    """Honours `HTTPS_PROXY` and the system's certificates. How long a reply may take is the agent's business."""

    def __init__(self) -> None:
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            mounts=dict.fromkeys(_LOOPBACK),
        )

    @asynccontextmanager
    async def send(self, outgoing: Outgoing) -> AsyncIterator[Reply]:
        """Leaving the block closes the request, whether or not the reply was read."""
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in outgoing.headers]
        with _reported("cannot reach the provider"):
            request = httpx2.Request(outgoing.method, outgoing.url, headers=headers, content=outgoing.body or None)
            response = await self._client.send(request, stream=True)
        try:
            # The agent would follow a redirect by itself, with the request as it was before masking.
            if response.has_redirect_location:
                raise RequestError(502, f"{request.url.host} redirects elsewhere: make that address the upstream")
            kept = [(name.lower(), value) for name, value in response.headers.raw]
            yield Reply(response.status_code, [h for h in kept if h[0].decode() not in HOP_BY_HOP], _read(response))
        finally:
            await response.aclose()

    async def close(self) -> None:
        await self._client.aclose()


async def _read(response: httpx2.Response) -> AsyncIterator[bytes]:
    with _reported("the provider's reply broke off"):
        async for chunk in response.aiter_bytes():
            yield chunk


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # Only a failure to connect has a message that is sure to quote nothing from the exchange.
        cause = str(error) if isinstance(error, httpx2.ConnectError) else ""
        raise RequestError(502, f"{what}: {cause or type(error).__name__}") from None
