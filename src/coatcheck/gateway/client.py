"""The connection to providers. No other module knows the HTTP library."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from urllib.request import getproxies, proxy_bypass, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import truststore
from yarl import URL

from coatcheck.gateway.http import HOP_BY_HOP
from coatcheck.model.errors import NotSentError, RequestError
from coatcheck.model.outgoing import Outgoing

_CONNECT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 30
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PROXY_KINDS = ("http", "https", "no")
_REDIRECTS = (301, 302, 303, 307, 308)
_LOGIN_REFUSALS = (401, 403)
# Where people behind a company's proxy have told their agents about its certificate.
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
_LONGEST_HEADER = 65536
_BEFORE_SENDING = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)


@dataclass(frozen=True, slots=True, repr=False)
class ProviderReply:
    """A reply whose body is still arriving."""

    status: int
    headers: list[tuple[bytes, bytes]]
    """Those that still hold once the body is decoded and sent on."""
    chunks: AsyncIterator[bytes]


class ProviderClient:
    """Honours `HTTPS_PROXY` and the system's certificates. How long a reply may take is the agent's business.

    `agent_variables` come before the environment. They are read at the first request, since a launch takes them from
    its agent's settings after the gateway is up.
    """

    def __init__(self, agent_variables: Mapping[str, str]) -> None:
        self._proxy_for = cache(partial(_proxy_for, agent_variables))
        self._trust = cache(partial(_trust, agent_variables))
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            timeout=aiohttp.ClientTimeout(total=None, connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("accept", "content-type", "user-agent"),
            max_field_size=_LONGEST_HEADER,
        )

    @asynccontextmanager
    async def send(self, outgoing: Outgoing) -> AsyncIterator[ProviderReply]:
        """Leaving the block closes the request, whether or not the reply was read."""
        if outgoing.amend:
            try:
                outgoing = await outgoing.amend(outgoing, self.fetch)
            except RequestError as error:
                raise NotSentError(error.status, str(error)) from None
        with _reported("cannot reach the provider"):
            url = URL(outgoing.url, encoded=True)
            response = await self._session.request(
                outgoing.method,
                url,
                headers=[*outgoing.headers, ("accept-encoding", "gzip")],
                data=outgoing.body or None,
                allow_redirects=False,
                proxy=self._proxy_for(url.origin()),
                ssl=self._trust() if url.scheme == "https" else True,
            )
        async with response:
            # The agent would follow a redirect by itself, with the request as it was before masking.
            if response.status in _REDIRECTS:
                raise RequestError(502, f"{url.host} redirects elsewhere: make that address the upstream")
            headers = [(name.lower(), value) for name, value in response.raw_headers]
            if outgoing.on_login_refused and response.status in _LOGIN_REFUSALS:
                outgoing.on_login_refused(response.status, dict(headers))
            yield ProviderReply(
                response.status, [h for h in headers if h[0].decode() not in HOP_BY_HOP], _read(response)
            )

    async def fetch(self, outgoing: Outgoing) -> tuple[int, bytes]:
        """The status and the whole body of a small reply."""
        with _reported("cannot reach the provider"):
            async with asyncio.timeout(_CONNECT_SECONDS), self.send(outgoing) as reply:
                return reply.status, b"".join([chunk async for chunk in reply.chunks])

    async def close(self) -> None:
        await self._session.close()


def _proxy_for(agent_variables: Mapping[str, str], origin: URL) -> str | None:
    """aiohttp's own reading of the environment would also send the logins of `~/.netrc`."""
    own = {scheme: value for scheme in _PROXY_KINDS if (value := _proxy_variable(agent_variables, scheme)) is not None}
    proxies = getproxies() | own
    is_exempt = proxy_bypass_environment(origin.authority, proxies) if own else proxy_bypass(origin.authority)
    if origin.host in _LOOPBACK or is_exempt:
        return None
    proxy = proxies.get(origin.scheme) or proxies.get("all")
    if proxy and proxy.startswith("socks"):
        raise NotSentError(502, "a SOCKS proxy cannot be used: set HTTPS_PROXY to an http:// one")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _proxy_variable(variables: Mapping[str, str], kind: str) -> str | None:
    return variables.get(f"{kind}_proxy", variables.get(f"{kind.upper()}_PROXY"))


def _trust(agent_variables: Mapping[str, str]) -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for file in filter(None, map({**os.environ, **agent_variables}.get, _CERTIFICATE_VARIABLES)):
        # The agents, too, carry on without a file that they cannot load.
        with suppress(OSError):
            context.load_verify_locations(file)
    return context


async def _read(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    with _reported("the provider's reply broke off"):
        while chunk := await response.content.readany():
            yield chunk


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        # Only a failure to connect has a message that is sure to quote nothing from the exchange.
        cause = f"{error.host}: {error.os_error}" if isinstance(error, aiohttp.ClientConnectorError) else ""
        kind = NotSentError if isinstance(error, _BEFORE_SENDING) else RequestError
        raise kind(502, f"{what}: {cause or type(error).__name__}") from None
