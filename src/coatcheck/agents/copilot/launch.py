"""Starting Copilot CLI. A GitHub login, a provider in the variables and those in a file are all routed, as `/model`
can switch between them."""

import json
import re

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.copilot.account import PUBLIC_API, AccountRouting, home_folder, user_settings
from coatcheck.agents.settings_files import read_json
from coatcheck.agents.transcripts.rows import records
from coatcheck.agents.upstreams import route, route_versioned, upstream_name
from coatcheck.model.errors import LaunchError

_LOGIN_URL = "COPILOT_API_URL"
_PROVIDER_URL = "COPILOT_PROVIDER_BASE_URL"
_PROVIDERS_VARIABLE = "COPILOT_PROVIDERS_CONFIG"
_PROVIDERS_FILE = "copilot-providers.json"
# Each uploads the session with its real values, runs it elsewhere, or lets a client choose the provider.
_ELSEWHERE_FLAGS = (
    *("--remote", "--remote-export", "--share-gist", "--connect", "--cloud", "--environment-host", "--ahp-host"),
    *("--server", "--ui-server", "--headless", "--port"),
)


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    arguments, given = invocation.arguments, invocation.env
    if cause := "app" if arguments[:1] == ("app",) else find_flag(arguments, *_ELSEWHERE_FLAGS):
        raise LaunchError(f"`copilot {cause}` runs or shares the session elsewhere, which would bypass the gateway")
    if given.get("COPILOT_PROVIDER_GHES_HOST"):
        raise LaunchError("COPILOT_PROVIDER_GHES_HOST is set, and requests to that server would bypass the gateway")

    settings = user_settings(invocation)
    if own_url := gateway.upstreams.get("copilot") or given.get(_LOGIN_URL) or settings.get("copilotUrl"):
        env = {_LOGIN_URL: route(gateway, "copilot", str(own_url))}
    else:
        env = {_LOGIN_URL: gateway.base("copilot", PUBLIC_API, amend=AccountRouting(invocation))}
    if url := given.get(_PROVIDER_URL):
        kind = given.get("COPILOT_PROVIDER_TYPE", "").strip().lower() or "openai"
        env[_PROVIDER_URL] = _base(gateway, kind, kind, url)
    files = _providers_file(invocation, gateway)
    if files:
        env[_PROVIDERS_VARIABLE] = str(invocation.private / _PROVIDERS_FILE)

    has_proxy = any(name.lower() in ("http_proxy", "https_proxy") for name in given)
    proxy = None if has_proxy else settings.get("proxyUrl")
    own = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), str(proxy)) if proxy else {}
    unexported = () if find_flag(arguments, "--no-remote-export") else ("--no-remote-export",)
    return Launch((*unexported, *arguments), env, files, own)


def _providers_file(invocation: Invocation, gateway: Gateway) -> dict[str, str]:
    """A private copy of the user's, if they have one."""
    chosen = invocation.env.get(_PROVIDERS_VARIABLE, "").strip()
    config = read_json(invocation.folder / chosen if chosen else home_folder(invocation) / "providers.json")
    providers = records(config.get("providers"))
    if len(providers) != len(config.get("providers") or ()):
        raise LaunchError("`providers` in Copilot CLI's providers.json is not a list of providers")
    for provider in providers:
        name = upstream_name(str(provider.get("name")))
        # A provider may have a name that the gateway already uses for another address.
        name = name if name in gateway.upstreams else f"{name}.file"
        provider["baseUrl"] = _base(gateway, name, str(provider.get("type")), str(provider.get("baseUrl", "")))
    return {_PROVIDERS_FILE: json.dumps(config)} if providers else {}


def _base(gateway: Gateway, name: str, kind: str, url: str) -> str:
    if kind == "azure":
        # Copilot CLI builds the API's path from what follows the host.
        root = re.sub(r"(?<![:/])/.*", "", url.strip())
        return route(gateway, name, root) + url.strip().removeprefix(root)
    return route(gateway, name, url) if kind == "anthropic" else route_versioned(gateway, name, url)
