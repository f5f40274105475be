"""Codex."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.arguments import option_value
from coatcheck.agents.codex import identity

ADAPTER = Adapter(
    name="codex",
    title="Codex",
    installed_at=r"@openai/codex\b|/codex-(x86_64|aarch64)-[^/]*$",
    identity=identity,
    driver="driver:CodexDriver",
    reader="transcript:CodexReader",
    local_commands=(
        "login",
        "logout",
        "mcp",
        "plugin",
        "completion",
        "update",
        "doctor",
        "features",
        "sandbox",
        "help",
    ),
    other_folder=lambda arguments: option_value(arguments, "-C", "--cd"),
)
