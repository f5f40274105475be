"""GitHub Copilot CLI."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.arguments import option_value
from coatcheck.agents.copilot import identity

ADAPTER = Adapter(
    name="copilot",
    title="Copilot CLI",
    installed_at=r"@github/copilot(?![\w-])|@github/copilot-(linux|darwin)",
    identity=identity,
    driver="driver:CopilotDriver",
    reader="transcript:CopilotReader",
    refusal=(r"The user rejected this tool call|Permission denied and could not request permission"),
    interruption=r"The execution of this tool, or a previous tool was interrupted",
    local_commands=("login", "help", "config", "update", "version", "plugin", "mcp", "skill", "completion"),
    other_folder=lambda arguments: option_value(arguments, "-C"),
    acp_arguments=("--acp",),
)
