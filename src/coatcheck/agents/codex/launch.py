"""Starting Codex. Every provider keeps its name, because a thread is listed and resumed by it."""

import json
import re

from coatcheck.agents.arguments import find_flag, find_options, option_value
from coatcheck.agents.codex.config import CONFIG_FLAGS, managed_config, user_config
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.settings_files import merged, table
from coatcheck.agents.upstreams import OPENAI, route_versioned
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import stable_id

# With a ChatGPT login Codex keeps to the base URL that it is given, so only this header tells the upstream.
_CHATGPT = {"chatgpt-account-id": "https://chatgpt.com/backend-api/codex"}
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
    if arguments[:1] == ("sandbox",):  # It asks no model, and a `-c` in it may be the sandboxed command's.
        return Launch(arguments)
    config = merged(user_config(invocation), *_managed_layers(invocation))
    providers = {name: table(config, "model_providers", name) for name in table(config, "model_providers")}
    active = _active_provider(arguments, config)

    # A resumed thread goes back to the provider that it began with, so all of them are routed.
    bases = {
        name: _base(gateway, name, entry.get("base_url")) for name, entry in providers.items() if _is_plain(name, entry)
    }
    env = {}
    if active in _LOCAL_PORTS:
        port = invocation.env.get("CODEX_OSS_PORT") or _LOCAL_PORTS[active]
        url = invocation.env.get("CODEX_OSS_BASE_URL") or f"http://localhost:{port}/v1"
        env["CODEX_OSS_BASE_URL"] = route_versioned(gateway, active, url)
    elif active != "openai" and active not in bases:
        raise LaunchError(f"Codex's model_provider is {active!r}, whose requests cannot be routed through the gateway")

    # A dotted path cannot spell a name with a dot, and a table would replace the user's earlier flags.
    dotted = ",".join(
        f"{json.dumps(name)}={{base_url={json.dumps(url)}}}" for name, url in bases.items() if "." in name
    )
    first = [f"model_providers={{{dotted}}}"] if dotted else []
    last = [f"openai_base_url={json.dumps(_base(gateway, 'openai', config.get('openai_base_url')))}"]
    last += [f"model_providers.{name}.base_url={json.dumps(url)}" for name, url in bases.items() if "." not in name]
    return Launch(with_overrides(arguments, first, last), env)


def _base(gateway: Gateway, name: str, own_url: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
        name = f"provider-{stable_id(name)}"  # It becomes part of a URL.
    if own_url:
        return route_versioned(gateway, name, str(own_url))
    if "openai" in gateway.upstreams:
        return route_versioned(gateway, name if name in gateway.upstreams else "openai", OPENAI)
    return route_versioned(gateway, name, f"{OPENAI}/v1", _CHATGPT)


def _is_plain(name: str, entry: JsonObject) -> bool:
    """Bedrock signs each body, so that masking would void the request."""
    return name != "openai" and not name.startswith("amazon-bedrock") and "aws" not in entry


def _active_provider(arguments: tuple[str, ...], config: JsonObject) -> str:
    if not find_flag(arguments, "--oss"):
        return str(config.get("model_provider", "openai"))
    provider = option_value(arguments, "--local-provider") or config.get("oss_provider")
    if not provider:
        raise LaunchError("with --oss, add --local-provider ollama or lmstudio, so that the gateway knows its upstream")
    return str(provider)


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
    if cause := command or find_flag(arguments, "--remote", "--cloud"):
        raise LaunchError(f"`codex {cause}` runs the session in another process, which would bypass the gateway")
