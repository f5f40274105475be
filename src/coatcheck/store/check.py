"""Verifying a store. A problem names rows by their ids, never by what they hold."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, exists, func, select

from coatcheck.model.errors import StoreError
from coatcheck.model.text import to_bytes
from coatcheck.store import index
from coatcheck.store.database import Store
from coatcheck.store.schema import chunks, entries, events, parts, records, sessions, tables, texts, turns
from coatcheck.store.task_tables import task_events, tasks
from coatcheck.store.texts import digest_of

_MOST_NAMED = 5
_ROWS_AT_ONCE = 100


def check(store: Store) -> dict[str, list[str]]:
    """The problems of each part. It only reads, so sessions may go on meanwhile."""

    def on_snapshot(find: Callable[[Connection], Iterable[str]]) -> list[str]:
        try:
            with store.reading() as db:
                return list(find(db))
        except StoreError as error:
            return [str(error)]
        except ValueError:
            return ["a row holds JSON that cannot be read"]

    return {
        "database": on_snapshot(lambda _: store.damage()),
        "references": on_snapshot(_references),
        "payloads": on_snapshot(_payloads),
        "index": on_snapshot(lambda db: [] if index.is_in_step(db) else ["the search index does not match the texts"]),
        "task pages": on_snapshot(
            lambda db: _named("tasks with a gap in their events", _gaps(db, tasks.c.event_count, task_events))
        ),
    }


def _references(db: Connection) -> Iterator[str]:
    for table in tables.sorted_tables:
        for key in table.foreign_keys:
            orphans = select(key.parent).where(~exists().where(key.column == key.parent)).distinct()
            yield from _named(f"missing {key.column.table.name} that have {table.name}", db.scalars(orphans))
    has_entry = exists().where(entries.c.session_id == parts.c.session_id, entries.c.seq == parts.c.seq)
    for what, is_whole in (("entry", has_entry), ("text", exists().where(texts.c.id == parts.c.text_id))):
        broken = select(parts.c.session_id).where(~is_whole).distinct()
        yield from _named(f"sessions with a part that lacks its {what}", db.scalars(broken))
    for count, table in (
        (sessions.c.entry_count, entries),
        (sessions.c.turn_count, turns),
        (sessions.c.event_count, events),
    ):
        yield from _named(f"sessions with a gap in their {table.name}", _gaps(db, count, table))
    stored = set(db.scalars(select(chunks.c.id)))
    rows = db.execute(select(records.c.id, records.c.chunk_ids))
    yield from _named("records that lack a piece", (row.id for row in rows if not stored.issuperset(row.chunk_ids)))


def _gaps(db: Connection, count: ColumnElement[int], numbered: Table) -> Iterable[str]:
    """The holders whose rows in a table are not just those from 1 to their count."""
    holder_id, number = numbered.primary_key
    [key] = holder_id.foreign_keys
    held = select(func.count()).select_from(numbered).where(holder_id == key.column)
    in_range = held.where(number >= 1, number <= count)
    wrong = (held.scalar_subquery() != count) | (in_range.scalar_subquery() != count)
    return db.scalars(select(key.column).where(wrong))


def _payloads(db: Connection) -> Iterator[str]:
    def is_whole(row: Any) -> bool:
        data = to_bytes(row.body) if isinstance(row.body, str) else b""
        return bool((len(data), digest_of(data)) == (row.length, row.digest))

    rows = db.execute(select(texts).execution_options(yield_per=_ROWS_AT_ONCE))
    yield from _named("texts that are not what was stored", (row.digest.hex() for row in rows if not is_whole(row)))
    rows = db.execute(select(chunks).execution_options(yield_per=_ROWS_AT_ONCE))
    damaged = (row.session_id for row in rows if not isinstance(row.data, bytes) or digest_of(row.data) != row.digest)
    yield from _named("sessions with a damaged record", damaged)


def _named(what: str, ids: Iterable[str]) -> Iterator[str]:
    if found := list(dict.fromkeys(ids)):
        more = f" and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
        yield f"{what}: {', '.join(found[:_MOST_NAMED])}{more}"
