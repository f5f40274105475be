"""What an import did. These are the shapes of its `--json` output."""

from typing import Literal

from msgspec import Struct, field

Outcome = Literal["imported", "updated", "unchanged", "recorded", "deleted"]


class SessionReport(Struct):
    id: str
    agent: str
    outcome: Outcome
    entries: int
    broken_lines: int
    unknown_rows: dict[str, int]
    file: str


class FileSecrets(Struct):
    file: str
    types: dict[str, int]
    """How many different values of each type."""


class FileError(Struct):
    file: str
    reason: str


class ImportReport(Struct):
    imported: int = 0
    updated: int = 0
    unchanged: int = 0
    recorded: int = 0
    """By the gateway, so that there was nothing to add."""
    deleted: int = 0
    """By the user, and so left out."""
    missing: int = 0
    """Sessions whose transcript this import was the first to find gone."""
    sessions: list[SessionReport] = field(default_factory=list)
    """Those that were read."""
    secrets: list[FileSecrets] = field(default_factory=list)
    errors: list[FileError] = field(default_factory=list)

    def count(self, outcome: Outcome) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
