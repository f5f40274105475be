"""Saved profiles, and the checks that a profile passes both when it is saved and when it is used."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from coatcheck.agents.registry import ADAPTERS, AGENT_NAMES
from coatcheck.agents.resources import EVERY_RESOURCE
from coatcheck.config.private_files import make_private_folders, replace_file
from coatcheck.model.bridge import HISTORY_TOOLS, SERVER_NAME
from coatcheck.model.errors import NotFoundError
from coatcheck.model.profiles import REFERENCE, Instance, McpServer, Profile, ProfileError
from coatcheck.sessions.profiles.sources import read_context, skill_files

HoldsSecret = Callable[[str, str], bool]
"""Given a name, which may be empty, and its value."""

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_AUTHORIZATION_SCHEME = re.compile(r"^(bearer|basic|token)\b", re.IGNORECASE)


class Profiles:
    """The saved profiles, each a JSON file in the state folder."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "profiles"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("*.json") if _NAME.fullmatch(path.stem))

    def read(self, name: str) -> Profile:
        path = self._existing(name)
        try:
            return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Profile)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ProfileError(f"{path} is not a valid profile: {error}") from None

    def write(self, name: str, profile: Profile) -> None:
        path = self._path(name)
        make_private_folders(self._folder)
        replace_file(path, msgspec.json.format(msgspec.json.encode(profile)) + b"\n")

    def delete(self, name: str) -> None:
        self._existing(name).unlink()

    def _existing(self, name: str) -> Path:
        if not self._path(name).is_file():
            raise NotFoundError(f"no profile is named {name}. `coatcheck profile list` shows them")
        return self._path(name)

    def _path(self, name: str) -> Path:
        if not _NAME.fullmatch(name):
            raise ProfileError("a profile's name is up to 64 letters, digits, dots, dashes and underscores")
        return self._folder / f"{name}.json"


def check_profile(profile: Profile, instance: Instance, holds_secret: HoldsSecret) -> None:
    """Only the adapter says what it can do: neither a profile nor an instance has a field that could claim more."""
    if instance.adapter not in AGENT_NAMES:
        raise ProfileError(f"the adapter of instance {profile.instance} must be one of {', '.join(AGENT_NAMES)}")
    capabilities = ADAPTERS[instance.adapter].load_resources().CAPABILITIES
    supported = capabilities.inherited if profile.inherit else capabilities.isolated
    for resource in EVERY_RESOURCE:
        if getattr(profile, resource) and resource not in supported:
            kind = "that inherits its own setup" if profile.inherit else "that is isolated"
            raise ProfileError(f"{instance.adapter} cannot take {resource.replace('_', ' ')} from a profile {kind}")
    if not set(profile.bridge_tools) <= set(HISTORY_TOOLS):
        raise ProfileError(f"a bridge tool must be one of {', '.join(HISTORY_TOOLS)}")
    for name, server in profile.mcp_servers.items():
        _check_server(name, server)
    for place, name, value in _written_values(profile, instance):
        if "\0" in value:
            raise ProfileError(f"{place} has a NUL character")
        literal = _AUTHORIZATION_SCHEME.sub("", REFERENCE.sub("", value)).strip()
        is_credential = name.lower().endswith(("authorization", "cookie")) and not REFERENCE.search(value)
        if literal and (is_credential or holds_secret(name, value)):
            raise ProfileError(f"{place} holds a secret. Give it through `env` or `headers`, as a reference: ${{NAME}}")
    if len({Path(skill).name.casefold() for skill in profile.skills}) < len(profile.skills):
        raise ProfileError("two of the skills have folders of the same name")
    for skill in profile.skills:
        skill_files(skill)
    for context_file in profile.context_files:
        read_context(context_file)


def _check_server(name: str, server: McpServer) -> None:
    if name.lower() == SERVER_NAME:
        raise ProfileError(f"the name {SERVER_NAME} is the bridge's, and no other MCP server can have it")
    if bool(server.url or server.headers) == bool(server.command or server.args or server.env) or not (
        server.url or server.command
    ):
        raise ProfileError(f"MCP server {name} takes either `url` and `headers`, or `command`, `args` and `env`")
    if server.url and not _is_http(server.url):
        raise ProfileError(f"the url of MCP server {name} does not start with http:// or https:// and a host")
    for header, value in server.headers.items():
        if not (value.isascii() and value.isprintable()):
            raise ProfileError(f"{header} of MCP server {name} has a line break or a character that is not plain ASCII")
    fixed = (server.url or "", server.command or "", *server.args)
    if any("${" in text for text in fixed) or any(
        "${" in REFERENCE.sub("", text) for text in (*server.headers.values(), *server.env.values())
    ):
        raise ProfileError(f"in MCP server {name}, a reference must be a plain ${{NAME}} in `env` or `headers`")


def _is_http(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https") and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def _written_values(profile: Profile, instance: Instance) -> Iterator[tuple[str, str, str]]:
    """What would stand in a file or in history as it is: its place, its name and its text."""
    yield f"the command of instance {profile.instance}", "", " ".join(instance.command)
    for name, value in instance.env.items():
        yield f"{name} of instance {profile.instance}", name, value
    for server_name, server in profile.mcp_servers.items():
        yield f"MCP server {server_name}", "", server.url or " ".join((server.command or "", *server.args))
        for name, value in (*server.headers.items(), *server.env.items()):
            yield f"{name} of MCP server {server_name}", name, value
