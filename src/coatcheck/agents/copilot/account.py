"""Copilot CLI's files, and where a GitHub login's requests go: that differs by plan and by enterprise."""

from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from coatcheck.agents.arguments import option_value
from coatcheck.agents.contract import Invocation
from coatcheck.agents.requests import dig
from coatcheck.agents.settings_files import merged, read_json
from coatcheck.agents.upstreams import look_up, origin
from coatcheck.model.errors import RequestError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.outgoing import Fetch, Outgoing

PUBLIC_API = "https://api.githubcopilot.com"

_TOKEN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")


def home_folder(invocation: Invocation) -> Path:
    chosen = option_value(invocation.arguments, "--config-dir") or invocation.env.get("COPILOT_HOME")
    return invocation.folder / chosen if chosen else invocation.home / ".copilot"


def user_settings(invocation: Invocation) -> JsonObject:
    """Earlier releases kept the settings in the file that now has only the state."""
    return merged(*(read_json(home_folder(invocation) / name) for name in ("config.json", "settings.json")))


class AccountRouting:
    """An `Amend` that asks GitHub for the account's own address, as Copilot CLI does when it is given none."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        self._found: dict[str, str] = {}

    async def __call__(self, request: Outgoing, fetch: Fetch) -> Outgoing:
        login = request.header("authorization") or ""
        if login not in self._found:
            url = f"{self._github_api(login)}/copilot_internal/user"
            headers = [("authorization", login), ("user-agent", request.header("user-agent") or "coatcheck")]
            address = dig(await look_up("this Copilot account's address", url, headers, fetch), "endpoints", "api")
            if not isinstance(address, str) or not address:
                raise RequestError(
                    HTTPStatus.BAD_GATEWAY, "GitHub did not name this account's address, so nothing was sent"
                )
            self._found[login] = address.rstrip("/")
        return replace(request, url=self._found[login] + request.url.removeprefix(PUBLIC_API))

    def _github_api(self, login: str) -> str:
        """Of the host that issued the token. The state is read now, since `/login` can change it."""
        env = self._invocation.env
        if mock := env.get("COPILOT_DEBUG_GITHUB_API_URL"):
            return origin(mock)
        host = env.get("COPILOT_GH_HOST") or env.get("GH_HOST") or "github.com"
        if login.rpartition(" ")[2] not in map(env.get, _TOKEN_VARIABLES):
            host = str(dig(user_settings(self._invocation), "lastLoggedInUser", "host") or host)
        return f"https://api.{host.removeprefix('https://').rstrip('/')}"
