"""Reading records. An original is rebuilt from the vault, and only when it is asked for."""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Row, Text, cast, func, or_, select

from coatcheck.history import ids
from coatcheck.history.records import images, snapshot, trimming
from coatcheck.history.records.images import RecordImage
from coatcheck.history.records.sides import HIDDEN, Values, mapped, note_in, paired_texts, without_note
from coatcheck.history.records.snapshot import Chunk, FieldHit, path_text
from coatcheck.history.records.writer import LOST, Source
from coatcheck.history.rows import project_of
from coatcheck.model.destinations import CallBlock
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.exchange import Status
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.text import storable
from coatcheck.project.storage import AS_STORED, StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches


class RecordFilter(Struct, frozen=True):
    """Which records to list. A field that is None lets all through."""

    session_id: str | None = None
    source: Source | None = None
    status: Status | None = None
    type: str | None = None
    project: str | None = None
    """The project's path."""
    since: float | None = None


class RecordSummary(Struct):
    """A record as a list shows it, without its bodies."""

    id: str
    session_id: str
    project: str
    agent: str | None
    time: float
    source: Source
    subject: str
    """The route, or the tool's name."""
    status: Status
    reason: str
    block: CallBlock | None
    """Why a call was blocked, in parts."""
    seconds: float
    hit_counts: dict[str, int]
    """By type, the values that stood as placeholders on the provider's side."""
    unmasked_counts: dict[str, int]
    """By type, the values that stood there in clear, and were masked only for the store."""
    verified: bool
    """False in a record of the first release, whose `hit_counts` may include values that were sent in clear."""
    revealable: bool
    truncated: bool
    scrubbed: bool
    """A value in it was recognized as a secret only after the record was written."""


class FieldChange(Struct):
    path: str
    before: str
    after: str


class Record(RecordSummary):
    """What one masking or restoring step did, with both of its sides."""

    direction: Literal["mask", "restore"]
    revealed: bool
    before: Json
    """What came in. None if no body was kept."""
    after: Json
    """What went out. None also for a blocked call."""
    fields: list[FieldChange]
    hits: list[FieldHit]
    unmasked: list[FieldHit]
    """The values that the provider's side held in clear. Like any real value, they are hidden until revealed."""
    images: list[RecordImage]


class RecordStatus(Struct):
    """How many records there are, and how much room they take."""

    records: int
    disk_bytes: int
    keep_bytes: int
    failed_to_persist: int


_Sides = tuple[Json, Json, list[FieldChange]]
"""What came in, what went out, and the texts in which they differ."""


class Records:
    """Lists the records in the store, and rebuilds both sides of one."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store, self._settings, self._workspace = store, workspace.settings, workspace

    def page(self, which: RecordFilter, limit: int, offset: int = 0) -> list[RecordSummary]:
        """The newest first."""
        columns = {"session_id": which.session_id, "source": which.source, "status": which.status}
        equal = {name: storable(value) for name, value in (columns | {"project_path": which.project}).items() if value}
        query = select(records).filter_by(**equal).order_by(records.c.number.desc())
        query = query.where(~trimming.expired(self._settings.record), records.c.time >= (which.since or 0))
        if which.type:
            quoted = f'"{storable(which.type).upper()}":'
            counts = records.c.hit_counts, records.c.unmasked_counts
            query = query.where(or_(*(cast(each, Text).contains(quoted, autoescape=True) for each in counts)))
        with self._store.reading() as db:
            return [RecordSummary(**self._summary(row)) for row in db.execute(query.limit(limit).offset(offset))]

    def session_id(self, typed: str) -> str:
        with self._store.reading() as db:
            return ids.resolve(db, records.c.session_id, typed, "session with records", "coatcheck records list")

    def status(self) -> RecordStatus:
        with self._store.reading() as db:
            count = db.scalar(select(func.count()).select_from(records).where(mine(db, records))) or 0
            return RecordStatus(count, trimming.disk_use(db), self._settings.record.keep_bytes, counters.read(db, LOST))

    def version(self, typed: str) -> str:
        """Changes whenever `get` may give something else, and costs far less."""
        with self._store.reading() as db:
            row = _row(db, typed)
        known = self._masker(row).known_version()
        return self._workspace.sign("record", known, repr(self._summary(row)))

    def get(self, typed: str, *, reveal: bool = False) -> Record:
        with self._store.reading() as db:
            row = _row(db, typed)
            stored = _chunks(db, row)
        summary = self._summary(row)
        if reveal and not self._store.owns(row):
            raise CoatcheckError("this record is a teammate's, and only their vault can reveal it")
        if reveal and not summary["revealable"]:
            raise CoatcheckError("there is no original to reveal: record.include_original is, or was then, false")
        masker = self._masker(row)
        current = [snapshot.remasked(chunk, masker, known_only=True) for chunk in stored if chunk.path != images.PATH]
        hits = [hit for chunk in current for hit in chunk.hits]
        counts = snapshot.count_columns(snapshot.count_hits(hits))
        summary["scrubbed"] |= counts["unmasked_counts"] != summary["unmasked_counts"]
        values = Values(
            {
                placeholder: self._workspace.reveal(project_of(row), placeholder) if reveal else HIDDEN
                for placeholder in {hit.placeholder for hit in hits}
            }
        )
        is_restoring = row.source in ("reply", "tool_call")
        has_body = row.revealable and self._settings.record.include_original
        document = snapshot.assemble(current) if is_restoring or has_body else {}
        before, after, fields = _restoring(row, document, values) if is_restoring else _masking(document, values)
        placed = [(hit, unmasked) for hit, unmasked in values.placed(hits) if not snapshot.is_second_copy(hit)]
        return Record(
            **summary | counts,
            direction="restore" if is_restoring else "mask",
            revealed=reveal,
            before=before or None,
            after=after or None,
            fields=fields,
            hits=[hit for hit, unmasked in placed if not unmasked],
            unmasked=[hit for hit, unmasked in placed if unmasked],
            images=[
                images.described(images.checked(each, masker))
                for each in stored
                if has_body and each.path == images.PATH
            ],
        )

    def image(self, typed: str, number: int) -> bytes:
        """One of the record's `images`, counted from 0."""
        with self._store.reading() as db:
            row = _row(db, typed)
            chosen = [chunk for chunk in _chunks(db, row) if chunk.path == images.PATH][number : number + 1]
        is_shown = chosen and self._settings.record.include_original
        if not (is_shown and (data := images.content(images.checked(chosen[0], self._masker(row))))):
            raise NotFoundError("the record keeps no such image")
        return data

    def _masker(self, row: Row[Any]) -> StorageMasker:
        return self._workspace.storage_masker(project_of(row), row.scope) if self._store.owns(row) else AS_STORED

    def _summary(self, row: Row[Any]) -> JsonObject:
        is_kept = row.revealable and self._settings.record.include_original
        derived = {
            "project": row.project_path,
            "agent": row.adapter,
            "block": msgspec.convert(row.block, CallBlock | None),
            "unmasked_counts": row.unmasked_counts or {},
            "revealable": is_kept and self._store.owns(row),
        }
        return {name: getattr(row, name) for name in RecordSummary.__struct_fields__ if name not in derived} | derived


def _row(db: Connection, typed: str) -> Row[Any]:
    record_id = ids.resolve(db, records.c.id, typed, "record", "coatcheck records list")
    return db.execute(select(records).where(records.c.id == record_id)).one()


def _chunks(db: Connection, row: Row[Any]) -> list[Chunk]:
    found = (db.execute(select(chunks).where(chunks.c.id.in_(batch))) for batch in batches(row.chunk_ids))
    data = {chunk.id: chunk.data for batch in found for chunk in batch}
    return [Chunk.unpack(data[chunk_id]) for chunk_id in row.chunk_ids]


def _masking(document: JsonObject, values: Values) -> _Sides:
    note = note_in(document)
    near = mapped(without_note(document, note), values.on_near_side)
    far = mapped(document, values.on_far_side)
    fields = [FieldChange(path_text(path), a, b) for path, a, b in paired_texts(near, far, note) if a != b]
    for side in (near, far):
        side.pop(snapshot.HEAD, None)
    return near, far, fields


def _restoring(row: Row[Any], document: JsonObject, values: Values) -> _Sides:
    delivered = {"arguments": document.pop("delivered")} if "delivered" in document else {}
    far = mapped(document, values.on_far_side)
    near = None if row.status == "blocked" else mapped(document | delivered, values.on_near_side)
    return far, near, [FieldChange(path_text(path), b, a) for path, a, b in paired_texts(near, far, None) if a != b]
