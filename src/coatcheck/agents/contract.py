"""What an adapter is given for a launch, and what it gives back. It only reads, so `doctor` can try a launch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from coatcheck.model.jsonio import Json
from coatcheck.model.outgoing import Amend

EditorCheck = Callable[[str, Json], None]
"""Given the method and parameters of an editor's request. It raises `LaunchError` if that would bypass the gateway."""


class Gateway(Protocol):
    """The gateway, as far as an adapter may configure it."""

    @property
    def upstreams(self) -> Mapping[str, str]:
        """Those that the user chose, which win over any base URL of the agent's."""

    def base(self, name: str, url: str, by_header: Mapping[str, str] | None = None, amend: Amend | None = None) -> str:
        """Returns BASE, where BASE/rest goes to url/rest, or to another URL if the request has one of the headers."""

    def relay_base(self) -> str:
        """Returns RELAY, where RELAY/<unpadded base64url of URL>/rest goes to URL/rest."""


@dataclass(frozen=True, slots=True)
class Invocation:
    """The agent as the user would have started it."""

    arguments: tuple[str, ...]
    env: Mapping[str, str]
    folder: Path
    on_terminal: bool
    private: Path
    """Where the launch's files will be. Only the user can read it, and it ends with the agent."""
    status_file: Path | None = None
    """Lines to show the user, if the agent has a place for them: a count, and then any alerts. They change."""

    @property
    def home(self) -> Path:
        return Path(self.env.get("HOME") or Path.home())


@dataclass(frozen=True, slots=True)
class Launch:
    """How to start the agent in its place."""

    arguments: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables to set."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The texts of files to write in the private folder, by name."""
    own_variables: Mapping[str, str] = field(default_factory=dict)
    """What the agent takes from the user's own settings: its tools can print them, and the gateway needs its proxy."""
