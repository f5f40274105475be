"""Finding the sessions that hold a known value in clear. Many stored texts are searched as one long text."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, select

from coatcheck.history.records import images
from coatcheck.history.records.snapshot import Chunk
from coatcheck.history.scrubbing.records import RECORD_TEXTS
from coatcheck.history.scrubbing.sessions import SHORT_TEXTS, session_column
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json
from coatcheck.model.limits import KIB
from coatcheck.project.storage import StorageMasker
from coatcheck.store.owners import mine
from coatcheck.store.schema import chunks, parts, records, sessions, texts

_SLICE_BYTES = 256 * KIB
_SLICE_ROWS = 400
_SLICE_SESSIONS = 10
# Reading a row takes about as long as searching this much text.
_ROW_BYTES = 200
_COMPRESSION = 4

_KEY_BITS = 56
_ANY_KEY = (1 << _KEY_BITS) - 1
START, END = 4 << _KEY_BITS | _ANY_KEY, _ANY_KEY
"""A *position* counts down from one to the other. It holds a kind of row, and the key below which rows are unread."""


class Slice(NamedTuple):
    """What came of reading a bounded amount."""

    session_ids: set[str]
    """Those that hold a known value."""
    size: int
    """The work done, in bytes."""
    reached: int = 0


class TextSieve:
    """Reads the user's own history and records of one project, or of one session. The newest come first."""

    def __init__(self, masker: StorageMasker, project_path: str, session_id: str | None = None) -> None:
        self._masker, self._project_path, self._session_id = masker, project_path, session_id

    def read(self, db: Connection, position: int) -> Slice:
        """The next slice, with the position that it has reached."""
        kind, below = divmod(position, 1 << _KEY_BITS)
        # Records first, since no look-up finds what only they hold.
        read = (self._short_texts, self._record_texts, self._bodies, self._chunks)[kind - 1]
        found = read(db, below)
        return found._replace(reached=(kind << _KEY_BITS) + (found.reached or -1))

    def read_bodies(self, db: Connection, text_ids: Sequence[int], below: int = _ANY_KEY) -> Slice:
        """Of these texts alone. It has reached 0 when none is left."""
        return self._bodies(db, below, texts.c.id.in_(text_ids))

    def _own(self, db: Connection, table: Table) -> ColumnElement[bool]:
        if self._session_id is None:
            return mine(db, table) & (table.c.project_path == self._project_path)
        return and_(mine(db, table), session_column(table) == self._session_id)

    def _chunks(self, db: Connection, below: int) -> Slice:
        if self._session_id is None:
            own = select(records.c.id).where(records.c.session_id == chunks.c.session_id, self._own(db, records))
            which: ColumnElement[bool] = own.exists()
        else:
            which = self._own(db, chunks)
        ids = _next_ids(db, chunks, chunks.c.size * _COMPRESSION, which, below)
        showing, contents = set(), []
        for row in db.execute(select(chunks.c.session_id, chunks.c.data).where(chunks.c.id.in_(ids))).all():
            chunk = Chunk.unpack(row.data)
            if chunk.path != images.PATH:
                contents.append((row.session_id, _joined([chunk.value, [hit.placeholder for hit in chunk.hits]])))
            elif images.checked(chunk, self._masker) is not chunk:
                showing.add(row.session_id)
        found = self._search(contents, min(ids, default=0))
        return found._replace(session_ids=found.session_ids | showing)

    def _bodies(self, db: Connection, below: int, *only: ColumnElement[bool]) -> Slice:
        holders = select(sessions.c.id).join(parts).where(self._own(db, sessions))
        if self._session_id is None:
            # Starting from the project would read all of its parts for each slice.
            own = select(sessions.c.id).where(sessions.c.id == parts.c.session_id, self._own(db, sessions))
            which: ColumnElement[bool] = select(parts.c.seq).where(
                parts.c.text_id == texts.c.id, own.exists()
            ).exists() & mine(db, texts)
        else:
            which = texts.c.id.in_(holders.with_only_columns(parts.c.text_id))
        for condition in only:
            which &= condition
        ids = _next_ids(db, texts, texts.c.length, which, below)
        rows = db.execute(select(texts.c.id, texts.c.body).where(texts.c.id.in_(ids))).all()
        contents = [(row.id, text) for row in rows for text in _readings(row.body)]
        found = {contents[at][0] for at in self._masker.holding_known([text for _, text in contents])}
        session_ids = set(db.scalars(holders.where(parts.c.text_id.in_(found)))) if found else set()
        return Slice(session_ids, _size(text for _, text in contents), min(ids, default=0))

    def _record_texts(self, db: Connection, below: int) -> Slice:
        query = select(records.c.session_id, records.c.number, *(records.c[name] for name in RECORD_TEXTS))
        query = query.where(self._own(db, records), records.c.number < below).order_by(records.c.number.desc())
        rows = db.execute(query.limit(_SLICE_ROWS)).all()
        return self._search([(row[0], _joined(list(row[2:]))) for row in rows], rows[-1].number if rows else 0)

    def _short_texts(self, db: Connection, below: int) -> Slice:
        """The key is the second in which a session started."""
        unread = select(sessions.c.id).where(self._own(db, sessions), sessions.c.started_at < below)
        starts = unread.with_only_columns(sessions.c.started_at).order_by(sessions.c.started_at.desc())
        reached = max(math.floor(db.scalar(starts.offset(_SLICE_SESSIONS).limit(1)) or 0), 0)
        in_slice = unread.where(sessions.c.started_at >= reached) if reached else unread
        contents: set[tuple[str, str]] = set()
        for table, names in SHORT_TEXTS.items():
            query = select(session_column(table), *(table.c[name] for name in names))
            rows: Iterable[Row[Any]] = db.execute(query.where(session_column(table).in_(in_slice.correlate(None))))
            contents.update((row[0], _joined(list(row[1:]))) for row in rows)
        return self._search(list(contents), reached)

    def _search(self, contents: list[tuple[str, str]], reached: int) -> Slice:
        found = self._masker.holding_known([text for _, text in contents])
        return Slice({contents[at][0] for at in found}, _size(text for _, text in contents), reached)


def _next_ids(
    db: Connection, table: Table, size: ColumnElement[Any], which: ColumnElement[bool], below: int
) -> list[int]:
    query = select(table.c.id, size).where(which, table.c.id < below).order_by(table.c.id.desc()).limit(_SLICE_ROWS)
    ids, room = list[int](), _SLICE_BYTES
    for row_id, row_size in db.execute(query).all():
        # A large row is read alone, since joining it to others would copy it.
        if ids and row_size > _SLICE_BYTES:
            break
        ids.append(row_id)
        if (room := room - row_size) <= 0:
            break
    return ids


def _size(contents: Iterable[str]) -> int:
    return sum(len(text) + _ROW_BYTES for text in contents)


def _readings(body: str) -> Iterator[str]:
    """A call's arguments are stored as JSON, and masked as the strings in it."""
    yield body
    if body.startswith(("{", "[", '"')) and (value := jsonio.loads_or_none(body)) is not None:
        yield _joined(value)


def _joined(value: Json) -> str:
    """Every string, key and number, each apart from the next as a paragraph is."""
    found, waiting = [], [value]
    for each in waiting:
        if isinstance(each, str):
            found.append(each)
        elif isinstance(each, dict):
            found += each
            waiting += each.values()
        elif isinstance(each, list):
            waiting += each
        elif each is not None:
            found.append(jsonio.dumps_text(each))
    return "\n\n".join(found)
