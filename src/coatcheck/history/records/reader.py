"""Reading records. An original is rebuilt from the vault, and only when it is asked for."""

import re
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct, structs
from sqlalchemy import Row, Text, cast, func, select

from coatcheck.history import ids
from coatcheck.history.records import snapshot, trimming
from coatcheck.history.records.snapshot import Chunk, FieldHit
from coatcheck.history.records.writer import LOST, Source
from coatcheck.history.rows import project_of
from coatcheck.masking.note import note
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.exchange import Status
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.text import storable
from coatcheck.project.storage import AS_STORED
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import chunks, records
from coatcheck.store.texts import batches

HIDDEN = "••••••••"


class RecordFilter(Struct, frozen=True):
    session_id: str | None = None
    source: Source | None = None
    status: Status | None = None
    type: str | None = None


class RecordSummary(Struct):
    id: str
    session_id: str
    time: float
    source: Source
    subject: str
    """The route, or the tool's name."""
    status: Status
    reason: str
    seconds: float
    hit_counts: dict[str, int]
    revealable: bool
    truncated: bool
    scrubbed: bool
    """A secret was masked in it later, so it shows a placeholder where the provider got the value."""


class FieldChange(Struct):
    path: str
    before: str
    after: str


class Record(RecordSummary):
    direction: Literal["mask", "restore"]
    revealed: bool
    before: Json
    """What came in. None if no body was kept."""
    after: Json
    """What went out. None also for a blocked call."""
    fields: list[FieldChange]
    hits: list[FieldHit]


class RecordStatus(Struct):
    records: int
    disk_bytes: int
    keep_bytes: int
    failed_to_persist: int


class Records:
    """Lists the records in the store, and rebuilds both sides of one."""

    def __init__(self, store: Store, workspace: Workspace) -> None:
        self._store, self._settings, self._workspace = store, workspace.settings, workspace

    def page(self, which: RecordFilter, limit: int, offset: int = 0) -> list[RecordSummary]:
        """The newest first."""
        equal = {name: storable(value) for name, value in structs.asdict(which).items() if value and name != "type"}
        query = select(records).filter_by(**equal).order_by(records.c.number.desc())
        query = query.where(~trimming.expired(self._settings.record))
        if which.type:
            quoted = f'"{storable(which.type).upper()}":'
            query = query.where(cast(records.c.hit_counts, Text).contains(quoted, autoescape=True))
        with self._store.reading() as db:
            return [RecordSummary(**self._summary(row)) for row in db.execute(query.limit(limit).offset(offset))]

    def session_id(self, typed: str) -> str:
        with self._store.reading() as db:
            return ids.resolve(db, records.c.session_id, typed, "session with records", "coatcheck records list")

    def status(self) -> RecordStatus:
        with self._store.reading() as db:
            count = db.scalar(select(func.count()).select_from(records).where(mine(db, records))) or 0
            return RecordStatus(count, trimming.disk_use(db), self._settings.record.keep_bytes, counters.read(db, LOST))

    def get(self, typed: str, *, reveal: bool = False) -> Record:
        with self._store.reading() as db:
            record_id = ids.resolve(db, records.c.id, typed, "record", "coatcheck records list")
            row = db.execute(select(records).where(records.c.id == record_id)).one()
            data = {
                chunk.id: chunk.data
                for batch in batches(row.chunk_ids)
                for chunk in db.execute(select(chunks).where(chunks.c.id.in_(batch)))
            }
        summary = self._summary(row)
        if reveal and not self._store.owns(row):
            raise CoatcheckError("this record is a teammate's, and only their vault can reveal it")
        if reveal and not summary["revealable"]:
            raise CoatcheckError("there is no original to reveal: record.include_original is, or was then, false")
        masker = self._workspace.storage_masker(project_of(row), row.scope) if self._store.owns(row) else AS_STORED
        stored = [Chunk.unpack(data[chunk_id]) for chunk_id in row.chunk_ids]
        current = [snapshot.remasked(chunk, masker, known_only=True) for chunk in stored]
        summary["scrubbed"] |= current != stored
        is_restoring = row.source in ("reply", "tool_call")
        has_body = row.revealable and self._settings.record.include_original
        masked = snapshot.assemble(current) if is_restoring or has_body else {}
        hits = [hit for chunk in current for hit in chunk.hits]
        values = {
            placeholder: self._workspace.reveal(project_of(row), placeholder) if reveal else HIDDEN
            for placeholder in {hit.placeholder for hit in hits}
        }
        before, after = self._sides(row, masked, _substitution(values))
        return Record(
            **summary,
            direction="restore" if is_restoring else "mask",
            revealed=reveal,
            before=before or None,
            after=after or None,
            fields=_changes(before, after) if after else [],
            hits=[hit for hit in hits if not snapshot.is_second_copy(hit)],
        )

    def _sides(self, row: Row[Any], masked: JsonObject, unmask: Callable[[str], str]) -> tuple[Json, Json]:
        if row.source == "tool_call":
            delivered = {"arguments": masked.pop("delivered")} if "delivered" in masked else {}
            return masked, None if row.status == "blocked" else _mapped(masked | delivered, unmask)
        if row.source == "reply":
            return masked, _mapped(masked, unmask)
        added = note(self._settings.placeholder_prefix, self._settings.one_way)
        return _mapped(masked, lambda text: unmask(text.replace(added, "").rstrip() if added in text else text)), masked

    def _summary(self, row: Row[Any]) -> JsonObject:
        summary = {name: getattr(row, name) for name in RecordSummary.__struct_fields__}
        is_kept = row.revealable and self._settings.record.include_original
        return summary | {"revealable": is_kept and self._store.owns(row)}


def _substitution(values: dict[str, str]) -> Callable[[str], str]:
    if not values:
        return str
    pattern = re.compile("|".join(map(re.escape, values)))
    return lambda text: pattern.sub(lambda match: values[match[0]], text)


def _mapped(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    if not isinstance(value, dict):
        return change(value) if isinstance(value, str) else value
    mapped: JsonObject = {}
    for key, item in value.items():
        name = change(key)
        # Two hidden keys look alike.
        while name in mapped:
            name += "•"
        mapped[name] = _mapped(item, change)
    return mapped


def _changes(before: Json, after: Json) -> list[FieldChange]:
    pairs = zip(snapshot.strings(before), snapshot.strings(after), strict=False)
    return [FieldChange(snapshot.path_text(path), old, new) for (_, old), (path, new) in pairs if old != new]
