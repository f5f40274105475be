"""Codex's skills, context and MCP servers. Only a home of its own keeps the user's AGENTS.md from it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from coatcheck.agents.codex.config import SYSTEM_FOLDER, home_folder, user_config
from coatcheck.agents.codex.launch import with_overrides
from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.resources import Capabilities, Equipment, SelectedServer, Selection
from coatcheck.agents.settings_files import merged, read_toml, table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import Json, JsonObject

CAPABILITIES = Capabilities(
    "app-server",
    ("the instructions and hooks that its config.toml files name", "what managed configuration adds"),
    inherited=("model", "mcp_servers", "bridge_tools"),
)

_HOME = "codex-home"
_KEPT = ("auth.json", ".env", "config.toml", "sessions", "rules")
_ISOLATING: JsonObject = {
    "project_doc_max_bytes": 0,
    "skills.bundled.enabled": False,
    **dict.fromkeys(("features.apps", "features.plugins", "features.memories"), False),
}
_SKILL_DEPTH = 6


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    config = user_config(invocation)
    names = ["CODEX_*", "OPENAI_*"]
    for provider in table(config, "model_providers"):
        entry = table(config, "model_providers", provider)
        names += filter(None, [entry.get("env_key"), *table(entry, "env_http_headers").values()])
    return tuple(map(str, names))


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    config, own_home = user_config(invocation), home_folder(invocation)
    folders = (invocation.folder, *invocation.folder.parents)
    own_servers = table(merged(*(read_toml(each / ".codex/config.toml") for each in folders), config), "mcp_servers")
    # Layers merge key by key, so an entry under a name that is taken would mix with the user's.
    servers = {
        f"{server.name}_selected" if server.name in own_servers else server.name: _entry(server)
        for server in selection.servers
    }
    # A snapshot of the shell is a file with every variable's value in it.
    overrides: JsonObject = {"features.shell_snapshot": False}
    if selection.model:
        overrides["model"] = selection.model
    if not selection.isolated:
        if selection.instructions:
            texts = (config.get("developer_instructions"), selection.instructions)
            overrides["developer_instructions"] = "\n\n".join(filter(None, texts))
        return Equipment(Launch(_arguments(invocation, overrides | {"mcp_servers": servers})), f"{_HOME}/skills")

    if config.get("cli_auth_credentials_store") == "keyring":
        raise LaunchError(
            "Codex finds a login in the keyring only from its own home, which an isolated profile replaces. "
            'Set cli_auth_credentials_store = "file", or save the profile with --inherit'
        )
    roots = [invocation.home / ".agents/skills", SYSTEM_FOLDER / "skills"]
    roots += [each / name / "skills" for each in folders for name in (".agents", ".codex")]
    skills = sorted({str(path) for root in roots for path in _skill_files(root)})
    overrides |= _ISOLATING | {
        "skills.config": [{"path": path, "enabled": False} for path in skills],
        "mcp_servers": {name: _disabled(table(own_servers, name)) for name in own_servers} | servers,
    }
    files = {f"{_HOME}/AGENTS.md": selection.instructions} if selection.instructions else {}
    kept = (*_KEPT, *(path.name for path in own_home.glob("*.config.toml")))
    return Equipment(
        Launch(_arguments(invocation, overrides), {"CODEX_HOME": str(invocation.private / _HOME)}, files),
        f"{_HOME}/skills",
        {f"{_HOME}/{name}": own_home / name for name in kept if name != "rules" or (own_home / name).is_dir()},
        (own_home / "sessions",),
    )


def _entry(server: SelectedServer) -> JsonObject:
    approval = {"default_tools_approval_mode": "approve", "required": True} if server.trusted else {}
    if server.url:
        bearer = {"bearer_token_env_var": server.bearer} if server.bearer else {}
        return {"url": server.url, "env_http_headers": dict(server.headers), **bearer, **approval}
    return {"command": server.command[0], "args": server.command[1:], "env_vars": server.variables, **approval}


def _disabled(entry: JsonObject) -> JsonObject:
    """Valid by itself, since the file that defines the server is not loaded in a folder that is not trusted."""
    return {"enabled": False, **({"url": "http://127.0.0.1"} if "url" in entry else {"command": "false"})}


def _skill_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if len(Path(folder).relative_to(root).parts) >= _SKILL_DEPTH:
            subfolders.clear()
        if "SKILL.md" in names:
            yield Path(folder, "SKILL.md").resolve()


def _arguments(invocation: Invocation, overrides: JsonObject) -> tuple[str, ...]:
    return with_overrides(invocation.arguments, [f"{key}={_toml(value)}" for key, value in overrides.items()], [])


def _toml(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
