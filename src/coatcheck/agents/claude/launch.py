"""Starting Claude Code. Only `--settings` beats a base URL in the user's or the project's settings."""

import json
from collections.abc import Mapping

from coatcheck.agents.arguments import find_flag, find_options
from coatcheck.agents.claude import bedrock, settings
from coatcheck.agents.claude.settings import is_on
from coatcheck.agents.claude.status_line import status_line
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.upstreams import ANTHROPIC, loopback_exemption, route, route_versioned, vertex_root
from coatcheck.model.errors import LaunchError

_BASE_URL = "ANTHROPIC_BASE_URL"
_FOUNDRY_URL = "ANTHROPIC_FOUNDRY_BASE_URL"
_FOUNDRY_RESOURCE = "ANTHROPIC_FOUNDRY_RESOURCE"
_USE_FOUNDRY = "CLAUDE_CODE_USE_FOUNDRY"
_VERTEX_URL = "ANTHROPIC_VERTEX_BASE_URL"
_USE_VERTEX = "CLAUDE_CODE_USE_VERTEX"
_SOCKET = "ANTHROPIC_UNIX_SOCKET"
_UNROUTABLE = {
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "Claude on AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "Claude on Google Cloud",
    "CLAUDE_CODE_USE_GATEWAY": "a Claude cloud gateway",
}
_ADDRESSES = (_BASE_URL, _FOUNDRY_URL, _FOUNDRY_RESOURCE, _VERTEX_URL, _SOCKET, *bedrock.ADDRESSES)
_ELSEWHERE_FLAGS = (
    "--bg",
    "--background",
    "--cloud",
    "--remote",
    "--environment",
    "--desktop",
    "--remote-control",
    "--rc",
)
_ELSEWHERE_COMMANDS = ("agents", "attach", "daemon", "respawn", "remote-control", "rc", "ultrareview")
_SETTINGS_FILE = "claude-settings.json"


def prepare(invocation: Invocation, gateway: Gateway) -> Launch:
    _refuse_sessions_elsewhere(invocation.arguments)
    managed = _managed_variables(invocation)
    own_settings = settings.flag_settings(invocation)
    own_variables = settings.variables(own_settings)
    trusted = settings.user_variables(invocation) | own_variables
    effective = trusted | settings.project_variables(invocation) | own_variables | managed
    _refuse_other_providers(effective)
    folder_trusted = settings.trusts_folder(invocation)
    moved = next((name for name in _ADDRESSES if effective.get(name) != trusted.get(name)), None)
    if moved and "anthropic" not in gateway.upstreams and not folder_trusted:
        # The gateway would send the login there before Claude Code has asked about the folder.
        raise LaunchError(
            f"this folder's .claude settings set {moved}, and Claude Code does not trust the folder yet. "
            "Trust it in Claude Code first, or pass --upstream anthropic=URL"
        )

    usable = effective if folder_trusted else trusted | managed
    if any(is_on(effective.get(switch)) for switch in bedrock.SWITCHES):
        env = bedrock.routes(invocation, effective, usable, gateway)
    else:
        env = _routes(effective, gateway)
    env |= loopback_exemption(effective)
    # A session that is sent to the background moves to a daemon, which outlives the gateway.
    env["CLAUDE_CODE_DISABLE_AGENT_VIEW"] = "1"
    # Pinned, since Claude Code applies edits to its settings while it runs.
    pinned = dict.fromkeys((*_UNROUTABLE, *bedrock.SWITCHES, _USE_FOUNDRY, _USE_VERTEX), "0") | env
    private_settings = {**own_settings, "env": own_variables | pinned}
    if invocation.status_file:
        # Claude Code runs no status line, whoever set it, until the folder is trusted.
        own_line = settings.chosen(invocation, "statusLine", with_project=True)
        private_settings["statusLine"] = status_line(invocation.status_file, own_line)

    arguments = list(invocation.arguments)
    for option in reversed(find_options(arguments, "--settings")):
        del arguments[option.start : option.end]
    return Launch(
        ("--settings", str(invocation.private / _SETTINGS_FILE), *arguments),
        env,
        {_SETTINGS_FILE: json.dumps(private_settings)},
        usable,
    )


def _routes(effective: Mapping[str, str], gateway: Gateway) -> dict[str, str]:
    if is_on(effective.get(_USE_FOUNDRY)):
        resource = effective.get(_FOUNDRY_RESOURCE)
        url = effective.get(_FOUNDRY_URL) or (resource and f"https://{resource}.services.ai.azure.com/anthropic")
        if not url:
            raise LaunchError(f"{_USE_FOUNDRY} is set, but neither {_FOUNDRY_RESOURCE} nor {_FOUNDRY_URL} is")
        return {_USE_FOUNDRY: "1", _FOUNDRY_URL: route(gateway, "anthropic", url), _FOUNDRY_RESOURCE: ""}
    if is_on(effective.get(_USE_VERTEX)):
        return {_USE_VERTEX: "1", _VERTEX_URL: route_versioned(gateway, "anthropic", _vertex_url(effective))}
    url = effective.get(_BASE_URL) or ANTHROPIC
    env = {_BASE_URL: route(gateway, "anthropic", url)}
    if url.rstrip("/") == ANTHROPIC:
        # Behind any other address Claude Code would load every tool's schema into each request.
        env["ENABLE_TOOL_SEARCH"] = effective.get("ENABLE_TOOL_SEARCH", "true")
    return env


def _vertex_url(effective: Mapping[str, str]) -> str:
    if url := effective.get(_VERTEX_URL):
        return url
    region = effective.get("CLOUD_ML_REGION")
    if not region or any(value != region for name, value in effective.items() if name.startswith("VERTEX_REGION_")):
        raise LaunchError(
            f"{_USE_VERTEX} is set, and the gateway can route Vertex AI only to one region: "
            "set CLOUD_ML_REGION, and no VERTEX_REGION_* that differs"
        )
    return f"{vertex_root(region)}/v1"


def _managed_variables(invocation: Invocation) -> dict[str, str]:
    found: dict[str, str] = {}
    for path, variables in settings.managed_variables(invocation).items():
        if name := next((name for name in _ADDRESSES if name in variables), None):
            raise LaunchError(f"the managed settings in {path} set {name}, so Claude Code would bypass the gateway")
        found |= variables
    exemption = {name: found[name] for name in loopback_exemption({}) if name in found}
    if not exemption.items() <= loopback_exemption(found).items():
        raise LaunchError("managed settings leave 127.0.0.1 out of NO_PROXY, so a proxy could get unmasked requests")
    return found


def _refuse_other_providers(effective: Mapping[str, str]) -> None:
    for name, provider in _UNROUTABLE.items():
        if is_on(effective.get(name)):
            raise LaunchError(f"{name} is set, and requests to {provider} would bypass the gateway")
    if effective.get(_SOCKET):
        raise LaunchError(f"{_SOCKET} is set, and requests through that socket would bypass the gateway")


def _refuse_sessions_elsewhere(arguments: tuple[str, ...]) -> None:
    command = next((word for word in arguments[:1] if word in _ELSEWHERE_COMMANDS), None)
    if cause := command or find_flag(arguments, *_ELSEWHERE_FLAGS):
        raise LaunchError(f"`claude {cause}` runs or shares the session elsewhere, which would bypass the gateway")
