"""Starting Codex. Every provider keeps its name, because a thread is listed and resumed by it."""

import json
import re
from collections.abc import Mapping

from coatcheck.agents.arguments import find_flag, find_options, option_value
from coatcheck.agents.codex.config import CONFIG_FLAGS, active_provider, managed_config, user_config
from coatcheck.agents.codex.workspace_routing import ACCOUNT_HEADER, CHATGPT, WorkspaceRouting
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.settings_files import merged, table
from coatcheck.agents.upstreams import OPENAI, route_versioned, upstream_name
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject

# No URL, so that a thread which is resumed on such a provider fails before anything is sent.
_UNROUTABLE = "coatcheck-cannot-route-this-provider"
_VERTEX = "gcp"
_LOCAL_PORTS = {"ollama": "11434", "lmstudio": "1234"}
_ELSEWHERE_COMMANDS = (
    ("agents",),
    ("cloud",),
    ("queue",),
    ("remote-control",),
    ("app",),
    ("app-server", "daemon"),
    ("app-server", "proxy"),
)


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    arguments = invocation.arguments
    _refuse_sessions_elsewhere(arguments)
    config = merged(user_config(invocation), *_managed_layers(invocation))
    active = active_provider(arguments, config)

    # A resumed thread goes back to the provider that it began with, so all of them are routed.
    names = {*table(config, "model_providers"), *({active} & {_VERTEX})} - {"openai"}
    bases = {name: _provider_base(gateway, name, config, invocation.env) or _UNROUTABLE for name in sorted(names)}
    env = {}
    if active in _LOCAL_PORTS:
        port = invocation.env.get("CODEX_OSS_PORT") or _LOCAL_PORTS[active]
        url = invocation.env.get("CODEX_OSS_BASE_URL") or f"http://localhost:{port}/v1"
        env["CODEX_OSS_BASE_URL"] = route_versioned(gateway, active, url)
    elif active != "openai" and bases.get(active, _UNROUTABLE) == _UNROUTABLE:
        raise LaunchError(f"Codex's model_provider is {active!r}, {_why_unroutable(active, config)}")

    # A dotted path cannot spell a name with a dot, and a table would replace the user's earlier flags.
    dotted = ",".join(
        f"{json.dumps(name)}={{base_url={json.dumps(url)}}}" for name, url in bases.items() if "." in name
    )
    first = [f"model_providers={{{dotted}}}"] if dotted else []
    last = [f"openai_base_url={json.dumps(_base(gateway, 'openai', config.get('openai_base_url'), config))}"]
    last += [f"model_providers.{name}.base_url={json.dumps(url)}" for name, url in bases.items() if "." not in name]
    # `/new` reads config.toml again, which may name a new provider by then. A resumed thread refuses any but its own.
    if invocation.on_terminal and {"resume", "fork"}.isdisjoint(arguments):
        last.append(f"model_provider={json.dumps(active)}")
    return Launch(with_overrides(arguments, first, last), env)


def _provider_base(gateway: Gateway, name: str, config: JsonObject, env: Mapping[str, str]) -> str | None:
    """None if the provider's address is not known, or if masking would void its requests."""
    entry = table(config, "model_providers", name)
    if _signs_requests(name, entry):
        return None
    url = entry.get("base_url") or (_vertex_url(entry, env) if name == _VERTEX else None)
    has_openai_login = entry.get("requires_openai_auth") or entry.get("env_key") == "OPENAI_API_KEY"
    return _base(gateway, name, url, config) if url or has_openai_login or name in gateway.upstreams else None


def _base(gateway: Gateway, name: str, own_url: object, config: JsonObject) -> str:
    """With no `own_url`, that of OpenAI."""
    name = upstream_name(name)
    workspace = WorkspaceRouting(str(config.get("chatgpt_base_url") or CHATGPT))
    if own_url:
        return route_versioned(gateway, name, str(own_url), amend=workspace if workspace.covers(str(own_url)) else None)
    if "openai" in gateway.upstreams:
        return route_versioned(gateway, name if name in gateway.upstreams else "openai", OPENAI)
    # With a ChatGPT login Codex keeps to the base URL that it is given, so only this header tells the upstream.
    return route_versioned(gateway, name, f"{OPENAI}/v1", {ACCOUNT_HEADER: f"{CHATGPT}/codex"}, workspace)


def _vertex_url(entry: JsonObject, env: Mapping[str, str]) -> str | None:
    """As Codex builds it, in model-provider/src/gcp/mod.rs."""
    project = str(entry.get("project_id") or env.get("GOOGLE_CLOUD_PROJECT", "")).strip()
    location = str(entry.get("location") or env.get("GOOGLE_CLOUD_LOCATION", "")).strip() or "global"
    if not all(re.fullmatch("[A-Za-z0-9-]+", part) for part in (project, location)):
        return None
    return f"https://aiplatform.googleapis.com/v1/projects/{project}/locations/{location}/publishers/openai/v1"


def _signs_requests(name: str, entry: JsonObject) -> bool:
    return name.startswith("amazon-bedrock") or "aws" in entry


def _why_unroutable(name: str, config: JsonObject) -> str:
    if _signs_requests(name, table(config, "model_providers", name)):
        return "whose requests cannot be routed through the gateway"
    setting = "project_id or base_url" if name == _VERTEX else "base_url"
    return f"whose address is not known. Set its {setting} in config.toml"


def with_overrides(arguments: tuple[str, ...], first: list[str], last: list[str]) -> tuple[str, ...]:
    """Around the user's own `-c` flags, since those after a subcommand can displace those before it."""
    own = find_options(arguments, *CONFIG_FLAGS)
    start, end = (own[0].start, own[-1].end) if own else (0, 0)
    before, after = ([word for override in overrides for word in ("-c", override)] for overrides in (first, last))
    return (*arguments[:start], *before, *arguments[start:end], *after, *arguments[end:])


def _managed_layers(invocation: Invocation) -> list[JsonObject]:
    layers = managed_config(invocation)
    for path, layer in layers.items():
        providers = table(layer, "model_providers")
        if "openai_base_url" in layer or any("base_url" in table(providers, name) for name in providers):
            raise LaunchError(f"the managed configuration in {path} sets a base URL, so Codex would bypass the gateway")
    return list(layers.values())


def _refuse_sessions_elsewhere(arguments: tuple[str, ...]) -> None:
    flags = {index for option in find_options(arguments, *CONFIG_FLAGS) for index in range(option.start, option.end)}
    rest = tuple(word for index, word in enumerate(arguments) if index not in flags)
    command = next((" ".join(words) for words in _ELSEWHERE_COMMANDS if rest[: len(words)] == words), None)
    if "app-server" in rest and option_value(rest, "--listen") not in (None, "stdio://"):
        raise LaunchError("with `app-server --listen`, coatcheck cannot see which project each thread works in")
    if cause := command or find_flag(arguments, "--remote", "--cloud"):
        raise LaunchError(f"`codex {cause}` runs the session in another process, which would bypass the gateway")
