"""`/api/v1`, which is public. It only reads, gives no real value, and has the objects of the commands' `--json`."""

from collections.abc import Iterable, Iterator
from typing import Annotated

from fastapi import Depends, Query, Response
from fastapi.responses import StreamingResponse

from coatcheck.history import export, search
from coatcheck.history.records.reader import Record, RecordFilter, RecordSummary
from coatcheck.history.records.writer import Source
from coatcheck.history.views import PayloadChunk, Session, SessionFilter, StoredEntry
from coatcheck.model.audit import AuditedSecret
from coatcheck.model.exchange import Status
from coatcheck.model.limits import KIB
from coatcheck.model.text import to_bytes
from coatcheck.viewer.routing import LARGEST_NUMBER, Limit, Offset, Page, Routes, SessionId, page_of
from coatcheck.viewer.sources import Stored

routes = Routes("/api/v1", is_public=True)

_DEEPEST_SEARCH = 1000
_EXPORT_PIECE_BYTES = 64 * KIB
_EXPORTS = {
    "markdown": ("md", "text/markdown"),
    "html": ("html", "text/html"),
    "jsonl": ("jsonl", "application/jsonl"),
}

Time = Annotated[float | None, Query(allow_inf_nan=False, description="Seconds since the epoch.")]


def _session_filter(
    project: Annotated[str | None, Query(description="The project's path.")] = None,
    agent: str | None = None,
    since: Time = None,
    until: Time = None,
    user: str | None = None,
    machine: str | None = None,
) -> SessionFilter:
    return SessionFilter(project=project, adapter=agent, since=since, until=until, user=user, machine=machine)


Which = Annotated[SessionFilter, Depends(_session_filter)]


@routes.add("GET", "/sessions")
def list_sessions(stored: Stored, which: Which, limit: Limit = 50, offset: Offset = 0) -> Page[Session]:
    """The most recently used first, sub-agents included."""
    return page_of(stored.history.sessions(which, limit + 1, offset), limit, offset)


@routes.add("GET", "/sessions/{session_id}")
def get_session(stored: Stored, session_id: str) -> Session:
    return stored.history.find(session_id).session


@routes.add("GET", "/sessions/{session_id}/entries")
def list_entries(stored: Stored, session_id: str, limit: Limit = 50, offset: Offset = 0) -> Page[StoredEntry]:
    """The oldest first. A body over 16 KiB is a preview, and is listed under `payloads`."""
    return page_of(list(stored.history.find(session_id).entries(offset + 1, offset + limit + 1)), limit, offset)


@routes.add("GET", "/sessions/{session_id}/payloads/{payload_id}")
def get_payload(
    stored: Stored, session_id: str, payload_id: str, offset: Annotated[int, Query(ge=0, le=LARGEST_NUMBER)] = 0
) -> PayloadChunk:
    """At most 256 KiB of a large body. Offsets count bytes."""
    return stored.history.find(session_id).payload_chunk(payload_id, offset)


@routes.add("GET", "/sessions/{session_id}/export")
def export_session(
    stored: Stored, session_id: str, form: Annotated[export.Format, Query(alias="format")] = "markdown"
) -> Response:
    """The whole session as a file."""
    reader, (suffix, media_type) = stored.history.find(session_id), _EXPORTS[form]
    headers = {"content-disposition": f'attachment; filename="coatcheck-{reader.session.id}.{suffix}"'}
    return StreamingResponse(_gathered(export.export(reader, form)), headers=headers, media_type=media_type)


def _gathered(pieces: Iterable[str]) -> Iterator[bytes]:
    """Each piece costs a trip to a worker thread, so they should be few."""
    gathered = bytearray()
    for piece in pieces:
        gathered += to_bytes(piece)
        if len(gathered) >= _EXPORT_PIECE_BYTES:
            yield bytes(gathered)
            gathered.clear()
    yield bytes(gathered)


@routes.add("GET", "/search")
def search_entries(
    stored: Stored,
    which: Which,
    q: Annotated[str, Query(description="A substring, in any case.")],
    limit: Limit = 50,
    offset: Annotated[int, Query(ge=0, le=_DEEPEST_SEARCH)] = 0,
) -> Page[search.Match]:
    """One match an entry, across all sessions, the newest first."""
    page = page_of(stored.history.search(search.Query(q, sessions=which), offset + limit + 1)[offset:], limit, offset)
    return page if offset + limit <= _DEEPEST_SEARCH else Page(page.items, None)


@routes.add("GET", "/records")
def list_records(
    stored: Stored,
    session: SessionId = None,
    source: Source | None = None,
    status: Status | None = None,
    kind: Annotated[str | None, Query(alias="type", description="Only with a hit of this type.")] = None,
    project: Annotated[str | None, Query(description="The project's path.")] = None,
    since: Time = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[RecordSummary]:
    """The newest first."""
    which = RecordFilter(session and stored.records_session(session), source, status, kind, project, since)
    return page_of(stored.records.page(which, limit + 1, offset), limit, offset)


@routes.add("GET", "/records/{record_id}")
def get_record(stored: Stored, record_id: str) -> Record:
    """With the real values hidden."""
    return stored.records.get(record_id)


@routes.add("GET", "/secrets")
def list_secrets(
    stored: Stored,
    project: Annotated[str | None, Query(description="The project's path. By default, the viewer's own.")] = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Page[AuditedSecret]:
    """Where each comes from, who received it in clear, and where it was used. The exposed ones come first."""
    return page_of(stored.secrets.audited(project)[offset:], limit, offset)
