"""Filling a generation's folder with what a profile selects. Its files name variables, which hold the secrets."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.contract import Invocation, Launch
from coatcheck.agents.registry import ADAPTERS
from coatcheck.agents.resources import SelectedServer, Selection
from coatcheck.config.private_files import make_private_folders, write_private
from coatcheck.model.bridge import SERVER_NAME, TOKEN_VARIABLE, Bridge
from coatcheck.model.profiles import McpServer, Setup, resolve
from coatcheck.sessions.generation import Generation
from coatcheck.sessions.profiles.sources import copy_skill, read_context


def instance_variables(setup: Setup, source: Mapping[str, str]) -> dict[str, str]:
    place = f"instance {setup.profile.instance}"
    return {name: resolve(value, source, place) for name, value in setup.instance.env.items()}


def cannot_exclude(adapter: str) -> tuple[str, ...]:
    return ADAPTERS[adapter].load_resources().CAPABILITIES.cannot_exclude


def isolation_notice(adapter: str) -> str:
    return f"{adapter} cannot be kept from: {'; '.join(cannot_exclude(adapter))}"


def equip(
    generation: Generation,
    setup: Setup,
    invocation: Invocation,
    source: Mapping[str, str],
    bridge: Bridge | None,
    system_text: str,
) -> Launch:
    """References are resolved from `source`. The files are written; `own_variables` has the values to mask."""
    profile, folder, resources = setup.profile, generation.folder, ADAPTERS[setup.instance.adapter].load_resources()
    env: dict[str, str] = {}
    resolved: dict[str, str] = {}
    servers = []
    for name, server in profile.mcp_servers.items():
        variables = {}
        for key, template in (server.headers or server.env).items():
            variables[key] = f"{resources.CAPABILITIES.server_variables}{len(env)}"
            env[variables[key]] = resolve(template, source, f"MCP server {name}")
            resolved[f"MCP_{len(env)}_{key.replace('-', '_').upper()}"] = env[variables[key]]
        servers.append(_server(name, server, variables, folder))
    if bridge:
        env[TOKEN_VARIABLE] = bridge.token
        servers.append(SelectedServer(SERVER_NAME, bridge.url, bearer=TOKEN_VARIABLE, trusted=True))

    instructions = "\n\n".join(filter(None, [*map(read_context, profile.context_files), system_text]))
    selection = Selection(not profile.inherit, profile.model, bool(profile.skills), instructions, tuple(servers))
    equipment = resources.equip(invocation, selection)
    for name, text in equipment.launch.files.items():
        write_private(folder / name, text)
    for skill in profile.skills:
        copy_skill(skill, folder / equipment.skills_folder / Path(skill).name)
    for shared in equipment.shared_folders:
        make_private_folders(shared)
    generation.link(equipment.links)
    env |= equipment.launch.env
    return Launch(equipment.launch.arguments, env, own_variables={**resolved, **equipment.launch.env})


def _server(name: str, server: McpServer, variables: Mapping[str, str], folder: Path) -> SelectedServer:
    if not server.command:
        return SelectedServer(name, server.url, variables)
    # Through a script, since each agent expands the words and variables of a command in a way of its own.
    exports = "".join(f'export {key}="${variable}"\n' for key, variable in variables.items())
    script = folder / "servers" / f"{name}.sh"
    write_private(script, f"{exports}exec {shlex.join((server.command, *server.args))}\n")
    return SelectedServer(name, command=("/bin/sh", str(script)), variables=tuple(variables.values()))
