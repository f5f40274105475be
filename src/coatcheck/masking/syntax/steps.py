"""What a tool call does, as a list of steps. Their texts are decoded, and hold markers (see `holes`)."""

from dataclasses import dataclass, field


@dataclass(slots=True, repr=False, eq=False, kw_only=True)
class Step:
    tool: str = ""
    """The tool that takes the step. For a script that calls tools, the one that it calls."""
    path: str = ""
    """The argument that holds it, such as `edits[0].newText`."""
    call: int = 0
    """For a script that calls tools, which of its calls the step belongs to."""


@dataclass(slots=True, repr=False, eq=False)
class Command:
    """A simple command. Its texts are what the program receives: the shell's quotes are gone."""

    words: list[str] = field(default_factory=list)
    """`assignments`, `wrappers` and `argv` together."""
    assignments: list[str] = field(default_factory=list)
    """The `NAME=value` words before the first program."""
    wrappers: list[str] = field(default_factory=list)
    """The words of `sudo`, `env A=b`, `docker exec db` and the like, which run `argv`."""
    argv: list[str] = field(default_factory=list)
    program: str = ""
    """The name in `argv[0]`, without its folder and version."""
    inputs: list[str] = field(default_factory=list)
    """Here-documents and here-strings."""
    input_file: str | None = None
    file: str | None = None
    """Where its standard output is redirected."""
    appends: bool = False
    opened: dict[str, str] = field(default_factory=dict)
    """The files that it opens for writing under other descriptors, as in `exec 3>log`."""
    descriptor: str | None = None
    """The descriptor that its standard output is redirected to, as in `>&3`."""
    pipe: "Command | None" = None
    group: "Command | None" = None
    """The braces, parentheses or loop around it, whose redirections apply to it too."""
    opener: str = ""
    """Of a group, the word or bracket that begins it."""
    captured: bool = False
    """It only prints text of its own inside `$(…)`, and that text stands in the word around it."""
    inner: list[Step] = field(default_factory=list)
    """What it reads as a program or a patch, in its arguments or its input: `sh -c`, `ssh`, `python -`, `git apply`."""
    passes_input_to: "Command | None" = None
    """The command in its arguments that reads its input, as in `ssh host 'cat > file'`."""


@dataclass(slots=True, repr=False, eq=False)
class Script(Step):
    commands: list[Command]
    """In order. Those of a substitution come before the command that holds it."""
    cwd: str = ""


@dataclass(slots=True, repr=False, eq=False)
class FileWrite(Step):
    """A file that is written, edited, moved or deleted, or one hunk of a patch."""

    file: str
    text: str
    old: str | None = None
    """What `text` replaces. None if it is the whole file."""
    cwd: str = ""
    source: str = ""
    """The file that is moved or copied to it."""


@dataclass(slots=True, repr=False, eq=False)
class Code(Step):
    """A program or a query in a language other than the shell's."""

    language: str
    text: str


@dataclass(slots=True, repr=False, eq=False)
class ToolField(Step):
    """Any other string or key of the arguments."""

    name: str
    """Its key, in lower case and without separators."""
    text: str


@dataclass(slots=True, repr=False, eq=False)
class Unread(Step):
    """A command or a script that could not be followed."""

    text: str


@dataclass(frozen=True, slots=True, repr=False)
class Variable:
    """`$NAME`, `${NAME}` or `${NAME:-default}` in a shell's word."""

    name: str
    default: str = ""
    splits: bool = False
    """It stands outside quotes, so the shell splits its value into words."""
    modifier: str = ""
    """What else follows the name in braces, such as `%/` or `[@]`. With `+`, `default` stands in for its value."""


@dataclass(frozen=True, slots=True, repr=False)
class Substitution:
    """`$(…)`, `<(…)` or backticks in a shell's word."""

    commands: list[Command]
