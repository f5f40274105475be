"""Where a tool call takes a secret, why a call was blocked, and what a user can permit. No field holds a value."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypeAlias

DestinationKind: TypeAlias = Literal["program", "tool", "file", "host", "published"]
PermitKind: TypeAlias = Literal["host", "file", "tool"]


@dataclass(frozen=True, slots=True)
class Destination:
    """The program, file, host or published text that a tool call gives a secret to."""

    kind: DestinationKind
    name: str
    """A host's bare name, a file's path from the project, a program's or tool's name, or the command or tool that
    publishes, such as `git commit`. Empty for a host or file that is known only when the call runs."""


@dataclass(frozen=True, slots=True)
class Permit:
    """A place that the user lets one secret go to."""

    kind: PermitKind
    pattern: str
    """A host or `*.domain`; a glob of files, as in `.gitignore`; or a glob of tools and publishing commands."""


@dataclass(frozen=True, slots=True)
class SecretUse:
    """One destination of one secret in a call. The call's status says whether the secret got there."""

    secret_id: str
    """As `vault list` shows it."""
    label: str
    destination: Destination


class BlockCause(StrEnum):
    """Why a tool call was blocked."""

    HOST = "host"
    """The secret does not belong to that host."""
    UNKNOWN_DESTINATION = "unknown_destination"
    """The host or file is known only when the call runs, or the call cannot be read."""
    COMMITTED_FILE = "committed_file"
    PROSE_FILE = "prose_file"
    PUBLISHED = "published"
    LOOSENS_PROTECTION = "loosens_protection"
    """The call would change what coatcheck protects, or reveal a value."""
    TOOL_POLICY = "tool_policy"
    OTHER_SESSION = "other_session"
    BROKEN_PLACEHOLDER = "broken_placeholder"
    ONE_WAY = "one_way"
    QUOTING = "quoting"
    CUT_OFF = "cut_off"


@dataclass(frozen=True, slots=True)
class CallBlock:
    """Why a call was blocked, in parts from which a page can word it for people."""

    cause: BlockCause
    argument: str = ""
    """The path of the argument at fault."""
    secret_id: str = ""
    label: str = ""
    destination: Destination | None = None
    permit: Permit | None = None
    """What would let the secret through, if any permit would."""
