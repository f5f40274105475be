"""Claude Code."""

import json
import shlex

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.claude import identity

# It begins like a refusal, and then corrects itself.
_STOPPED_WHILE_RUNNING = r"The user doesn't want to .{1,500} this call was stopped while running"


def _editor_settings(launcher: str) -> dict[str, str]:
    zed = {"claude-acp": {"type": "registry", "env": {"CLAUDE_CODE_EXECUTABLE": launcher}}}
    return {
        "VS Code, in settings.json": f'"claudeCode.claudeProcessWrapper": {json.dumps(launcher)}',
        "JetBrains, as Tools > Claude Code > Claude command": shlex.quote(launcher),
        "Zed, in settings.json": f'"agent_servers": {json.dumps(zed)}',
    }


ADAPTER = Adapter(
    name="claude",
    title="Claude Code",
    installed_at=r"@anthropic-ai/claude-code\b|/claude/versions/",
    identity=identity,
    driver="driver:ClaudeDriver",
    reader="transcript:ClaudeReader",
    refusal=(
        rf"(?!{_STOPPED_WHILE_RUNNING})"
        r"The user (doesn't want to (proceed with this tool use|take this action)|did not approve this call)"
        r"|Permission (for this tool use was|to use .{1,500} has been) denied"
        r"|Claude requested permissions to .{1,500} but you haven't granted"
    ),
    interruption=rf"(Exit code \d+\n)?\[Request interrupted by user|{_STOPPED_WHILE_RUNNING}",
    local_commands=(
        *("auth", "setup-token", "doctor", "install", "update", "upgrade", "logs", "rm", "stop", "kill"),
        *(f"mcp {command}" for command in ("add", "add-json", "get", "list", "login", "logout", "remove")),
        *(f"plugin {command}" for command in ("install", "uninstall", "list", "enable", "disable", "marketplace")),
    ),
    editor_settings=_editor_settings,
)
