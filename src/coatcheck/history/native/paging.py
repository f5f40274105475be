"""Reading a session's transcript where it lies, a page at a time, masked on its way out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from msgspec import Struct, structs
from sqlalchemy import Row

from coatcheck.agents.transcripts.providers import history_provider
from coatcheck.history.entries import LARGEST_INLINE
from coatcheck.history.native import bindings, links
from coatcheck.history.native.cursors import CursorPlace, Cursors
from coatcheck.history.rows import project_of
from coatcheck.history.views import BindingState, StoredEntry
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, ToolCallPart
from coatcheck.model.errors import NotFoundError, describe
from coatcheck.model.native import (
    CursorError,
    Inspection,
    PageLimits,
    Transcript,
    TranscriptError,
    TranscriptMissingError,
)
from coatcheck.model.sessions import native_session_id, stable_id
from coatcheck.model.text import shorten
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store

Availability = Literal["available", "unknown", "missing", "unreadable"]

_NOT_LOCATED = "No transcript of this session has been found yet. `coatcheck history repair` looks for it."


class NativeInspection(Struct):
    instance: str | None
    adapter: str | None
    binding_state: BindingState
    availability: Availability
    diagnostics: list[str]
    title: str | None = None
    first_message: str | None = None
    started_at: float | None = None
    updated_at: float | None = None
    entry_count: int = 0
    size: int = 0
    version: str | None = None


class NativePage(Struct):
    """A page of an agent's own transcript, masked."""

    entries: list[StoredEntry]
    """Newest first. `seq` is the place in the transcript, and they are in no stored turn."""
    cursor: str | None
    has_more: bool
    order_offset: int
    """How many of the transcript's entries are older than this page."""
    inspection: NativeInspection


class NativeHistory:
    """Reads transcripts. A lost or unreadable one is no error: the inspection says so, and the binding follows."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store, self._workspace = store, workspace

    def older_cursor(self, session_id: str) -> str | None:
        """For what came before the stored history, in a session that is marked for fallback. Reads no transcript."""
        row, link = self._session(session_id)
        if bindings.FALLBACK not in row.metadata or not (link and link.progress.has_older):
            return None
        return self._cursors(row).wrap(CursorPlace(before=row.started_at))

    def inspect(self, session_id: str) -> NativeInspection:
        row, link = self._session(session_id)
        if not (link and link.locator):
            return _not_located(row)
        try:
            with sanitized():
                found = history_provider(row.adapter).inspect_history(_transcript(row, link))
        except TranscriptError as error:
            return self._failed(row, error)
        return self._described(row, found)

    def page(self, session_id: str, cursor: str | None = None, limit: int = 50, *, full: bool = False) -> NativePage:
        """Without a cursor, the transcript's newest entries. Without `full`, a body over 16 KiB is cut."""
        row, link = self._session(session_id)
        cursors = self._cursors(row)
        place = CursorPlace() if cursor is None else cursors.unwrap(cursor)
        if not (link and link.locator):
            return NativePage([], None, False, 0, _not_located(row))
        try:
            with sanitized():
                limits = PageLimits(count=limit, before=place.before)
                page = history_provider(row.adapter).read_history(_transcript(row, link), place.cursor, limits)
                if page.has_more and page.cursor in (None, place.cursor):
                    raise TranscriptError("The transcript cannot be read: its pages do not advance.")
        except TranscriptError as error:
            return NativePage([], None, False, 0, self._failed(row, error))
        masked = self._masker(row).entries(page.entries)
        newest = page.order_offset + len(masked)
        entries = [_placed(row.id, entry if full else _cut(entry), newest - at) for at, entry in enumerate(masked)]
        onward = cursors.wrap(CursorPlace(page.cursor, place.before)) if page.has_more else None
        return NativePage(entries, onward, page.has_more, page.order_offset, self._described(row, page.inspection))

    def _session(self, session_id: str) -> tuple[Row[Any], links.TranscriptLink | None]:
        with self._store.reading() as db:
            if (row := bindings.session_row(db, session_id)) is None:
                raise NotFoundError("no session has that id. `coatcheck history list` shows them")
            if not self._store.owns(row):
                return row, None
            return row, links.read(db, native_session_id(row.adapter or "", row.native_id or ""))

    def _masker(self, row: Row[Any]) -> StorageMasker:
        return self._workspace.storage_masker(project_of(row), row.scope)

    def _cursors(self, row: Row[Any]) -> Cursors:
        return Cursors(self._workspace.sign, row.id, row.instance or "", row.adapter or "")

    def _described(self, row: Row[Any], found: Inspection) -> NativeInspection:
        found = found.masked(self._masker(row).text)
        diagnostics = [f"broken lines: {found.broken_rows}"] if found.broken_rows else []
        diagnostics += [f"rows of the unknown type {kind}: {count}" for kind, count in found.unknown_rows.items()]
        return NativeInspection(
            row.instance,
            row.adapter,
            self._observe(row, "bound"),
            "available",
            diagnostics,
            found.title,
            found.first_message,
            found.started_at,
            found.updated_at,
            found.entry_count,
            found.size,
            found.version,
        )

    def _failed(self, row: Row[Any], error: TranscriptError) -> NativeInspection:
        is_gone = isinstance(error, TranscriptMissingError)
        state = self._observe(row, "missing" if is_gone else "error")
        reason = self._masker(row).error(str(error))
        return NativeInspection(row.instance, row.adapter, state, "missing" if is_gone else "unreadable", [reason])

    def _observe(self, row: Row[Any], state: BindingState) -> BindingState:
        """Whoever changed the binding during this read knows better."""
        if row.binding_state != state:
            with suppress(bindings.StaleBindingError), self._store.writing() as db:
                bindings.change(db, row, state)
        return state


@contextmanager
def sanitized() -> Iterator[None]:
    """Whatever else a provider raises may quote a path or content."""
    try:
        yield
    except (TranscriptError, CursorError):
        raise
    except Exception as error:
        raise TranscriptError(f"The transcript cannot be read: {describe(error)}.") from None


def _transcript(row: Row[Any], link: links.TranscriptLink) -> Transcript:
    return Transcript(row.adapter, row.native_id, link.locator)


def _not_located(row: Row[Any]) -> NativeInspection:
    availability: Availability = "missing" if row.binding_state == "missing" else "unknown"
    return NativeInspection(row.instance, row.adapter, row.binding_state, availability, [_NOT_LOCATED])


def _placed(session_id: str, entry: Entry, seq: int) -> StoredEntry:
    entry_id = stable_id("native entry", session_id, entry.native_id or str(seq))
    return StoredEntry(**structs.asdict(entry), id=entry_id, seq=seq, turn=0, turn_id="", parent_seq=None)


def _cut(entry: Entry) -> Entry:
    for part in entry.parts:
        if isinstance(part, ToolCallPart):
            part.result, part.error = (body and shorten(body, LARGEST_INLINE) for body in (part.result, part.error))
            if len(arguments := jsonio.dumps_text(part.arguments)) > LARGEST_INLINE:
                part.arguments = shorten(arguments, LARGEST_INLINE)
        else:
            part.text = shorten(part.text, LARGEST_INLINE)
    return entry
