"""`coatcheck profile`."""

import json
import os
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, print_table
from coatcheck.cli.reading import say
from coatcheck.config import load_settings, state_folder
from coatcheck.model import jsonio
from coatcheck.model.bridge import HISTORY_TOOLS
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.profiles import Profile, ProfileError
from coatcheck.model.settings import Settings
from coatcheck.project.location import find_project
from coatcheck.sessions.profiles.equipping import cannot_exclude, isolation_notice
from coatcheck.sessions.profiles.saved import Profiles
from coatcheck.sessions.profiles.setups import check_setup, find_instance, instances
from coatcheck.sessions.profiles.sources import read_context

app = new_app("Choose an agent's model, skills, context files, MCP servers and bridge tools.")

Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


def _settings() -> Settings:
    return load_settings(find_project(Path.cwd()), notice).settings


@app.command("list")
def list_profiles(as_json: JsonFlag = False) -> None:
    """List the saved profiles."""
    profiles, rows = Profiles(state_folder()), []
    for name in profiles.names():
        try:
            profile = profiles.read(name)
            rows.append({"name": name, "instance": profile.instance, "model": profile.model})
        except ProfileError as error:
            notice(str(error))
    if as_json:
        print_json(rows)
    elif rows:
        print_table(("NAME", "INSTANCE", "MODEL"), ([value or "-" for value in row.values()] for row in rows))
    else:
        notice("no profiles yet. `coatcheck profile save --help` tells how to make one")


@app.command()
def show(name: Name, as_json: JsonFlag = False) -> None:
    """Show what a profile selects, and what its agent cannot be kept from."""
    settings, profile = _settings(), Profiles(state_folder()).read(name)
    instance = find_instance(settings, profile.instance)
    # Someone may have written a secret into the file.
    check_setup(settings, profile, instance)
    facts = {"name": name, "adapter": instance.adapter, **msgspec.to_builtins(profile)}
    facts["cannot_exclude"] = () if profile.inherit else cannot_exclude(instance.adapter)
    if as_json:
        print_json(facts)
        return
    for key, value in facts.items():
        shown = "; ".join(value) if isinstance(value, list | tuple | dict) else value
        say(f"{key.replace('_', ' '):<16}{'-' if shown in (None, '') else shown}")


@app.command()
def save(
    name: Name,
    instance: Annotated[str, typer.Option("--instance", "--agent", metavar="AGENT", help="An agent or an instance.")],
    model: Annotated[str | None, typer.Option(metavar="M", help="As the agent names it.")] = None,
    skill: Annotated[list[Path] | None, typer.Option(metavar="FOLDER", help="A folder with a SKILL.md.")] = None,
    context: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Text for the system prompt.")] = None,
    mcp: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="JSON with `mcpServers`.")] = None,
    bridge_tool: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="One of the bridge's tools, or `none`. By default, all.")
    ] = None,
    variable: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Pass it to a driven agent.")] = None,
    inherit: Annotated[bool, typer.Option("--inherit", help="Keep the agent's own skills and the like.")] = False,
) -> None:
    """Save a profile, replacing one of that name. All options but the first two and the last may be repeated."""
    fields = {
        "instance": instance,
        "model": model,
        "skills": [*dict.fromkeys(map(_absolute, skill or ()))],
        "context_files": [*dict.fromkeys(map(_absolute, context or ()))],
        "mcp_servers": {key: server for path in mcp or () for key, server in _read_servers(path).items()},
        "bridge_tools": [] if bridge_tool == ["none"] else [*dict.fromkeys(bridge_tool or HISTORY_TOOLS)],
        "variables": variable or (),
        "inherit": inherit,
    }
    try:
        profile = msgspec.convert(fields, Profile)
    except msgspec.ValidationError as error:
        raise ProfileError(f"the profile is not valid: {error}") from None
    settings = _settings()
    check_setup(settings, profile, find_instance(settings, instance))
    Profiles(state_folder()).write(name, profile)
    say(f"Saved profile {name}.")
    if not inherit:
        notice(isolation_notice(instances(settings)[instance].adapter))


@app.command()
def delete(name: Name) -> None:
    """Delete a profile. Sessions that began with it keep their own copy."""
    Profiles(state_folder()).delete(name)
    say(f"Deleted profile {name}.")


def _absolute(path: Path) -> str:
    """The last part may be a link, which is judged when it is read."""
    path = path.expanduser()
    return os.path.realpath(path) if path.name in ("", "..") else str(Path(os.path.realpath(path.parent), path.name))


def _read_servers(path: Path) -> JsonObject:
    text = read_context(os.path.realpath(path.expanduser()))
    try:
        servers = jsonio.member(json.loads(text), "mcpServers")
    except (ValueError, RecursionError) as error:
        raise ProfileError(f"{path} is not valid JSON: {error}") from None
    if not servers:
        raise ProfileError(f"{path} has no server under `mcpServers`")
    for server in jsonio.objects([*servers.values()]):
        if server.pop("type", "http") not in ("http", "streamable-http", "stdio"):
            raise ProfileError(f"{path} has a server whose `type` is neither http nor stdio")
    return servers
