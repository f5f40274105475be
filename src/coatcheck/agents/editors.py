"""What to set in an editor so that it starts an agent's launcher."""

import json

from coatcheck.agents.adapter import Adapter


def editor_settings(adapter: Adapter, launcher: str) -> dict[str, str]:
    """Each setting, after the editor and the place where it goes."""
    settings = dict(adapter.editor_settings(launcher))
    if adapter.acp_arguments:
        server, name = {"command": launcher, "args": adapter.acp_arguments}, adapter.title
        settings["JetBrains, in ~/.jetbrains/acp.json"] = f'"agent_servers": {json.dumps({name: server})}'
        settings["Zed, in settings.json"] = f'"agent_servers": {json.dumps({name: {"type": "custom", **server}})}'
    return settings
