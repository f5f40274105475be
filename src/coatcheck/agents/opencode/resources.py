"""opencode's skills, context and MCP servers. Its login is in its data folder, which stays where it is."""

import json
import re
from pathlib import Path

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.opencode.launch import CONFIG_VARIABLE
from coatcheck.agents.resources import (
    PROVIDER_VARIABLES,
    Capabilities,
    Equipment,
    SelectedServer,
    Selection,
    entries_of,
)
from coatcheck.agents.settings_files import merged, parse_json, read_json, table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject

CAPABILITIES = Capabilities(
    "acp",
    (
        "its built-in skills",
        "what is in ~/.opencode",
        "an AGENTS.md beside a file that it reads",
        "what managed configuration adds",
    ),
)

_CONFIG_HOME = "opencode-config"
_INSTRUCTIONS_FILE = "instructions.md"
_ISOLATING = {
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_CONFIG": "",
}
_RESOURCE_KEYS = ("mcp", "instructions", "skills", "plugin", "command", "references")


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    providers = json.dumps(_user_config(invocation).get("provider"))
    return ("OPENCODE_*", *PROVIDER_VARIABLES, *re.findall(r"\{env:(\w+)\}", providers))


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    private, config = invocation.private, _inline_config(invocation)
    env: dict[str, str] = {}
    links: dict[str, Path] = {}
    if selection.isolated:
        # Providers and rules for tools are kept. They may hold keys, so they go in a variable and not in a file.
        kept = {
            key: value for key, value in merged(_user_config(invocation), config).items() if key not in _RESOURCE_KEYS
        }
        config = kept | {"plugin": config.get("plugin", [])}  # The driver's is among these.
        home = private / _CONFIG_HOME
        env = _ISOLATING | {"XDG_CONFIG_HOME": str(home), "OPENCODE_CONFIG_DIR": str(home / "opencode")}
        # The agent's shell gets XDG_CONFIG_HOME too, and git and the like must still find their settings.
        links = entries_of(_config_home(invocation), _CONFIG_HOME, "opencode")
    added: JsonObject = {"mcp": {server.name: _entry(server) for server in selection.servers}}
    if selection.model:
        added["model"] = selection.model
    if selection.has_skills:
        added["skills"] = {"paths": [*table(config, "skills").get("paths", ()), str(private / "skills")]}
    if selection.instructions:
        added["instructions"] = [*config.get("instructions", ()), str(private / _INSTRUCTIONS_FILE)]
    env[CONFIG_VARIABLE] = json.dumps(merged(config, added))
    return Equipment(Launch(invocation.arguments, env, {_INSTRUCTIONS_FILE: selection.instructions}), "skills", links)


def _entry(server: SelectedServer) -> JsonObject:
    if not server.url:
        return {"type": "local", "command": server.command, "enabled": True}
    headers = server.written_headers("{env:%s}")
    return {"type": "remote", "url": server.url, "oauth": False, "headers": headers, "enabled": True}


def _config_home(invocation: Invocation) -> Path:
    return Path(invocation.env.get("XDG_CONFIG_HOME") or invocation.home / ".config")


def _user_config(invocation: Invocation) -> JsonObject:
    paths = [
        _config_home(invocation) / "opencode" / name for name in ("config.json", "opencode.json", "opencode.jsonc")
    ]
    paths += map(Path, filter(None, [invocation.env.get("OPENCODE_CONFIG")]))
    return merged(*map(read_json, paths))


def _inline_config(invocation: Invocation) -> JsonObject:
    try:
        return table(parse_json(invocation.env.get(CONFIG_VARIABLE, "")))
    except ValueError:
        raise LaunchError(f"{CONFIG_VARIABLE} is not a valid JSON object of settings") from None
