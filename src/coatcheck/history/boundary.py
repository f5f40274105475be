"""The one redaction boundary. Whatever history stores or shows passes through it."""

import sys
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

_LONGEST_ERROR = 2000
_LONGEST_LABEL = 300
_LONGEST_WORD = 300
_ENTRY_FIELDS = {
    **dict.fromkeys(("native_id", "native_parent_id", "native_turn_id", "model"), _LONGEST_LABEL),
    "error": _LONGEST_ERROR,
}
_CALL_FIELDS = {
    **dict.fromkeys(("id", "name"), _LONGEST_LABEL),
    **dict.fromkeys(("arguments", "result", "error"), sys.maxsize),
}
_TEXT_FIELDS = {"text": sys.maxsize}

E = TypeVar("E", bound=Entry)


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else between_words(text[:most]) + "…"


def between_words(head: str) -> str:
    """Drops a word that was cut, since half of a secret that is learned later could not be found."""
    space = max(head.rfind(character, -_LONGEST_WORD) for character in " \t\n")
    return head[:space] if space > 0 else head


def project_of(row: Row[Any]) -> Project:
    return Project(Path(row.project_root), Path(row.project_path))


def _fields_of(holder: Entry | Part) -> dict[str, int]:
    """Each field that holds somebody else's text, and how long it may be."""
    if isinstance(holder, Entry):
        return _ENTRY_FIELDS
    return _CALL_FIELDS if isinstance(holder, ToolCallPart) else _TEXT_FIELDS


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
        return shorten(self.text(text, scanned=scanned), _LONGEST_ERROR)

    def entry(self, entry: E, *, scanned: bool = False) -> E:
        return self.entries([entry], scanned=scanned)[0]

    def entries(self, entries: list[E], *, scanned: bool = False) -> list[E]:
        """Masked copies. One pass over many is much quicker than a pass over each."""
        copies = [replace(entry, parts=[replace(part) for part in entry.parts]) for entry in entries]
        fields = [
            (holder, name, longest)
            for entry in copies
            for holder in (entry, *entry.parts)
            for name, longest in _fields_of(holder).items()
            if getattr(holder, name)
        ]
        masked = self.value([getattr(holder, name) for holder, name, _ in fields], scanned=scanned)
        for (holder, name, longest), value in zip(fields, masked, strict=True):
            setattr(holder, name, shorten(storable(value), longest) if isinstance(value, str) else value)
        return copies

    def part(self, part: Part, *, scanned: bool = False) -> Part:
        return self.entry(Entry("user", [part]), scanned=scanned).parts[0]

    def hits(self, masked: str) -> list[Hit]:
        return self._redactor.hits(masked)


class _Unchanged:
    def redact(self, value: Json, *, known_only: bool = False) -> Json:
        return value

    def hits(self, masked: str) -> list[Hit]:
        return []


AS_STORED = Boundary(_Unchanged())
"""For reading a teammate's rows. Their project's path means nothing on this machine, so no file there is read."""
