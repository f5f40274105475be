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
    refusal=(
        r'Tool "[^"]+" was canceled by the user'
        r"|(\[Operation Cancelled\] Reason: )?User (denied execution|did not allow)"
    ),
    interruption=r"\[Operation Cancelled\]|Response was lost or interrupted\.$",
    local_commands=("mcp list", "mcp add", "mcp remove", "extensions list", "extensions install", "skills list"),
    acp_arguments=("--acp",),
    server_arguments=("--experimental-acp",),
    editor_check="editor_check:editor_check",
)
