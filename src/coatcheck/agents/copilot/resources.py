"""Copilot CLI's skills, context and MCP servers. Only a home of its own keeps the user's from it."""

import json

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.copilot.account import home_folder
from coatcheck.agents.resources import Capabilities, Equipment, Selection

CAPABILITIES = Capabilities(
    "acp",
    (
        "its built-in skills",
        "the project's instructions and skills, and a trusted project's MCP servers",
        "the plugins and hooks that its settings name",
    ),
)

_HOME = "copilot-home"
_PLUGIN = "copilot-plugin"
_INSTRUCTIONS = "copilot-instructions"
_INSTRUCTIONS_VARIABLE = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
_SERVERS_FILE = "copilot-mcp.json"
_KEPT = ("config.json", "settings.json", "providers.json", "permissions-config.json", "session-state")


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    return ("COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN", "GH_HOST", "GH_CONFIG_DIR")


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    private, own = invocation.private, home_folder(invocation)
    # Each option is one word, since several of them would take the words that follow as well.
    arguments = [f"--model={selection.model}"] if selection.model else []
    files: dict[str, str] = {}
    folders = [] if selection.isolated else [invocation.env.get(_INSTRUCTIONS_VARIABLE, "")]
    if selection.has_skills:
        files[f"{_PLUGIN}/plugin.json"] = json.dumps({"name": "profile"})
        arguments.append(f"--plugin-dir={private / _PLUGIN}")
    if selection.instructions:
        files[f"{_INSTRUCTIONS}/profile.instructions.md"] = selection.instructions
        folders.append(str(private / _INSTRUCTIONS))
    if selection.servers:
        servers = {server.name: server.usual_entry() | {"tools": ["*"]} for server in selection.servers}
        files[_SERVERS_FILE] = json.dumps({"mcpServers": servers})
        arguments.append(f"--additional-mcp-config=@{private / _SERVERS_FILE}")
    arguments += [f"--allow-tool={server.name}" for server in selection.servers if server.trusted]
    env = {_INSTRUCTIONS_VARIABLE: ",".join(filter(None, folders))}
    if not selection.isolated:
        return Equipment(Launch((*arguments, *invocation.arguments), env, files), f"{_PLUGIN}/skills")
    env["COPILOT_HOME"] = str(private / _HOME)
    return Equipment(
        Launch((*arguments, "--disable-builtin-mcps", *invocation.arguments), env, files),
        f"{_PLUGIN}/skills",
        {f"{_HOME}/{name}": own / name for name in _KEPT},
        (own / "session-state",),
    )
