"""Choosing where a provider's traffic goes: the user's choice, else the agent's base URL, else the vendor."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlsplit

from coatcheck.agents.contract import Gateway
from coatcheck.model.errors import LaunchError, RequestError
from coatcheck.model.jsonio import Json, loads_or_none
from coatcheck.model.outgoing import Amend, Fetch, Outgoing
from coatcheck.model.sessions import stable_id

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com"
GEMINI = "https://generativelanguage.googleapis.com"


def route(gateway: Gateway, name: str, url: str) -> str:
    """The base URL to give an agent that would have used `url`, an API's root."""
    return gateway.base(name, gateway.upstreams.get(name) or checked_url(name, url))


def route_versioned(
    gateway: Gateway, name: str, url: str, by_header: Mapping[str, str] | None = None, amend: Amend | None = None
) -> str:
    """The same for OpenAI's kind of base URL, which includes the version, if the server has one."""
    if chosen := gateway.upstreams.get(name):
        return gateway.base(name, chosen) + "/v1"
    url = checked_url(name, url)
    root = url.removesuffix("/v1")
    return gateway.base(name, root, by_header, amend) + url.removeprefix(root)


def upstream_name(provider: str) -> str:
    """For a provider of the user's, whose name becomes part of a URL."""
    return provider if re.fullmatch(r"[A-Za-z0-9][\w.-]*", provider, re.ASCII) else f"provider-{stable_id(provider)}"


def vertex_root(region: str) -> str:
    if region in ("us", "eu"):
        return f"https://aiplatform.{region}.rep.googleapis.com"
    if not re.fullmatch("[a-z0-9-]*", region):
        raise LaunchError("the region that is set for Vertex AI is not the name of a region")
    prefix = "" if region in ("", "global") else f"{region}-"
    return f"https://{prefix}aiplatform.googleapis.com"


def origin(url: str) -> str:
    """Safe to print: a URL's user, path and query may all hold tokens."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def with_origin(url: str, new_origin: str) -> str:
    return new_origin + urlsplit(url)._replace(scheme="", netloc="").geturl()


async def look_up(what: str, url: str, headers: list[tuple[str, str]], fetch: Fetch) -> Json:
    """Asks a vendor where an account's requests go. `what` names that for the user."""
    status, body = await fetch(Outgoing("GET", url, headers, b""))
    if status != HTTPStatus.OK:
        # On a 401 the agent refreshes its login and tries again.
        passed_on = status if status == HTTPStatus.UNAUTHORIZED else HTTPStatus.BAD_GATEWAY
        raise RequestError(passed_on, f"cannot look up {what} (HTTP {status}), so nothing was sent")
    return loads_or_none(body)


def loopback_exemption(env: Mapping[str, str]) -> dict[str, str]:
    """Without it an HTTP proxy would get the agent's requests before they are masked."""
    exemptions = {}
    for name, other in (("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")):
        hosts = (env.get(name) or env.get(other) or "").strip()
        exempt = hosts == "*" or "127.0.0.1" in hosts.split(",")
        exemptions[name] = hosts if exempt else f"{hosts},127.0.0.1".lstrip(",")
    return exemptions


def checked_url(name: str, url: str) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = None
    if not (parts and parts.scheme in ("http", "https") and parts.hostname):
        raise LaunchError(f"the base URL that is set for {name} does not start with http:// or https:// and a host")
    return url
