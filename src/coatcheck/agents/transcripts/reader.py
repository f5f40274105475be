"""The provider contract, built on a format's outline."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coatcheck.agents.transcripts.content import typed_texts
from coatcheck.agents.transcripts.discovery import FileHead, FoundTranscript, file_fingerprint, search
from coatcheck.agents.transcripts.lines import read_lines
from coatcheck.agents.transcripts.outline import EntrySlot, Outline
from coatcheck.model.entries import Entry
from coatcheck.model.errors import describe
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.native import (
    CursorError,
    Discovery,
    HistoryPage,
    HistoryStream,
    Inspection,
    PageLimits,
    Transcript,
    TranscriptError,
    TranscriptMissingError,
)
from coatcheck.model.sessions import stable_id

FIRST_MESSAGE_CHARS = 32 * KIB
_FIELD_CHARS = 4 * KIB
_PROMPTS_SEARCHED = 50
_BATCH_BYTES = 256 * KIB
_DEFAULT_LIMITS = PageLimits()


@dataclass(frozen=True, slots=True)
class _Session:
    key: tuple[str, str, str]
    outline: Outline
    inspection: Inspection

    def cursor(self, position: int) -> str:
        return f"{position}.{self._mark(position)}"

    def position(self, cursor: str) -> int | None:
        """Where the cursor's entry now is: where it was, unless earlier ones came or went."""
        hint, _, mark = cursor.partition(".")
        positions = range(len(self.outline.slots))
        likely = positions[int(hint) :][:1] if hint.isdecimal() and len(hint) < 12 else ()
        return next((at for tried in (likely, positions) for at in tried if self._mark(at) == mark), None)

    def _mark(self, position: int) -> str:
        return stable_id(self.inspection.adapter, self.inspection.native_id, self.outline.slots[position].id)


class Reader(ABC):
    """A `HistoryProvider`. As it stands, for sessions that are one file each."""

    adapter: str

    def __init__(self) -> None:
        self._last: _Session | None = None

    @abstractmethod
    def default_places(self, environ: Mapping[str, str]) -> list[Path]: ...

    @abstractmethod
    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        """The sessions in a file, or None if it is not this agent's."""

    @abstractmethod
    def outline(self, transcript: Transcript) -> Outline: ...

    def measure(self, transcript: Transcript) -> tuple[str, int]:
        """Its fingerprint and size as they are now."""
        stat = Path(transcript.locator).stat()
        return file_fingerprint(stat), stat.st_size

    def stored_rows(self, transcript: Transcript) -> Iterator[bytes]:
        return (line for _, line in read_lines(Path(transcript.locator)))

    def discover(self, places: Iterable[Path]) -> Discovery:
        return search(places, [self.recognise])

    def find(self, native_id: str, places: Iterable[Path]) -> Transcript | None:
        return next((found for found in self.discover(places).transcripts if found.native_id == native_id), None)

    def inspect_history(self, transcript: Transcript) -> Inspection:
        return self._session(transcript).inspection

    def read_history(
        self, transcript: Transcript, cursor: str | None = None, limits: PageLimits = _DEFAULT_LIMITS
    ) -> HistoryPage:
        session = self._session(transcript)
        deadline = time.monotonic() + limits.seconds
        outline = session.outline
        end = len(outline.slots) if cursor is None else session.position(cursor)
        if end is None:
            raise CursorError("This cursor does not belong to the transcript as it is now. Start from the first page.")
        if limits.before is not None:
            end = _older_than(outline.slots, end, limits.before)
        chosen = next(_batches(reversed(outline.slots[max(end - max(limits.count, 1), 0) : end]), limits.size), [])
        entries: list[Entry] = []
        with _sanitized(), outline.open() as fetch:
            for batch in _batches(chosen, _BATCH_BYTES):
                if entries and time.monotonic() >= deadline:
                    break
                rows = outline.rows_for(batch, fetch)
                entries += [outline.entry(slot, rows) for slot in batch]
        start = end - len(entries)
        return HistoryPage(entries, start, session.cursor(start) if start else None, start > 0, session.inspection)

    def stream_history(self, transcript: Transcript, resume: str | None = None) -> HistoryStream:
        session = self._session(transcript)
        slots = session.outline.slots
        start = (session.position(resume) if resume else None) or 0
        last_reply = next((at for at in reversed(range(len(slots))) if slots[at].role == "assistant"), None)
        return HistoryStream(
            entries=_entries(session.outline, islice(slots, start, None)),
            order_offset=start,
            resume=None if last_reply is None else session.cursor(last_reply),
            abandoned_ids=frozenset(slot.id for slot in slots if slot.abandoned),
            inspection=session.inspection,
        )

    def stored_text(self, transcript: Transcript) -> Iterator[bytes]:
        with _sanitized():
            piece = bytearray()
            for row in self.stored_rows(transcript):
                if len(row) >= MIB:
                    yield row
                    continue
                piece += row
                if len(piece) >= MIB:
                    yield bytes(piece)
                    piece.clear()
            if piece:
                yield bytes(piece)

    def _session(self, transcript: Transcript) -> _Session:
        """The last outline is kept, so that paging through a session skims it once."""
        with _sanitized():
            fingerprint, size = self.measure(transcript)
            key = transcript.locator, transcript.native_id, fingerprint
            if (last := self._last) and last.key == key:
                return last
            last = self._last = None  # Or two large outlines would be held at once.
            outline = self.outline(transcript)
            session = self._last = _Session(key, outline, _inspect(transcript, outline, size))
            return session


@contextmanager
def _sanitized() -> Iterator[None]:
    try:
        yield
    except TranscriptError:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise TranscriptMissingError("The transcript is no longer there.") from None
    except Exception as error:
        raise TranscriptError(f"The transcript cannot be read: {describe(error)}.") from None


def _batches(slots: Iterable[EntrySlot], size: int) -> Iterator[list[EntrySlot]]:
    """Runs of slots within a size. A larger slot comes alone."""
    batch: list[EntrySlot] = []
    room = size
    for slot in slots:
        if batch and slot.size > room:
            yield batch
            batch, room = [], size
        batch.append(slot)
        room -= slot.size
    if batch:
        yield batch


def _entries(outline: Outline, slots: Iterable[EntrySlot], batch_bytes: int = _BATCH_BYTES) -> Iterator[Entry]:
    with _sanitized(), outline.open() as fetch:
        for batch in _batches(slots, batch_bytes):
            rows = outline.rows_for(batch, fetch)
            entries = [outline.entry(slot, rows) for slot in batch]
            del rows
            yield from entries


def _older_than(slots: Sequence[EntrySlot], end: int, cutoff: float) -> int:
    """How many slots precede the cutoff. One without a time goes with the one before it."""
    for position in reversed(range(end)):
        if (moment := slots[position].time) is not None:
            if moment < cutoff:
                break
            end = position
    return end


def _first_message(outline: Outline) -> str:
    prompts = [slot for slot in outline.slots if slot.role == "user" and not slot.injected]
    prompts.sort(key=lambda slot: slot.abandoned)
    for entry in _entries(outline, islice(prompts, _PROMPTS_SEARCHED), batch_bytes=0):
        if text := "\n".join(text[:FIRST_MESSAGE_CHARS] for text in typed_texts(entry.parts)).strip():
            return text[:FIRST_MESSAGE_CHARS]
    return ""


def _inspect(transcript: Transcript, outline: Outline, size: int) -> Inspection:
    times = [slot.time for slot in outline.slots if slot.time is not None]
    return Inspection(
        adapter=transcript.adapter,
        native_id=transcript.native_id,
        parent_native_id=outline.parent_native_id or None,
        parent_call_id=outline.parent_call_id or None,
        folder=(outline.folder or "")[:_FIELD_CHARS] or None,
        first_message=_first_message(outline),
        started_at=outline.started_at or min(times, default=None),
        updated_at=max([*times, outline.started_at or 0]) or None,
        entry_count=len(outline.slots),
        size=size,
        version=(outline.version or "")[:_FIELD_CHARS] or None,
        broken_rows=outline.broken_rows,
        unknown_rows=dict(outline.unknown_rows),
        given_title=outline.title.strip()[:FIRST_MESSAGE_CHARS],
    )
