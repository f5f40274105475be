"""What the store remembers of each transcript. A locator stays here: no view or cursor carries it."""

import os

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from coatcheck.history.views import Counts
from coatcheck.model.sessions import native_session_id
from coatcheck.store.database import upsert
from coatcheck.store.owners import mine
from coatcheck.store.schema import sessions, transcripts


class Checkpoint(Struct):
    """The session as it was just before a reply. A reply may still grow, so the next import begins with it again."""

    position: int
    mark: str
    """Tells whether the entry at `position` is still that reply."""
    counts: Counts
    requests: int


class ImportProgress(Struct):
    fingerprint: str = ""
    """Of the transcript when it was last read to its end."""
    updated_at: int = 0
    resume: str | None = None
    checkpoint: Checkpoint | None = None
    written: Counts | None = None
    """The session as the import left it. With other counts, the gateway has written since."""
    shared: bool = False
    """The session holds what the gateway recorded, which an import never replaces."""
    has_older: bool = False
    """The transcript holds replies from before the recording began."""
    secrets: dict[str, list[str]] = {}
    """By type, a short keyed digest of each value that the transcript holds."""
    fallback_declined: bool = False
    audited: str = ""
    """The fingerprint that the transcript had when its exposures were last worked out."""
    reader_version: int = 1
    """What an older reader imported is imported again from its start."""


class TranscriptLink(Struct):
    id: str
    session_id: str
    adapter: str
    locator: str = ""
    deleted: bool = False
    progress: ImportProgress = msgspec.field(default_factory=ImportProgress)


def read(db: Connection, link_id: str) -> TranscriptLink | None:
    if (
        row := db.execute(select(transcripts).where(transcripts.c.id == link_id, mine(db, transcripts))).first()
    ) is None:
        return None
    progress = msgspec.convert(row.state, ImportProgress)
    return TranscriptLink(row.id, row.session_id, row.adapter, os.fsdecode(row.locator), row.deleted, progress)


def save(db: Connection, link: TranscriptLink) -> None:
    names = {"id": link.id, "session_id": link.session_id, "adapter": link.adapter, "deleted": link.deleted}
    write = upsert(db, transcripts, "session_id", "locator", "deleted", "state")
    db.execute(write, {**names, "locator": os.fsencode(link.locator), "state": msgspec.to_builtins(link.progress)})


def mark_deleted(db: Connection, session_id: str) -> None:
    """Keeps later imports from bringing back a session that the user deletes, even one not imported yet."""
    row = db.execute(select(sessions.c.adapter, sessions.c.native_id).where(sessions.c.id == session_id)).first()
    if row and row.adapter and row.native_id:
        save(db, TranscriptLink(native_session_id(row.adapter, row.native_id), session_id, row.adapter, deleted=True))
