"""opencode."""

from collections.abc import Sequence

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.arguments import first_operand, option_value
from coatcheck.agents.opencode import identity


def _other_folder(arguments: Sequence[str]) -> str | None:
    operand = first_operand(arguments, "-m", "--model", "-s", "--session", "--agent", "--prompt")
    return option_value(arguments, "--dir", "--cwd") or (operand if operand != "run" else None)


ADAPTER = Adapter(
    name="opencode",
    title="opencode",
    installed_at=r"(^|/)opencode-ai($|[@/])",
    identity=identity,
    driver="driver:OpencodeDriver",
    reader="transcript:OpencodeReader",
    refusal=(r"The user (rejected permission to use|has specified a rule which prevents you from using) this"),
    interruption=(
        r"(Tool execution aborted|The operation was aborted\.?|Aborted|MessageAbortedError)$"
        r"|(?s:.*)<shell_metadata>\nUser aborted the command\n</shell_metadata>$"
    ),
    local_commands=("auth", "providers", "mcp", "models", "stats", "export", "session", "completion", "upgrade"),
    other_folder=_other_folder,
    acp_arguments=("acp",),
)
