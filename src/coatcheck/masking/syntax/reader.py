"""The syntaxes by name, and the object through which one hands its decoded text to the next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import TypeAlias

from coatcheck.masking.syntax.holes import HOLE, Holes
from coatcheck.masking.syntax.layers import unknown
from coatcheck.masking.syntax.steps import Step, Unread

_MAX_DEPTH = 20
_TOO_DEEP = unknown("text that is nested so deeply", advice="put the inner command in a script")


class Syntax(StrEnum):
    VALUE = auto()
    """A string that a program receives. It may be a URL, a connection string, JSON or SQL."""
    FORM = auto()
    SQL = auto()
    """Of a dialect that only the statement itself can show."""
    STANDARD_SQL = auto()
    MYSQL = auto()
    SHELL = auto()
    SHELL_FILE = auto()
    TERMINAL = auto()
    """What is typed into a running terminal."""
    PROCFILE = auto()
    AWK = auto()
    GRAPHQL = auto()
    JQ = auto()
    DOTENV = auto()
    JSON = auto()
    PACKAGE_JSON = auto()
    EDITOR_TASKS = auto()
    NOTEBOOK = auto()
    HTTP_REQUESTS = auto()
    YAML = auto()
    COMPOSE = auto()
    TOML = auto()
    INI = auto()
    RAW_INI = auto()
    INTERPOLATED_INI = auto()
    OPTION_FILE = auto()
    PROPERTIES = auto()
    DIRECTIVES = auto()
    SYSTEMD_UNIT = auto()
    XML = auto()
    HTML = auto()
    MSBUILD = auto()
    PGPASS = auto()
    NETRC = auto()
    CSV = auto()
    DOCKERFILE = auto()
    MAKEFILE = auto()
    HCL = auto()
    PYTHON = auto()
    JAVASCRIPT = auto()
    TYPESCRIPT = auto()
    TSX = auto()
    GO = auto()
    RUST = auto()
    JAVA = auto()
    KOTLIN = auto()
    C = auto()
    CSHARP = auto()
    RUBY = auto()
    PHP = auto()
    PHP_CODE = auto()
    """PHP without its opening tag, as `php -r` takes it."""
    PERL = auto()
    DART = auto()
    ELIXIR = auto()
    GROOVY = auto()
    QUOTED_SETTINGS = auto()
    """HOCON, Scala, JSON5 and others whose plain strings escape only the double quote and the backslash."""
    LUA = auto()
    POWERSHELL = auto()
    R = auto()
    SWIFT = auto()
    OTHER_CODE = auto()
    """A language that has no reader here."""


@dataclass(frozen=True, slots=True, repr=False)
class FileChange:
    """New text for a file. Its layers wait until the call is filled, when the file on disk can be read."""

    file: str
    text: str
    old: str | None = None
    """What `text` replaces: None for the whole file, and nothing if it is added at the end."""
    locate: Callable[[str], list[str]] | None = None
    """For a change that is found by a pattern: given the file's text, that text after each possible change."""
    written_to: str = ""
    """The file that gets the result, if that is another."""


@dataclass(frozen=True, slots=True, repr=False)
class PatternInFile:
    """A pattern that has to match what stands in a file."""

    file: str
    pattern: str


SyntaxReader: TypeAlias = Callable[[str, "TextReader"], list[Step] | None]
_READ_WITHOUT_HOLES = (Syntax.SHELL,)


@dataclass(frozen=True, slots=True, repr=False)
class TextReader:
    holes: Holes
    readers: Mapping[Syntax, SyntaxReader]
    changes: list[tuple[FileChange, "TextReader"]] = field(default_factory=list)
    searches: list[PatternInFile] = field(default_factory=list)
    cwd: str = ""
    depth: int = 0

    def read(self, syntax: Syntax, text: str) -> list[Step]:
        """Push the layers of the syntax, and of all that is inside it, onto the text's holes."""
        if syntax not in _READ_WITHOUT_HOLES and not HOLE.search(text):
            return []
        if self.depth >= _MAX_DEPTH:
            return [Unread(self.holes.push(text, _TOO_DEEP))]
        return self.readers[syntax](text, replace(self, depth=self.depth + 1)) or []

    def value(self, text: str) -> None:
        self.read(Syntax.VALUE, text)

    def change(self, change: FileChange) -> None:
        if HOLE.search(change.text + (change.old or "")):
            self.changes.append((change, self))

    def search(self, file: str, pattern: str) -> None:
        if HOLE.search(pattern):
            self.searches.append(PatternInFile(self.located(file), pattern))

    def in_folder(self, folder: str) -> "TextReader":
        return replace(self, cwd=self.located(folder)) if folder else self

    def located(self, file: str) -> str:
        return file if not self.cwd or file.startswith(("/", "~")) else f"{self.cwd}/{file}"
