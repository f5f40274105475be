"""What the reader of a secret file gives."""

from dataclasses import dataclass, field

HOST = "HOST"
"""The name given to a host that a format writes without one."""


@dataclass(slots=True, repr=False)
class FileVariable:
    """A name and its value."""

    name: str
    value: str
    written: str = ""
    """What stands between its quotes."""
    other_readings: list[str] = field(default_factory=list)
    """What other programs would take its value to be."""
    is_sloppy: bool = False
    """It holds its own quote unescaped, and has to be written back that way."""
    line: int = 1
    is_comment: bool = False
    """It is commented out: its secret still counts, but it sets nothing."""
    expanded: str | None = None
    """The value with its references to earlier variables filled in, in a format that has those."""


@dataclass(slots=True, repr=False)
class Parsed:
    """A file's variables, and the numbers of the lines that could not be read."""

    variables: list[FileVariable] = field(default_factory=list)
    broken_assignments: list[int] = field(default_factory=list)
    """Those whose value no loader reads."""
    other_lines: list[int] = field(default_factory=list)
    """Those that are neither assignments nor comments."""
