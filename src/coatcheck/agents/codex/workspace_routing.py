"""Sending a ChatGPT login's requests to its workspace's own backend, as data residency requires.

Codex looks that backend up only when it talks to ChatGPT directly (`workspace_routing.rs` in openai/codex). Behind the
gateway it does not, so the gateway makes the same look-up, and like Codex sends nothing if that fails.
"""

from dataclasses import replace
from http import HTTPStatus
from urllib.parse import urlsplit

from coatcheck.agents.requests import dig
from coatcheck.agents.upstreams import look_up, origin, with_origin
from coatcheck.model.errors import RequestError
from coatcheck.model.outgoing import Fetch, Outgoing

CHATGPT = "https://chatgpt.com/backend-api"
ACCOUNT_HEADER = "chatgpt-account-id"

_ROUTING_HEADER = "x-openai-account-routing-override"
_UNCONSTRAINED = "NO_CONSTRAINT"
_LOGIN_HEADERS = ("authorization", ACCOUNT_HEADER, "user-agent", "originator", "x-openai-fedramp")


class WorkspaceRouting:
    """An `Amend`. `chatgpt_url` is Codex's `chatgpt_base_url`, which answers the look-up."""

    def __init__(self, chatgpt_url: str) -> None:
        self._chatgpt_url = chatgpt_url.rstrip("/")
        self._found: dict[tuple[str, str | None], tuple[str, str]] = {}

    def covers(self, url: str) -> bool:
        """Whether Codex would apply the routing to a base URL of the user's."""
        return url.startswith("https://") and origin(url) in (origin(CHATGPT), origin(self._chatgpt_url))

    async def __call__(self, request: Outgoing, fetch: Fetch) -> Outgoing:
        if not (account := request.header(ACCOUNT_HEADER)):
            return request
        login = account, request.header("authorization")
        if login not in self._found:
            self._found[login] = await self._discover(account, request, fetch)
        backend, region = self._found[login]
        routing = [] if region == _UNCONSTRAINED else [(_ROUTING_HEADER, region)]
        headers = request.headers_without(_ROUTING_HEADER) + routing
        return replace(request, url=with_origin(request.url, backend), headers=headers)

    async def _discover(self, account: str, request: Outgoing, fetch: Fetch) -> tuple[str, str]:
        """The backend's origin, and the value of the routing header."""
        base = f"{self._chatgpt_url}/backend-api" if self._chatgpt_url == origin(CHATGPT) else self._chatgpt_url
        url = f"{base}/{'wham' if '/backend-api' in base else 'api/codex'}/accounts/check"
        headers = [(name, value) for name, value in request.headers if name in _LOGIN_HEADERS]
        accounts = dig(await look_up("the ChatGPT workspace's backend", url, headers, fetch), "accounts")
        entries = [each for each in accounts if dig(each, "id") == account] if isinstance(accounts, list) else []
        match entries:
            case [{"workspace_backend_origin": str(backend), "account_routing_override": str(region)}] if (
                region.isidentifier()
            ):
                if backend == _UNCONSTRAINED:
                    return origin(base), region
                if backend.startswith("https://") and urlsplit(backend).hostname:
                    return origin(backend), region
        raise RequestError(HTTPStatus.BAD_GATEWAY, "ChatGPT did not name this workspace's backend, so nothing was sent")
