"""Codex."""

import json

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.arguments import option_value
from coatcheck.agents.codex import identity


def _editor_settings(launcher: str) -> dict[str, str]:
    zed = {"codex-acp": {"type": "registry", "env": {"CODEX_PATH": launcher}}}
    return {
        "VS Code, in settings.json": f'"chatgpt.cliExecutable": {json.dumps(launcher)}',
        "Zed, in settings.json": f'"agent_servers": {json.dumps(zed)}',
    }


ADAPTER = Adapter(
    name="codex",
    title="Codex",
    installed_at=r"@openai/codex\b|/codex-(x86_64|aarch64)-[^/]*$",
    identity=identity,
    driver="driver:CodexDriver",
    reader="transcript:CodexReader",
    refusal=(
        r"(Script failed\n.*\nOutput:\s*Script error:\n)?"
        r"(exec command|patch|\w+ failed\b.{0,2000}) ?rejected by user"
    ),
    interruption=r"interrupted$|(Wall time: .*\n)?aborted by user",
    local_commands=(
        "-V",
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
    server_arguments=("app-server",),
    editor_check="editor_check:CodexEditorCheck",
    editor_settings=_editor_settings,
)
