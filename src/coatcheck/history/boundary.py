"""The one redaction boundary. Whatever history stores or shows passes through it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace
from sqlalchemy import Row

from coatcheck.model.entries import Entry, Part, ToolCallPart
from coatcheck.model.exchange import Hit, Redactor
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Project
from coatcheck.store.texts import storable

Redactors = Callable[[Project, str], Redactor]
"""Gives the masking of a project and a session's scope."""

LONGEST_ERROR = 2000
_LONGEST_LABEL = 300

E = TypeVar("E", bound=Entry)


def shorten(text: str, most: int) -> str:
    """Cuts between words if it can, since half of a secret that is learned later could not be found."""
    if len(text) <= most:
        return text
    head = text[:most]
    return (head.rpartition(" ")[0] or head) + "…"


def project_of(row: Row[Any]) -> Project:
    return Project(Path(row.project_root), Path(row.project_path))


class Boundary:
    """`scanned` says that the rules have already run on a text, so only what was learned since is looked for."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    @classmethod
    def of(cls, redactors: Redactors, row: Row[Any]) -> "Boundary":
        """For a stored session or record."""
        return cls(redactors(project_of(row), row.scope))

    def value(self, value: Json, *, scanned: bool = False) -> Json:
        return self._redactor.redact(value, known_only=scanned) if value else value

    def text(self, text: str, *, scanned: bool = False) -> str:
        return storable(self.value(text, scanned=scanned))

    def label(self, text: str | None, *, scanned: bool = False) -> str | None:
        """An id or a name that somebody else chose."""
        return text and shorten(self.text(text, scanned=scanned), _LONGEST_LABEL)

    def error(self, text: str, *, scanned: bool = False) -> str:
        return shorten(self.text(text, scanned=scanned), LONGEST_ERROR)

    def entry(self, entry: E, *, scanned: bool = False) -> E:
        return replace(
            entry,
            parts=[self.part(part, scanned=scanned) for part in entry.parts],
            native_id=self.label(entry.native_id, scanned=scanned),
            native_parent_id=self.label(entry.native_parent_id, scanned=scanned),
            native_turn_id=self.label(entry.native_turn_id, scanned=scanned),
            model=self.label(entry.model, scanned=scanned),
            error=entry.error and self.error(entry.error, scanned=scanned),
        )

    def part(self, part: Part, *, scanned: bool = False) -> Part:
        if not isinstance(part, ToolCallPart):
            return replace(part, text=self.text(part.text, scanned=scanned))
        return replace(
            part,
            id=self.label(part.id, scanned=scanned),
            name=self.label(part.name, scanned=scanned),
            arguments=self.value(part.arguments, scanned=scanned),
            result=part.result and self.text(part.result, scanned=scanned),
            error=part.error and self.text(part.error, scanned=scanned),
        )

    def hits(self, masked: str) -> list[Hit]:
        return self._redactor.hits(masked)
