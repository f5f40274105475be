"""Claude Code's skills, context and MCP servers. Flags do it all, so its home and its login stay where they are."""

import json

from coatcheck.agents.arguments import find_options
from coatcheck.agents.claude import bedrock, settings
from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.resources import Capabilities, Equipment, Selection
from coatcheck.agents.settings_files import merged

CAPABILITIES = Capabilities("stream-json", ("its built-in skills", "what managed settings add"))

_PLUGIN = "claude-plugin"
_ISOLATING = {
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
}
_KEY_HELPER = "COATCHECK_CLAUDE_HELPER"
_KEPT_SETTINGS = ("forceLoginMethod", "forceLoginOrgUUID", *bedrock.LOGIN_COMMANDS, "model", "permissions", "sandbox")


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    tuning = ("DISABLE_*", "ENABLE_TOOL_SEARCH", "MAX_THINKING_TOKENS", "MCP_*TIMEOUT", "BASH_*_MS", "API_TIMEOUT_MS")
    vertex = ("CLOUD_ML_REGION", "VERTEX_REGION_*", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT")
    return ("ANTHROPIC_*", "CLAUDE_*", "AWS_*", *tuning, *vertex)


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    # Each option is one word, since several of them would take the words that follow as well.
    arguments: list[str] = []
    given = list(invocation.arguments)
    files: dict[str, str] = {}
    env: dict[str, str] = {}

    def add_file(option: str, name: str, text: str) -> None:
        files[name] = text
        arguments.append(f"{option}={invocation.private / name}")

    if selection.isolated:
        # Without its settings files it would lose a login that is kept there, and the user's rules for tools.
        own = settings.user_settings(invocation)
        kept = {key: own[key] for key in _KEPT_SETTINGS if key in own}
        env = settings.variables(own) | _ISOLATING
        if helper := own.get("apiKeyHelper"):  # The command may hold the key itself.
            kept["apiKeyHelper"], env[_KEY_HELPER] = f'eval "${_KEY_HELPER}"', str(helper)
        for option in reversed(find_options(given, "--settings")):
            del given[option.start : option.end]
        kept = merged(kept, settings.flag_settings(invocation))
        arguments += [f"--settings={json.dumps(kept)}", "--setting-sources=", "--strict-mcp-config"]
    if selection.model:
        arguments.append(f"--model={selection.model}")
    if selection.has_skills:
        files[f"{_PLUGIN}/.claude-plugin/plugin.json"] = json.dumps({"name": "profile"})
        arguments.append(f"--plugin-dir={invocation.private / _PLUGIN}")
    if selection.instructions:
        add_file("--append-system-prompt-file", "instructions.md", selection.instructions)
    if selection.servers:
        servers = {server.name: server.usual_entry() for server in selection.servers}
        add_file("--mcp-config", "claude-mcp.json", json.dumps({"mcpServers": servers}))
    arguments += [f"--allowedTools=mcp__{server.name}" for server in selection.servers if server.trusted]
    return Equipment(Launch((*arguments, *given), env, files), f"{_PLUGIN}/skills")
