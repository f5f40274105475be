"""The one registration of an agent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol, cast

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.contract import EditorCheck, Gateway, Invocation, Launch
from coatcheck.agents.requests import Headers
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.sessions import Caller

if TYPE_CHECKING:
    from coatcheck.agents.drivers.contract import Driver, DriverOptions
    from coatcheck.agents.resources import Resources
    from coatcheck.agents.transcripts.reader import Reader

INFORMING_FLAGS = ("--version", "-v", "--help", "-h")
"""With one of these as its only argument, every agent prints something and exits."""


class Identity(Protocol):
    """An adapter's `identity` module. Header names are in lower case."""

    def recognises(self, headers: Headers) -> bool: ...

    def identify(self, headers: Headers, body: Json, path: str) -> Caller: ...


class Extension(Protocol):
    """A module that installs an extension with which the agent starts a gateway by itself."""

    def extension_folder(self, env: Mapping[str, str]) -> Path: ...

    def is_installed(self, folder: Path) -> bool: ...

    def is_outdated(self, folder: Path) -> bool: ...

    def install(self, folder: Path, coatcheck: Path) -> None: ...

    def uninstall(self, folder: Path) -> bool: ...


class ForeignOptions(Protocol):
    """Another masking tool's options, as far as `config` checks them. Each pair is a field's name and its value."""

    locale: str | None

    def known_types(self) -> set[str]: ...

    def named_types(self) -> Iterator[tuple[str, str]]: ...

    def patterns(self) -> Iterator[tuple[str, str]]: ...


class ForeignSettings(Protocol):
    """A module that reads another masking tool's options from one key of the agent's JSON settings."""

    KEY: str
    SHAPE: type[ForeignOptions]

    def settings_path(self) -> Path: ...

    def translate(self, theirs: Any, remark: Callable[[str, str], None]) -> JsonObject: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Adapter:
    """All that coatcheck knows of one agent.

    Its folder is named after it, and has a `launch` and a `resources` module. Those, and the parts that are given here
    as `module:name`, are imported on first use, so that a start loads only the agent that it needs.
    """

    name: str
    """The agent's command."""
    title: str
    installed_at: str
    """A pattern for the path of its program under any other name: its npm package, or a native installation."""
    identity: Identity
    driver: str
    reader: str
    local_commands: tuple[str, ...]
    """Subcommands that reach no model, such as `mcp list`. They run without a gateway."""
    refusal: str | None = None
    """A pattern for the start of the result that it gives a call which the user, or a rule, did not allow."""
    interruption: str | None = None
    """The same for a call that the user stopped, and for the error with which its transcript ends such a turn."""
    other_folder: Callable[[Sequence[str]], str | None] = lambda _: None
    """The folder that its arguments tell it to work in."""
    acp_arguments: tuple[str, ...] = ()
    """Those with which it speaks the Agent Client Protocol, if it does."""
    server_arguments: tuple[str, ...] = ()
    """Any other argument with which it serves an editor over JSON-RPC, and takes a folder for each thread."""
    editor_check: str | None = None
    """Makes its `EditorCheck` from the invocation, if an editor could lead it past the gateway."""
    editor_settings: Callable[[str], Mapping[str, str]] = lambda _: {}
    """Given its launcher's path, what to set in each editor that starts it in another way than over ACP."""
    extension: str | None = None
    foreign_settings: str | None = None

    def is_local(self, arguments: Sequence[str]) -> bool:
        """Whether these arguments reach no model."""
        match list(arguments):
            case [flag] if flag in INFORMING_FLAGS:
                return True
            case [command, "--help"] if not command.startswith("-"):
                return True
        return any(list(arguments[: len(words)]) == words for words in map(str.split, self.local_commands))

    def serves_threads(self, arguments: Sequence[str]) -> bool:
        """Whether with these arguments it works in whatever folder each conversation names."""
        return find_flag(arguments, *self.acp_arguments, *self.server_arguments) is not None

    def prepare(self, invocation: Invocation, gateway: Gateway) -> Launch:
        """Raises `LaunchError`, naming the cause, if any model request would miss the gateway. It only reads."""
        return cast(Launch, self._load("launch:prepare")(invocation, gateway))

    def new_editor_check(self, invocation: Invocation) -> EditorCheck:
        return cast(EditorCheck, self._load(self.editor_check)(invocation)) if self.editor_check else lambda *_: None

    def load_resources(self) -> "Resources":
        return cast("Resources", self._load("resources:"))

    def new_driver(self, options: "DriverOptions") -> "Driver":
        """Raises `DriverError` if the session to resume cannot be this agent's."""
        return cast("Driver", self._load(self.driver)(options))

    def new_reader(self) -> "Reader":
        return cast("Reader", self._load(self.reader)())

    def load_extension(self) -> Extension | None:
        return cast(Extension, self._load(self.extension)) if self.extension else None

    def load_foreign_settings(self) -> ForeignSettings | None:
        return cast(ForeignSettings, self._load(self.foreign_settings)) if self.foreign_settings else None

    def _load(self, part: str) -> Any:
        return resolve_name(f"coatcheck.agents.{self.name}.{part}")
