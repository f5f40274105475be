"""Binding sessions to their transcripts: finding one again, and noticing that one is gone."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, select

from coatcheck.agents.registry import AGENT_NAMES
from coatcheck.agents.transcripts.providers import history_provider
from coatcheck.history.native import bindings, links
from coatcheck.history.native.links import TranscriptLink
from coatcheck.history.native.locating import discover
from coatcheck.history.opening import Archive
from coatcheck.history.turns import typed_text
from coatcheck.history.views import Binding, Session
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.limits import MIB
from coatcheck.model.native import Discovery, PageLimits, Transcript, TranscriptError
from coatcheck.model.sessions import native_session_id
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import sessions, transcripts

_OLDER_BYTES = 8 * MIB
_SENDING_SECONDS = 60


class Repaired(Struct):
    id: str
    binding: Binding
    fallback: bool


def bind(
    db: Connection, row: Row[Any] | None, link: TranscriptLink, transcript: Transcript, *, changed: bool = False
) -> None:
    """The transcript is readable where it was just found. A session that was deleted meanwhile stays so."""
    if row is None:
        return
    if changed or link.locator != transcript.locator:
        link.locator = transcript.locator
        links.save(db, link)
    bindings.change(db, row, "bound", transcript.native_id)
    if link.progress.has_older and not link.progress.fallback_declined:
        bindings.set_fallback(db, row.id, True)


def began_outside(transcript: Transcript, row: Row[Any]) -> bool:
    """Whether the model had answered before the recording began.

    An agent may write down the first recorded prompt, and even the start of its reply, a moment before it sends it.
    """
    limits = PageLimits(size=_OLDER_BYTES, before=row.started_at)
    is_before_a_prompt = False
    for entry in history_provider(transcript.adapter).read_history(transcript, None, limits).entries:
        is_long_before = (entry.time or row.started_at) < row.started_at - _SENDING_SECONDS
        if entry.role == "assistant" and (is_before_a_prompt or is_long_before):
            return True
        is_before_a_prompt = is_before_a_prompt or bool(typed_text(entry))
    return False


def mark_missing(store: Store, found: Discovery, adapter: str | None) -> int:
    """Of transcripts that were once found. One file may hold many sessions, and lose one of them."""
    seen = {native_session_id(each.adapter, each.native_id) for each in found.transcripts}
    files = {each.locator for each in found.transcripts}
    query = select(sessions, transcripts.c.id.label("link_id"), transcripts.c.locator)
    query = query.join(transcripts, transcripts.c.session_id == sessions.c.id)
    with store.reading() as db:
        rows = db.execute(
            query.where(sessions.c.binding_state != "missing", ~transcripts.c.deleted, mine(db, transcripts))
        ).all()
    gone = [
        row
        for row in rows
        if row.link_id not in seen
        and adapter in (None, row.adapter)
        and (os.fsdecode(row.locator) in files or not os.path.exists(row.locator))  # noqa: PTH110
    ]
    with store.writing() as db:
        for row in gone:
            with suppress(bindings.StaleBindingError):
                bindings.change(db, row, "missing")
    return len(gone)


def repair(archive: Archive, session_id: str | None, paths: Sequence[Path], fallback: bool | None) -> list[Repaired]:
    """One session, or all whose binding is missing or in error. It never deletes a session, nor makes one."""
    which = sessions.c.id == session_id if session_id else sessions.c.binding_state.in_(("missing", "error"))
    with archive.store.reading() as db:
        rows = db.execute(
            select(sessions).where(which, mine(db, sessions)).order_by(sessions.c.updated_at.desc())
        ).all()
    if session_id and not all(map(_has_transcript, rows)):
        raise CoatcheckError(f"session {session_id} is bound to no session of an agent, so it has no transcript")
    found = {
        (each.adapter, each.native_id): each
        for adapter in {row.adapter for row in rows}
        for each in discover(archive.workspace, paths, adapter).transcripts
    }
    return [_repair(archive.store, row, found.get((row.adapter, row.native_id)), fallback) for row in rows]


def locate(archive: Archive, session: Session) -> None:
    """Looks for a session's transcript, unless its place is known."""
    native_id = session.binding.adapter_native_id
    if session.adapter in AGENT_NAMES and native_id:
        with archive.store.reading() as db:
            link = links.read(db, native_session_id(session.adapter, native_id))
        if not (link and os.path.exists(link.locator)):  # noqa: PTH110
            repair(archive, session.id, (), None)


def _has_transcript(row: Row[Any]) -> bool:
    return bool(row.adapter in AGENT_NAMES and row.native_id)


def _repair(store: Store, row: Row[Any], transcript: Transcript | None, fallback: bool | None) -> Repaired:
    link_id = native_session_id(row.adapter, row.native_id)
    with store.reading() as db:
        link = links.read(db, link_id) or TranscriptLink(link_id, row.id, row.adapter)
    if transcript is None and os.path.exists(link.locator):  # noqa: PTH110
        transcript = history_provider(row.adapter).find(row.native_id, [Path(link.locator)])
    is_lost, has_older = transcript is None and not os.path.exists(link.locator), link.progress.has_older  # noqa: PTH110
    try:
        has_older = began_outside(transcript, row) if transcript else has_older
    except TranscriptError:
        transcript = None
    with store.writing() as db:
        link = links.read(db, link_id) or link
        progress = link.progress
        progress.has_older = has_older and not link.deleted
        is_imported = progress.written is not None and not progress.shared
        if fallback and not (progress.has_older or is_imported or progress.fallback_declined):
            raise CoatcheckError(f"session {row.id} began behind the gateway, so it needs no fallback")
        if fallback is not None:
            progress.fallback_declined = not fallback and (
                progress.has_older or _is_marked(row) or progress.fallback_declined
            )
            bindings.set_fallback(db, row.id, fallback)
            links.save(db, link)
        if transcript:
            bind(db, row, link, transcript, changed=True)
        else:
            bindings.change(db, row, "missing" if is_lost else "error")
        now = bindings.session_row(db, row.id) or row
    return Repaired(now.id, Binding(now.binding_state, now.binding_revision, now.native_id), _is_marked(now))


def _is_marked(row: Row[Any]) -> bool:
    return bindings.FALLBACK in row.metadata
