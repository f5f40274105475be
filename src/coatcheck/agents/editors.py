"""Editors: what to set so that one starts an agent's launcher, and what it may not ask of the agent."""

import json

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.contract import EditorCheck
from coatcheck.agents.requests import dig
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import dumps, loads_or_none

_INVALID_REQUEST = -32600


def editor_settings(adapter: Adapter, launcher: str) -> dict[str, str]:
    """Each setting, after the editor and the place where it goes."""
    settings = dict(adapter.editor_settings(launcher))
    if adapter.acp_arguments:
        server, name = {"command": launcher, "args": adapter.acp_arguments}, adapter.title
        settings["JetBrains, in ~/.jetbrains/acp.json"] = f'"agent_servers": {json.dumps({name: server})}'
        settings["Zed, in settings.json"] = f'"agent_servers": {json.dumps({name: {"type": "custom", **server}})}'
    return settings


def refusal_of(line: bytes, check: EditorCheck) -> bytes | None:
    """The JSON-RPC error that answers an editor's line, if the agent must not get it."""
    message = loads_or_none(line)
    try:
        check(str(dig(message, "method")), dig(message, "params"))
    except LaunchError as cause:
        error = {"code": _INVALID_REQUEST, "message": f"coatcheck: {cause}"}
        return dumps({"jsonrpc": "2.0", "id": dig(message, "id"), "error": error}) + b"\n"
    return None
