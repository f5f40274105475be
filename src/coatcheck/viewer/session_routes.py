"""The page's private routes for reading a session."""

from typing import Annotated

from fastapi import Query
from msgspec import Struct

from coatcheck.history.endings import Ending, is_stop
from coatcheck.history.native.paging import NativePage
from coatcheck.history.records.reader import RecordFilter
from coatcheck.history.search import LONGEST_QUERY
from coatcheck.history.views import Session, StoredEntry, Turn
from coatcheck.model.entries import ToolCallPart
from coatcheck.viewer.routing import LARGEST_NUMBER, LARGEST_PAGE, Routes
from coatcheck.viewer.sources import Stored

routes = Routes("/page", is_public=False)

Seq = Annotated[int, Query(ge=0, le=LARGEST_NUMBER)]


class ShownEntry(Struct):
    entry: StoredEntry
    endings: dict[int, Ending]
    """Of its calls or results, by position."""
    is_stopped: bool
    """Its error says only that someone stopped the turn."""


class Stretch(Struct):
    """Some entries in a row, with their turns."""

    entries: list[ShownEntry]
    turns: list[Turn]


class Relatives(Struct):
    children: list[Session]
    has_records: bool


@routes.add("GET", "/sessions/{session_id}/stretch")
def stretch(stored: Stored, session_id: str, first: Seq, last: Seq) -> Stretch:
    reader = stored.history.find(session_id)
    entries, endings = list(reader.entries(first, min(last, first + LARGEST_PAGE - 1))), reader.endings()

    def shown(entry: StoredEntry) -> ShownEntry:
        calls = ((position, part) for position, part in enumerate(entry.parts) if isinstance(part, ToolCallPart))
        ended = {position: ending for position, call in calls if (ending := endings.of(entry, call))}
        return ShownEntry(entry, ended, is_stop(reader.session.adapter, entry.error))

    first_turn, last_turn = (entries[0].turn, entries[-1].turn) if entries else (1, 1)
    # A request that was refused makes a turn with no entry, so the turns after the last entry's are read too.
    return Stretch(list(map(shown, entries)), reader.turns(first_turn, last_turn + LARGEST_PAGE))


@routes.add("GET", "/sessions/{session_id}/relatives")
def relatives(stored: Stored, session_id: str) -> Relatives:
    own_id = stored.history.find(session_id).session.id
    return Relatives(stored.history.children(own_id, None), bool(stored.records.page(RecordFilter(own_id), 1)))


@routes.add("GET", "/sessions/{session_id}/payloads/{payload_id}/offset")
def payload_offset(
    stored: Stored, session_id: str, payload_id: str, q: Annotated[str, Query(min_length=1, max_length=LONGEST_QUERY)]
) -> int | None:
    return stored.history.find(session_id).payload_offset(payload_id, q)


@routes.add("GET", "/native/{session_id}/cursor")
def native_cursor(stored: Stored, session_id: str) -> str | None:
    return stored.native.older_cursor(stored.history.find(session_id).session.id)


@routes.add("GET", "/native/{session_id}")
def native_page(stored: Stored, session_id: str, cursor: str) -> NativePage:
    return stored.native.page(stored.history.find(session_id).session.id, cursor)
