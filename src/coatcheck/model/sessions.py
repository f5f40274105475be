"""Projects and sessions, and the ids that every process derives alike."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from coatcheck.model.text import to_bytes


def stable_id(*parts: str) -> str:
    """An id for parts that are not secret."""
    return hashlib.sha256(to_bytes("\0".join(parts))).hexdigest()[:16]


def native_session_id(adapter: str, native_id: str) -> str:
    """The id of an agent's own session, whether it is met on the wire or in a transcript."""
    return stable_id("native", adapter, native_id)


@dataclass(frozen=True, slots=True)
class Project:
    """A folder whose secrets and history belong together."""

    root: Path
    """The working tree, or the plain folder, that coatcheck started in."""
    path: Path
    """The repository's main working tree, which its worktrees share; otherwise the root."""
    kept_id: str = field(default="", compare=False)
    """The id that the vault has for it, which outlasts a move. Empty until `project.identity` has looked it up."""

    @property
    def id(self) -> str:
        return self.kept_id or stable_id("project", str(self.path))


@dataclass(frozen=True, slots=True)
class Move:
    """A project's change of path."""

    number: int
    """Its place among the moves of all projects."""
    old: str
    new: str
    started_before: int | None = None
    """Set, in microseconds since 1970, if what was started at the old path since then is another project's."""


def named_session_id(project: Project, name: str) -> str:
    """The id of a session that the user names. An id names itself."""
    return name if re.fullmatch("[0-9a-f]{16}", name) else stable_id("named", project.id, name)


class Purpose(StrEnum):
    """Why a request was made. Only a TURN belongs to the conversation."""

    TURN = "turn"
    COMPACTION = "compaction"
    TITLE = "title"
    ROUTING = "routing"
    COUNT = "count"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Caller:
    """What an adapter reads off a request of its agent."""

    adapter: str
    native_id: str | None = None
    """A sub-agent's is unique by itself, and the same as its transcript gives."""
    parent_native_id: str | None = None
    native_turn_id: str | None = None
    purpose: Purpose = Purpose.TURN


@dataclass(frozen=True, slots=True)
class SessionRef:
    """Which session something belongs to, with its project and its parent."""

    id: str
    scope: str
    """The session whose placeholders this one shares: its own id, or its top ancestor's."""
    project: Project
    parent_id: str | None = None
    adapter: str | None = None
    instance: str | None = None
    native_id: str | None = None


def task_scope(task_id: str) -> str:
    """A task has guesses of its own, as a session has."""
    return f"task/{task_id}"
