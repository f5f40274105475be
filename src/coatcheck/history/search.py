"""Searching history for a substring in any case, or for a regular expression."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

import re2
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, true

from coatcheck.history.views import SessionFilter, entry_id
from coatcheck.model import jsonio
from coatcheck.model.entries import Role
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.text import storable
from coatcheck.store import index
from coatcheck.store.checkouts import in_project
from coatcheck.store.schema import entries, parts, sessions, texts

LONGEST_QUERY = 2000

_CONTEXT_CHARACTERS = 60
_MASKED_AROUND = 2000
_TEXTS_AT_ONCE = 200

Span = tuple[int, int]


class Query(Struct, frozen=True):
    """What to search history for, and where."""

    text: str
    regex: bool = False
    role: Role | None = None
    """Without one, system text is left out: every session has much the same."""
    session_id: str | None = None
    sessions: SessionFilter = SessionFilter()


class Match(Struct):
    session_id: str
    title: str | None
    entry_id: str
    seq: int
    role: Role
    time: float
    snippet: str


def conditions(db: Connection, which: SessionFilter) -> list[ColumnElement[bool]]:
    return [
        in_project(db, sessions, which.project) if which.project else true(),
        sessions.c.adapter == storable(which.adapter) if which.adapter else true(),
        sessions.c.user == storable(which.user) if which.user else true(),
        sessions.c.machine == storable(which.machine) if which.machine else true(),
        sessions.c.updated_at >= which.since if which.since else true(),
        sessions.c.started_at < which.until if which.until else true(),
    ]


def search(
    db: Connection, query: Query, limit: int, mask: Callable[[Row[Any], str], str], *, is_secret: bool = False
) -> list[Match]:
    """One match an entry, the newest texts first. `mask` is given the session's row and a text to be shown.

    A text that `is_secret` is not sent to the database: every body is compared here.
    """
    text = storable(query.text)
    if not text.strip() or len(text) > LONGEST_QUERY:
        raise CoatcheckError(f"a search takes 1 to {LONGEST_QUERY:,} characters")
    # A tool's arguments are stored as JSON, where quotes and backslashes are escaped.
    literals = [] if query.regex else list(dict.fromkeys([text, jsonio.dumps_text(text)[1:-1]]))
    find, sent = _finder(text, literals), [] if is_secret else literals
    holders = (
        select(parts.c.session_id, parts.c.seq, entries.c.role, entries.c.time)
        .add_columns(sessions.c.title, sessions.c.scope, sessions.c.project_path)
        .join(entries, (entries.c.session_id == parts.c.session_id) & (entries.c.seq == parts.c.seq))
        .join(sessions, sessions.c.id == parts.c.session_id)
        .where(entries.c.role == query.role if query.role else entries.c.role != "system")
        .where(*conditions(db, query.sessions))
    )
    if query.session_id:
        holders = holders.where(parts.c.session_id == query.session_id)
        groups: Any = [texts.c.id.in_(select(parts.c.text_id).where(parts.c.session_id == query.session_id))]
    else:
        groups = index.candidates(db, sent)
    wanted = holders.where(parts.c.text_id == texts.c.id).exists()
    found: dict[tuple[str, int], Match] = {}
    for group in groups:
        candidates = select(texts.c.id, texts.c.body).where(group, index.sieve(db, sent), wanted)
        with db.execute(candidates.order_by(texts.c.id.desc())) as rows:
            hits = ((text_id, _around(body, span)) for text_id, body in rows if (span := find(body)))
            # Many to a query, since each may be a trip to a server.
            while batch := dict(islice(hits, min(limit - len(found), _TEXTS_AT_ONCE))):
                for row in db.execute(_latest(holders, list(batch), limit)).all():
                    if (row.session_id, row.seq) not in found:
                        found[row.session_id, row.seq] = _match(row, *batch[row.text_id], find, mask)
                    if len(found) >= limit:
                        return list(found.values())
    return list(found.values())


def _latest(holders: Select[*tuple[Any, ...]], text_ids: list[int], most: int) -> Select[*tuple[Any, ...]]:
    """The `most` latest holders of each text."""
    rank = func.row_number().over(partition_by=parts.c.text_id, order_by=entries.c.time.desc()).label("rank")
    ranked = holders.add_columns(parts.c.text_id, rank).where(parts.c.text_id.in_(text_ids)).subquery()
    return select(ranked).where(ranked.c.rank <= most).order_by(ranked.c.text_id.desc(), ranked.c.rank)


def _finder(text: str, literals: list[str]) -> Callable[[str], Span | None]:
    if literals:
        pattern = re.compile("|".join(map(re.escape, literals)), re.IGNORECASE)
    else:
        options = re2.Options()
        options.log_errors = False
        try:
            pattern = re2.compile(text, options)
        except re2.error:
            raise CoatcheckError("that is not a regular expression in RE2's syntax") from None
    return lambda body: match.span() if (match := pattern.search(body)) else None


def _around(body: str, span: Span) -> tuple[str, int]:
    """A match with its surroundings, and where it begins in them."""
    start = max(span[0] - _MASKED_AROUND, 0)
    return body[start : min(span[1], span[0] + _MASKED_AROUND) + _MASKED_AROUND], span[0] - start


def _match(
    row: Row[Any], stored: str, start: int, find: Callable[[str], Span | None], mask: Callable[[Row[Any], str], str]
) -> Match:
    # Masking comes before the cut, which could otherwise leave half of a secret.
    around = mask(row, stored)
    first, last = find(around) or (min(start, len(around)),) * 2
    first, last = max(first - _CONTEXT_CHARACTERS, 0), min(last, first + 300) + _CONTEXT_CHARACTERS
    snippet = "…" * (first > 0) + " ".join(around[first:last].split()) + "…" * (last < len(around))
    title = row.title and mask(row, row.title)
    return Match(row.session_id, title, entry_id(row.session_id, row.seq), row.seq, row.role, row.time, snippet)
