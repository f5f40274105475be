"""What following one call finds: where each cargo goes, which files are written, and whether protection is loosened."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from coatcheck.masking.destinations.cargo import Cargo, FromFile, FromPlaceholder, Markers, after_filter
from coatcheck.masking.destinations.hosts import UNTOLD
from coatcheck.masking.destinations.line_filters import LineFilter
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.masking.syntax import EXPANSION, HOLE, UNKNOWN, Holes
from coatcheck.masking.syntax.holes import RUN_TIME
from coatcheck.masking.syntax.steps import Script, Step
from coatcheck.model.destinations import Destination, DestinationKind
from coatcheck.model.findings import Spelling

_SOCKET_DEVICE = re.compile("/dev/(?:tcp|udp)/([^/]+)/.*")
_WILDCARD = re.compile(r"[*?]")


@dataclass(frozen=True, slots=True, repr=False)
class Flow:
    """One cargo reaching one destination."""

    cargo: Cargo
    destination: Destination
    tool: str
    argument: str
    path: Path | None
    """Of a file that can be told."""
    is_by_command: bool
    is_forced: bool = False
    """The cargo is in the file already, and git is made to take that file."""


@dataclass(slots=True, repr=False)
class Process:
    """What a command inherits from the commands before it and around it."""

    folder: Path | None
    """None after a `cd` that cannot be followed."""
    variables: dict[str, str] = field(default_factory=dict)
    sourced: list[Path] = field(default_factory=list)
    standard_input: str = ""
    is_elsewhere: bool = False
    """It runs on another host or in a container, where the files and variables are not ours."""
    running: tuple[Path, ...] = ()
    """The scripts that it is inside of."""
    arguments: list[str] | None = None
    """`$0`, `$1` and so on, if they are known."""

    def child(self) -> "Process":
        return replace(self, variables=dict(self.variables), sourced=list(self.sourced))


class Trace:
    def __init__(self, holes: Holes, surroundings: Surroundings, last_page: Callable[[], str | None]) -> None:
        self.holes = holes
        self.surroundings = surroundings
        self.last_page = last_page
        """The host of the page that the browser shows, if the session has used one."""
        self.markers = Markers()
        self.step = Step()
        """The outermost step that is being followed."""
        self.flows: list[Flow] = []
        self.written: dict[Path, str] = {}
        """The text that the call puts into each file, as far as it can be told."""
        self.force_added: list[Path] = []
        """The files and folders that the call hands to git whatever its ignore rules say."""
        self.new_folders: set[Path | None] = set()
        self.loosening: tuple[str, str] | None = None
        """The argument that would loosen protection, and what it does."""
        self._placeholders: dict[Spelling, str] = {}
        self._last_seen: dict[Spelling, Flow] = {}
        self._replaced: set[Path] = set()
        self._seen_by_git = 0

    def marked(self, text: str, expand: Callable[[str], str] = lambda _: UNKNOWN) -> str:
        """A step's text with markers of our own. `expand` gives the text for a variable or a substitution."""

        def translated(found: re.Match[str]) -> str:
            if HOLE.match(found[0]):
                return self._marker(found[0])
            if adjustment := self.holes.adjustment(found[0]):
                return adjustment.text
            return expand(found[0]) if EXPANSION.match(found[0]) else UNKNOWN

        return RUN_TIME.sub(translated, text)

    def all_flows(self) -> list[Flow]:
        """A placeholder that goes nowhere else ends at the last program or tool that had it."""
        moved = {flow.cargo.spelling for flow in self.flows if isinstance(flow.cargo, FromPlaceholder)}
        return [*self.flows, *(flow for spelling, flow in self._last_seen.items() if spelling not in moved)]

    def passes_through(self, kind: DestinationKind, name: str, *texts: str) -> None:
        for flow in self._flows(Destination(kind, name), texts):
            if isinstance(flow.cargo, FromPlaceholder):
                self._last_seen[flow.cargo.spelling] = flow

    def to_program(self, name: str, *texts: str) -> None:
        self.flows += self._flows(Destination("program", name), texts)

    def to_hosts(self, hosts: Iterable[str], *texts: str) -> None:
        for host in dict.fromkeys(hosts):
            self.flows += self._flows(Destination("host", host), texts)

    def to_unknown_host(self, *texts: str) -> None:
        self.to_hosts([UNTOLD], *texts)

    def publish(self, name: str, *texts: str) -> None:
        self.flows += self._flows(Destination("published", name), texts)

    def to_file(self, name: str, process: Process, text: str, *, replaces: bool = False) -> None:
        if socket := _SOCKET_DEVICE.fullmatch(name):
            self.to_hosts(self.markers.hosts(socket[1]), text)
        if process.is_elsewhere or name.startswith("/dev/"):
            return
        for path in self.paths(name, process):
            if path and self.surroundings.is_configuration(path, text):
                self.loosens(f"change {self.surroundings.name_of(path)}, which configures coatcheck")
            if path:
                self.written[path] = text if replaces else f"{self.written.get(path, '')}\n{text}"
                self._replaced |= {path} if replaces else set()
            destination = Destination("file", self.surroundings.name_of(path) if path else "")
            self.flows += self._flows(destination, [text], path)

    def remove(self, name: str, process: Process) -> None:
        """A file that is gone by the end of the call keeps nothing, unless git has seen it."""
        paths = set(filter(None, self.paths(name, process)))
        self.flows[self._seen_by_git :] = [flow for flow in self.flows[self._seen_by_git :] if flow.path not in paths]

    def edit(self, name: str, process: Process, line_filter: LineFilter) -> None:
        """What the call has copied into a file may be gone again once it has edited the file."""
        paths = self.written.keys() & set(self.paths(name, process))
        self.written |= {path: self.markers.filtered(self.written[path], line_filter) for path in paths}
        self.flows[self._seen_by_git :] = [
            replace(flow, cargo=after_filter(flow.cargo, line_filter)) if flow.path in paths else flow
            for flow in self.flows[self._seen_by_git :]
        ]

    def force_add(self, name: str, process: Process) -> None:
        """Git is made to take a file or a folder, and with it the secret files that it would have left out."""
        surroundings = self.surroundings
        for added in filter(None, [] if process.is_elsewhere else self.paths(name, process)):
            self.force_added.append(added)
            for path in dict.fromkeys([added, *filter(None, surroundings.variables())]):
                is_added = path.is_relative_to(added) and surroundings.is_secret_file(path)
                if is_added and not surroundings.would_commit(path, {}):
                    text = self.content(str(path), process)
                    flows = self._flows(Destination("file", surroundings.name_of(path)), [text], path)
                    self.flows += [replace(flow, is_forced=True) for flow in flows]

    def holds_placeholder(self, text: str) -> bool:
        return any(isinstance(cargo, FromPlaceholder) for cargo in self.markers.cargo(text))

    def excuse_untold_hosts(self, start: int) -> None:
        """Forget the flows from `start` on that take a mere variable or file to a host that cannot be told."""
        self.flows[start:] = [
            flow
            for flow in self.flows[start:]
            if isinstance(flow.cargo, FromPlaceholder) or flow.destination != Destination("host", UNTOLD)
        ]

    def is_folder(self, path: Path | None) -> bool:
        return path is not None and (path in self.new_folders or self.surroundings.is_folder(path))

    def runs_git(self) -> None:
        self._seen_by_git = len(self.flows)

    def content(self, name: str, process: Process, excluded: tuple[str, ...] = ()) -> str:
        """What reading a file yields. A name that stands for `<(…)` carries its own content."""
        if process.is_elsewhere or not name:
            return UNKNOWN
        paths = list(filter(None, self.paths(name, process)))
        on_disk = [FromFile(path, (), excluded) for path in paths if path not in self._replaced]
        own = [] if paths else self.markers.cargo(name)
        texts = [self.written.get(path, "") for path in paths]
        return "".join([self.markers.of_unknown([*on_disk, *own]) if on_disk or not paths else "", *texts])

    def paths(self, name: str, process: Process) -> list[Path | None]:
        """None stands for a file that cannot be told. An unknown part after the start seldom changes what git does."""
        paths: list[Path | None] = []
        for each in self.markers.expansions(name):
            if not each or each.startswith((UNKNOWN, "{}")) or not (process.folder or each.startswith(("/", "~"))):
                paths.append(None)
                continue
            path = self.surroundings.resolve(each.replace(UNKNOWN, "_"), process.folder or self.surroundings.folder)
            paths += self.surroundings.matching(path) if _WILDCARD.search(each) else [path]
        return paths

    def loosens(self, how: str) -> None:
        self.loosening = self.loosening or (self.step.path, how)

    def _marker(self, read_marker: str) -> str:
        spelling = self.holes[read_marker].spelling
        if spelling not in self._placeholders:
            self._placeholders[spelling] = self.markers.of_value(spelling.text, FromPlaceholder(spelling))
            self.passes_through("tool", self.step.tool, self._placeholders[spelling])
        return self._placeholders[spelling]

    def _flows(self, destination: Destination, texts: Iterable[str], path: Path | None = None) -> list[Flow]:
        # What the model cannot see, it may name by its variable or file. That counts at a host, in published text
        # and in a file that can be told.
        counts_names = destination.kind in ("host", "published") or path is not None
        return [
            Flow(cargo, destination, self.step.tool, self.step.path, path, isinstance(self.step, Script))
            for cargo in self.markers.cargo(*texts)
            if counts_names or isinstance(cargo, FromPlaceholder)
        ]
