"""Who may use the gateway, and where each request goes."""

import base64
import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from coatcheck.model.errors import ConfigError, RequestError
from coatcheck.model.outgoing import Amend

DEFAULT_UPSTREAMS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com",
    "gemini": "https://generativelanguage.googleapis.com",
}
PATH_PREFIX = "/s/"

_RELAY = "~"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_PATH = re.compile(rf"{PATH_PREFIX}(?P<token>[^/]*)/?(?P<name>[^/]*)(?P<rest>.*)", re.DOTALL)
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True, repr=False)
class Target:
    """Where one request goes."""

    upstream: str
    base_url: str
    path: str
    """What follows the base, still percent-encoded."""
    amend: Amend | None = None

    @property
    def name(self) -> str:
        """The upstream's name, or its host if the agent chose it in mid-session."""
        return urlsplit(self.base_url).hostname or "" if self.upstream == _RELAY else self.upstream


class Upstreams:
    """The providers behind one gateway, and the token that its base URLs hold."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._urls: dict[str, tuple[str, Mapping[str, str], Amend | None]] = {}
        self._relays = False

    def add(self, name: str, url: str, by_header: Mapping[str, str] | None = None, amend: Amend | None = None) -> str:
        """Returns the path of its base. A request with a header of `by_header` goes to that header's URL."""
        if not _NAME.fullmatch(name):
            raise ConfigError("an upstream's name takes only letters, digits, dots, hyphens and underscores")
        if not all(map(_is_web_url, (url, *(by_header or {}).values()))):
            raise ConfigError(f"upstream {name} needs a URL that starts with http:// or https://")
        self._urls[name] = url, by_header or {}, amend
        return f"{PATH_PREFIX}{self._token}/{name}"

    def add_relay(self) -> str:
        """Returns a path that takes the upstream from its next segment, for providers chosen in mid-session."""
        self._relays = True
        return f"{PATH_PREFIX}{self._token}/{_RELAY}"

    def admit(self, path: str, headers: Mapping[str, str]) -> Target:
        # A web page can reach loopback too: directly, with an Origin, or by pointing a name of its own at it.
        if not _LOOPBACK_HOST.fullmatch(headers.get("host", "")):
            raise RequestError(403, "the gateway answers only to a loopback Host")
        if "origin" in headers:
            raise RequestError(403, "the gateway does not answer requests from a browser")
        parts = _PATH.fullmatch(path)
        if not parts or not hmac.compare_digest(parts["token"].encode(), self._token.encode()):
            raise RequestError(401, "the base URL's token is missing or wrong")
        if parts["name"] == _RELAY and self._relays:
            return _relayed(parts["rest"])
        if parts["name"] not in self._urls:
            raise RequestError(404, f"no such upstream; there are {', '.join(self._urls)}")
        url, by_header, amend = self._urls[parts["name"]]
        for header, other_url in by_header.items():
            if header in headers:
                return Target(parts["name"], other_url, re.sub("^/v1(?=/)", "", parts["rest"]), amend)
        return Target(parts["name"], url, parts["rest"], amend)


def upstream_named_in(path: str) -> str:
    parts = _PATH.fullmatch(path)
    return parts["name"] if parts else ""


def _relayed(path: str) -> Target:
    encoded, slash, rest = path.removeprefix("/").partition("/")
    try:
        url = base64.urlsafe_b64decode(encoded + "==").decode()
    except ValueError:
        url = ""
    if not _is_web_url(url):
        raise RequestError(404, "the path does not name a provider's URL")
    return Target(_RELAY, url, slash + rest)


def _is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
