"""Pi's skills, context and MCP servers. Flags and one extension do it all, so its login stays where it is."""

import json
import re
from pathlib import Path

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.pi.launch import agent_folder
from coatcheck.agents.resources import PROVIDER_VARIABLES, Capabilities, Equipment, Selection
from coatcheck.agents.settings_files import read_json

CAPABILITIES = Capabilities("rpc", ("a SYSTEM.md that replaces its system prompt",))

_EXTENSION = Path(__file__).with_name("servers.js")
_SERVERS_FILE = "pi-servers.json"
_INSTRUCTIONS_FILE = "instructions.md"
_ISOLATING = ("--no-extensions", "--no-skills", "--no-context-files", "--no-prompt-templates")


def own_variables(invocation: Invocation) -> tuple[str, ...]:
    models = json.dumps(read_json(agent_folder(invocation.env) / "models.json"))
    return ("PI_*", *PROVIDER_VARIABLES, *re.findall(r"\$\{?(\w+)", models))


def equip(invocation: Invocation, selection: Selection) -> Equipment:
    private = invocation.private
    arguments = [*(_ISOLATING if selection.isolated else ()), "--extension", str(_EXTENSION)]
    if selection.model:
        arguments += ["--model", selection.model]
    if selection.has_skills:
        arguments += ["--skill", str(private / "skills")]
    if selection.isolated or selection.instructions:
        # With this option Pi no longer looks for an APPEND_SYSTEM.md.
        own = agent_folder(invocation.env) / "APPEND_SYSTEM.md"
        for path in (*([own] if own.is_file() and not selection.isolated else []), private / _INSTRUCTIONS_FILE):
            arguments += ["--append-system-prompt", str(path)]
    servers = {server.name: {**server.usual_entry(), "exposure": "direct"} for server in selection.servers}
    files = {
        _INSTRUCTIONS_FILE: selection.instructions,
        _SERVERS_FILE: json.dumps({"isolated": selection.isolated, "servers": servers}),
    }
    env = {"COATCHECK_PI_SERVERS": str(private / _SERVERS_FILE)}
    return Equipment(Launch((*arguments, *invocation.arguments), env, files), "skills")
