"""Claude Code."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.claude import identity

ADAPTER = Adapter(
    name="claude",
    title="Claude Code",
    installed_at=r"@anthropic-ai/claude-code\b|/claude/versions/",
    identity=identity,
    driver="driver:ClaudeDriver",
    reader="transcript:ClaudeReader",
    local_commands=(
        *("auth", "setup-token", "doctor", "install", "update", "upgrade", "logs", "rm", "stop", "kill"),
        *(f"mcp {command}" for command in ("add", "add-json", "get", "list", "login", "logout", "remove")),
        *(f"plugin {command}" for command in ("install", "uninstall", "list", "enable", "disable", "marketplace")),
    ),
)
