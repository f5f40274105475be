"""Scrubbing one session's history."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Select, Table, select, update

from coatcheck.history import entries as stored_entries
from coatcheck.history.scrubbing.erasing import count_change
from coatcheck.history.turns import typed_text
from coatcheck.history.writer import title_from
from coatcheck.model import jsonio
from coatcheck.project.storage import StorageMasker
from coatcheck.store import texts
from coatcheck.store.database import Store
from coatcheck.store.schema import entries, events, parts, requests, sessions, turns
from coatcheck.store.schema import texts as bodies

_ENTRIES_A_STEP = 100
SHORT_TEXTS = {
    sessions: ("title", "instance", "native_id", "model", "metadata"),
    turns: ("native_id", "error"),
    entries: ("native_id", "native_parent_id", "model", "error"),
    parts: ("call_id", "name"),
    events: ("call_id", "data"),
    requests: ("model",),
}


def steps(store: Store, session_id: str, masker: StorageMasker, known_only: bool) -> Iterator[int]:
    """Yields how many texts each step changed."""
    with store.reading() as db:
        last = db.scalar(select(sessions.c.entry_count).where(sessions.c.id == session_id)) or 0
    for first in range(1, last + 1, _ENTRIES_A_STEP):
        yield _scrub_bodies(store, session_id, first, masker, known_only)
    yield sum(scrub_columns(store, session_id, table, names, masker) for table, names in SHORT_TEXTS.items())


def session_column(table: Table) -> Any:
    return table.c.id if table is sessions else table.c.session_id


def _scrub_bodies(store: Store, session_id: str, first: int, masker: StorageMasker, known_only: bool) -> int:
    """Texts are shared, also with projects that know other secrets, so a changed one is stored anew."""
    in_step = (parts.c.session_id == session_id) & parts.c.seq.between(first, first + _ENTRIES_A_STEP - 1)
    places = select(parts.c.text_id, parts.c.field).where(in_step)
    while changes := _changed_bodies(store, places, masker, known_only):
        with store.writing() as db:
            if changes.keys() <= set(map(tuple, db.execute(places))):
                new_ids = dict(zip(changes, texts.put(db, list(changes.values())), strict=True))
                # Taking a huge text out of the index needs the memory.
                changes.clear()
                for (text_id, name), new_id in new_ids.items():
                    same = (in_step, parts.c.text_id == text_id, parts.c.field == name)
                    db.execute(update(parts).where(*same), {"text_id": new_id})
                texts.drop_unused(db, {text_id for text_id, _ in new_ids})
                _retitle(db, session_id)
                _mark_changed(db, session_id)
                return len(new_ids)
    return 0


def _changed_bodies(
    store: Store, places: Select[Any], masker: StorageMasker, known_only: bool
) -> dict[tuple[int, str], str]:
    """By text and field. One emoji makes Python spend four bytes a character, so a huge text is masked in pieces."""
    with store.reading() as db:
        rows = db.execute(places.add_columns(bodies.c.body).join(bodies, bodies.c.id == parts.c.text_id))
        found = {(text_id, field): body for text_id, field, body in rows}
    old = {
        key: jsonio.loads(found.pop(key)) if key[1] == "arguments" else list(masker.cut(found.pop(key)))
        for key in list(found)
    }
    return {
        key: jsonio.dumps_text(new) if key[1] == "arguments" else "".join(new)
        for key, new in zip(old, masker.mask(list(old.values()), known_only=known_only), strict=True)
        if new != old[key]
    }


def _retitle(db: Connection, session_id: str) -> None:
    """A title that was cut from a prompt may end in half a secret, which masking it again would not find."""
    if seq := db.scalar(select(sessions.c.title_seq).where(sessions.c.id == session_id)):
        prompt = "".join(map(typed_text, stored_entries.load(db, session_id, seq, seq, full=False)))
        db.execute(update(sessions).where(sessions.c.id == session_id), {"title": title_from(prompt)})


def scrub_columns(store: Store, session_id: str, table: Table, names: tuple[str, ...], masker: StorageMasker) -> int:
    keys = list(table.primary_key)

    def read(db: Connection) -> dict[tuple[Any, ...], list[Any]]:
        rows = db.execute(select(*keys, *(table.c[name] for name in names)).where(session_column(table) == session_id))
        return {tuple(row[: len(keys)]): list(row[len(keys) :]) for row in rows}

    while True:
        with store.reading() as db:
            found = read(db)
        # Most values repeat, so each is searched once.
        distinct = {repr(value): value for values in found.values() for value in values}
        masked = dict(zip(distinct, masker.mask(list(distinct.values()), known_only=True), strict=True))
        changes = {key: new for key, old in found.items() if (new := [masked[repr(value)] for value in old]) != old}
        if not changes:
            return 0
        with store.writing() as db:
            current = read(db)
            if all(current.get(key) == found[key] for key in changes):
                for key, new in changes.items():
                    same = (column == value for column, value in zip(keys, key, strict=True))
                    db.execute(update(table).where(*same), dict(zip(names, new, strict=True)))
                _mark_changed(db, session_id)
                return len(changes)


def _mark_changed(db: Connection, session_id: str) -> None:
    db.execute(update(sessions).where(sessions.c.id == session_id).values(revision=sessions.c.revision + 1))
    count_change(db)
