"""Gemini CLI."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.gemini import identity

ADAPTER = Adapter(
    name="gemini",
    title="Gemini CLI",
    installed_at=r"@google/gemini-cli\b",
    identity=identity,
    driver="driver:GeminiDriver",
    reader="transcript:GeminiReader",
    local_commands=("mcp list", "mcp add", "mcp remove", "extensions list", "extensions install", "skills list"),
    acp_arguments=("--acp",),
    server_arguments=("--experimental-acp",),
)
