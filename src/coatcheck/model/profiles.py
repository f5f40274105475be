"""Profiles: what a session's agent is given. docs/runtimes.md explains each field."""

import re
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct, field

from coatcheck.model.errors import CoatcheckError

Text = Annotated[str, Meta(pattern=r"\S", description="a string that is not blank")]
VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z", description="the name of a variable")]
ServerName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}\Z")]
HeaderName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+\Z")]

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)


class ProfileError(CoatcheckError):
    """A profile cannot be saved or used."""


class Instance(Struct, frozen=True, forbid_unknown_fields=True):
    """One named configuration of an adapter. The values of `env` may hold references."""

    adapter: Text
    command: tuple[Text, ...] = ()
    env: dict[VariableName, str] = field(default_factory=dict)


class McpServer(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A `url` or a `command`. The values of `headers` and `env` may hold references, as in `Bearer ${TOKEN}`."""

    url: Text | None = None
    headers: dict[HeaderName, str] = field(default_factory=dict)
    command: Text | None = None
    args: tuple[str, ...] = ()
    env: dict[VariableName, str] = field(default_factory=dict)


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    """The model, skills, servers and variables that an instance of an agent is given."""

    instance: Text
    model: Text | None = None
    skills: tuple[Text, ...] = ()
    context_files: tuple[Text, ...] = ()
    mcp_servers: dict[ServerName, McpServer] = field(default_factory=dict)
    bridge_tools: tuple[Text, ...] = ()
    variables: tuple[VariableName, ...] = ()
    inherit: bool = False


class Setup(Struct, frozen=True):
    """All that a session is opened with. It is frozen with the binding, so later edits do not move the session."""

    profile_name: str | None
    profile: Profile
    instance: Instance
    folder: str


def resolve(template: str, env: Mapping[str, str], place: str) -> str:
    """Fills each `${NAME}` from the environment, which is how a secret reaches a profile without being saved."""
    if missing := next((name for name in REFERENCE.findall(template) if not env.get(name)), None):
        raise ProfileError(f"{place} refers to the variable {missing}, which is not set")
    return REFERENCE.sub(lambda reference: env[reference[1]], template)
