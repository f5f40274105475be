"""Qwen Code's skills, context and MCP servers. A private file of system settings, which beat all others, has most."""

import json
import re

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.qwen.settings import SYSTEM_VARIABLE, home_folder, read_settings, system_path
from coatcheck.agents.resources import PROVIDER_VARIABLES, Capabilities, Equipment, SelectedServer, Selection
from coatcheck.agents.settings_files import merged, read_json
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB

CAPABILITIES = Capabilities("acp", ("its saved memory", "the rules, skill folders and hooks that its settings name"))

_SETTINGS_FILE = "qwen-settings.json"
_DEFAULTS_VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
# It takes instructions only as an argument, and Linux allows 128 KiB for one.
_LONGEST_INSTRUCTIONS = 120 * KIB


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    settings = json.dumps(read_settings(invocation, with_project=False).get("modelProviders"))
    named = re.findall(r'(?:"envKey": "|\$\{?)(\w+)', settings)
    return ("QWEN_*", "DASHSCOPE_*", "BAILIAN_*", *PROVIDER_VARIABLES, *named)


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    if len(selection.instructions.encode()) > _LONGEST_INSTRUCTIONS:
        raise LaunchError(f"Qwen Code takes at most {_LONGEST_INSTRUCTIONS // KIB} KiB of context files")
    arguments = [f"--model={selection.model}"] if selection.model else []
    arguments += [f"--append-system-prompt={selection.instructions}"] if selection.instructions else []
    settings: JsonObject = {"mcpServers": {server.name: _entry(server) for server in selection.servers}}
    if selection.has_skills:
        settings["skills"] = {"directories": [str(invocation.private / "skills")]}
    if selection.isolated:
        settings = merged(settings, _isolating(invocation))
        # An empty list would allow every server.
        names = [server.name for server in selection.servers] or ["coatcheck-none"]
        arguments += ["--extensions=none", *(f"--allowed-mcp-server-names={name}" for name in names)]
    own = system_path(invocation)
    env = {
        # Otherwise the first prompt may come before the servers' tools.
        "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",
        SYSTEM_VARIABLE: str(invocation.private / _SETTINGS_FILE),
        _DEFAULTS_VARIABLE: invocation.env.get(_DEFAULTS_VARIABLE) or str(own.with_name("system-defaults.json")),
    }
    files = {_SETTINGS_FILE: json.dumps(merged(read_json(own), settings))}
    # An option that takes a list would take a prompt that follows it, too.
    return Equipment(Launch((*invocation.arguments, *arguments), env, files), "skills")


def _entry(server: SelectedServer) -> JsonObject:
    remote = {"httpUrl": server.url, "headers": server.written_headers("${%s}")}
    return (remote if server.url else server.usual_entry()) | {"trust": server.trusted}


def _isolating(invocation: Invocation) -> JsonObject:
    """The user's skills are turned off by name, since the selected ones count as the user's too."""
    roots = (home_folder(invocation), invocation.home / ".agents")
    own_skills = [path.parent.name for root in roots for path in root.glob("skills/*/SKILL.md")]
    return {
        "context": {"fileName": "coatcheck-none.md"},
        "skills": {"disabledLevels": ["project", "extension", "bundled"], "disabled": own_skills},
    }
