"""The contract for reading an agent's own transcripts. Everything that it returns is unmasked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from coatcheck.model.entries import Entry
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.limits import MIB

TITLE_CHARS = 100
PREVIEW_CHARS = 500


class TranscriptError(CoatcheckError):
    """A transcript cannot be read. The message holds neither its path nor its content."""


class TranscriptMissingError(TranscriptError):
    """A transcript is no longer where it was found."""


class CursorError(CoatcheckError):
    """A cursor belongs to another transcript, or its entry is gone."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """One native session. Reading it again later takes only the first three fields."""

    adapter: str
    native_id: str
    locator: str = field(repr=False)
    """The path of the file that holds it, perhaps with other sessions. No response may carry it."""
    fingerprint: str = ""
    """Changes whenever reading it could give something else."""
    size: int = 0
    """Bytes as stored, or 0 where finding that out would take a read of them."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was named, or looks like a transcript, and gave no session."""

    path: Path
    reason: str


@dataclass(frozen=True, slots=True)
class Discovery:
    """The transcripts that a search found, and what it had to skip."""

    transcripts: list[Transcript]
    """Each session once, in its newest form."""
    skipped: list[Skipped]


@dataclass(frozen=True, slots=True)
class Inspection:
    """What a transcript says of its session, apart from its entries."""

    adapter: str
    native_id: str
    parent_native_id: str | None
    """The session that started this sub-agent. A fork has no parent."""
    parent_call_id: str | None
    folder: str | None
    """Where the agent worked. It may not exist on this machine."""
    first_message: str = field(repr=False)
    """The first prompt that a person typed, cut far enough in to be masked before it is shortened."""
    started_at: float | None
    updated_at: float | None
    entry_count: int
    size: int
    version: str | None
    """The agent's, or its format's."""
    broken_rows: int
    unknown_rows: Mapping[str, int]
    """Counts by type."""
    given_title: str = field(default="", repr=False)
    """The name that the session has in its agent, if any."""

    @property
    def title(self) -> str:
        words = " ".join((self.given_title or self.first_message).split())
        return words if len(words) <= TITLE_CHARS else words[: TITLE_CHARS - 1] + "…"

    def masked(self, mask: Callable[[str], str]) -> "Inspection":
        """The form to store or show. Masking comes first, as a secret that was cut would not be found."""
        return replace(
            self,
            first_message=mask(self.first_message)[:PREVIEW_CHARS],
            given_title=mask(self.given_title)[:PREVIEW_CHARS],
            folder=self.folder and mask(self.folder),
            version=self.version and mask(self.version),
            unknown_rows={mask(kind): count for kind, count in self.unknown_rows.items()},
        )


@dataclass(frozen=True, slots=True)
class PageLimits:
    """A page holds one entry at least, however large or slow, so that paging always advances."""

    count: int = 100
    size: int = MIB
    """Bytes as stored."""
    seconds: float = 2.0
    before: float | None = None
    """Leave out the entries of this time and later."""


@dataclass(frozen=True, slots=True)
class HistoryPage:
    """A page of a transcript's entries."""

    entries: list[Entry]
    """Newest first, with no gaps."""
    order_offset: int
    """How many entries are older than this page."""
    cursor: str | None
    """For the next older page, if there is one. It stays valid as the transcript grows."""
    has_more: bool
    inspection: Inspection


@dataclass(frozen=True, slots=True)
class HistoryStream:
    """A transcript's entries from some point on, for importing."""

    entries: Iterator[Entry]
    """Oldest first, read as they are asked for."""
    order_offset: int
    """How many entries come before the first of these."""
    resume: str | None
    """Where a later stream should start: at the last reply, which may still grow."""
    abandoned_ids: frozenset[str]
    """Of the whole session, since a new branch also changes entries from before `order_offset`."""
    inspection: Inspection


class HistoryProvider(Protocol):
    """One agent's transcripts, opened read-only. Safe to call from any thread.

    An entry's `native_id` is unique in its session and stays the same as the transcript grows.
    The four methods that take a transcript raise `TranscriptError`.
    """

    adapter: str

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        """The files and folders that the agent writes its sessions to, where they exist."""

    def discover(self, places: Iterable[Path]) -> Discovery:
        """This agent's sessions in those files and folders, recognised by content."""

    def find(self, native_id: str, places: Iterable[Path]) -> Transcript | None: ...

    def inspect_history(self, transcript: Transcript) -> Inspection: ...

    def read_history(self, transcript: Transcript, cursor: str | None = None, limits: PageLimits = ...) -> HistoryPage:
        """Raises `CursorError` too."""

    def stream_history(self, transcript: Transcript, resume: str | None = None) -> HistoryStream:
        """Starts from the beginning if the transcript was rewritten since `resume` was given."""

    def stored_text(self, transcript: Transcript) -> Iterator[bytes]:
        """All that is stored of the session, bookkeeping included, in pieces: only for counting its secrets."""
