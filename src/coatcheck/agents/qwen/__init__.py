"""Qwen Code."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.qwen import identity

ADAPTER = Adapter(
    name="qwen",
    title="Qwen Code",
    installed_at=r"@qwen-code/qwen-code\b",
    identity=identity,
    driver="driver:QwenDriver",
    reader="transcript:QwenReader",
    refusal=(r'Tool "[^"]+" was canceled by the user|\[Operation Cancelled\] Reason: User did not allow'),
    interruption=r"\[Operation Cancelled\]|Tool call was cancelled before|The tool had already completed; its output",
    local_commands=(
        "mcp list",
        "mcp add",
        "mcp remove",
        "extensions list",
        "extensions install",
        "sessions list",
        "update",
    ),
    acp_arguments=("--acp",),
    server_arguments=("--experimental-acp",),
)
