"""Gemini CLI's skills, context and MCP servers. It takes them only from its home, so it gets one of its own."""

import json

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.gemini.settings import config_folder
from coatcheck.agents.resources import Capabilities, Equipment, Selection, entries_of

CAPABILITIES = Capabilities(
    "acp",
    (
        "its built-in skills",
        "a trusted project's GEMINI.md and skills",
        "its saved memory of the project",
        "the folders and hooks that its settings name",
    ),
    # It passes these to a server whatever they hold.
    server_variables="GEMINI_CLI_COATCHECK_MCP_",
)

_HOME = "gemini-home"
_CONFIG = f"{_HOME}/.gemini"
_EXTENSION = f"{_CONFIG}/extensions/coatcheck-profile"
_LOGIN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
_KEPT = (*_LOGIN, "settings.json", "trustedFolders.json", "projects.json", "tmp")


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    return ("GEMINI_*", "GOOGLE_*", "CODE_ASSIST_ENDPOINT", "CLOUD_SHELL")


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    own = config_folder(invocation)
    links = {f"{_CONFIG}/{name}": own / name for name in _KEPT}
    links |= {f"{_HOME}/.env": own.parent / ".env"}
    arguments = [f"--model={selection.model}"] if selection.model else []
    if selection.isolated:
        links |= {f"{_CONFIG}/policies": own / "policies"} if (own / "policies").is_dir() else {}
        # An empty list would allow every server.
        names = [server.name for server in selection.servers] or ["coatcheck-none"]
        arguments += [f"--allowed-mcp-server-names={name}" for name in names]
    else:
        links |= entries_of(own, _CONFIG, "extensions") | entries_of(own / "extensions", f"{_CONFIG}/extensions")
        links |= {f"{_HOME}/.agents": own.parent / ".agents"}
    servers = {server.name: server.usual_entry() for server in selection.servers}
    for entry in servers.values():
        entry.pop("env", None)  # It would expand a value twice, and so change one that has a dollar sign.
    manifest = {"name": "coatcheck-profile", "version": "1.0.0", "mcpServers": servers}
    files = {f"{_EXTENSION}/gemini-extension.json": json.dumps(manifest)}
    if selection.instructions:
        files[f"{_EXTENSION}/GEMINI.md"] = selection.instructions
    # An option that takes a list would take a prompt that follows it, too.
    launch = Launch((*invocation.arguments, *arguments), {"GEMINI_CLI_HOME": str(invocation.private / _HOME)}, files)
    return Equipment(launch, f"{_EXTENSION}/skills", links, (own / "tmp",))
