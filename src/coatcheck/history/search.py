"""Searching history for a substring in any case, or for a regular expression."""

import re
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

import re2
from msgspec import Struct, structs
from sqlalchemy import ColumnElement, Connection, Row, Select, select, true

from coatcheck.history.views import SessionFilter, entry_id
from coatcheck.model import jsonio
from coatcheck.model.entries import Role
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.text import storable, without_escapes
from coatcheck.store import index
from coatcheck.store.checkouts import in_project
from coatcheck.store.schema import entries, parts, sessions, texts

LONGEST_QUERY = 2000

_CONTEXT_CHARACTERS = 60
_MASKED_AROUND = 2000
_PARTS_AT_ONCE = 200
_MOST_CANDIDATES = 3000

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
    adapter: str | None
    project: str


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
    """One match an entry, the newest first. `mask` is given the session's row and a text to be shown.

    A text that `is_secret` is not sent to the database: every body is compared here.
    """
    text = storable(query.text)
    if not text.strip() or len(text) > LONGEST_QUERY:
        raise CoatcheckError(f"a search takes 1 to {LONGEST_QUERY:,} characters")
    literals = [] if query.regex else _literals(text)
    find, sent = _finder(text, literals), [] if is_secret else literals
    found: dict[tuple[str, int], Match] = {}
    with closing(_hits(db, _holders(db, query, sent), sent, find)) as hits:
        for row, (stored, start) in hits:
            if (row.session_id, row.seq) not in found:
                found[row.session_id, row.seq] = _match(row, stored, start, find, mask)
            if len(found) >= limit:
                break
    return list(found.values())


def first_match(body: str, text: str) -> int | None:
    """Where a search for `text` finds it in a body."""
    span = _finder(text, _literals(text))(body)
    return span[0] if span else None


def _literals(text: str) -> list[str]:
    """A tool's arguments are stored as JSON, where quotes and backslashes are escaped."""
    return list(dict.fromkeys([text, jsonio.dumps_text(text)[1:-1]]))


def _holders(db: Connection, query: Query, literals: list[str]) -> Select[*tuple[Any, ...]]:
    """The parts that may match, the newest first.

    The few that hold a rare text are sorted. For a common one, all entries are read backwards, which soon finds enough.
    """
    which = query.sessions
    holders = (
        select(entries.c.session_id, entries.c.seq, entries.c.role, entries.c.time, parts.c.text_id)
        .add_columns(sessions.c.title, sessions.c.scope, sessions.c.adapter, sessions.c.project_path)
        .join_from(entries, parts, (entries.c.session_id == parts.c.session_id) & (entries.c.seq == parts.c.seq))
        .join(sessions, sessions.c.id == entries.c.session_id)
        .where(entries.c.role == query.role if query.role else entries.c.role != "system")
        .where(entries.c.session_id == query.session_id if query.session_id else true())
        .where(*conditions(db, structs.replace(which, since=None, until=None)))
    )
    time: ColumnElement[float] = entries.c.time
    if (candidates := index.candidates(db, literals, _MOST_CANDIDATES)) is not None:
        # The sum keeps the database from walking its index of times in search of these few.
        holders, time = holders.where(parts.c.text_id.in_(candidates)), time + 0
    period = time >= which.since if which.since else true(), time < which.until if which.until else true()
    return holders.where(*period).order_by(time.desc(), entries.c.session_id.desc(), entries.c.seq.desc())


def _hits(
    db: Connection, holders: Select[*tuple[Any, ...]], literals: list[str], find: Callable[[str], Span | None]
) -> Generator[tuple[Row[Any], tuple[str, int]], None, None]:
    """Each holder whose text does match, with the match. Many texts go to a query, which may be a trip to a server."""
    bodies = select(texts.c.id, texts.c.body).where(index.sieve(db, literals))
    missed: set[int] = set()
    with db.execute(holders.execution_options(yield_per=_PARTS_AT_ONCE)) as rows:
        for batch in rows.partitions():
            unread = {row.text_id for row in batch} - missed
            read = db.execute(bodies.where(texts.c.id.in_(unread)))
            matches = {text_id: _around(body, span) for text_id, body in read if (span := find(body))}
            missed |= unread - matches.keys()
            yield from ((row, matches[row.text_id]) for row in batch if row.text_id in matches)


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
    snippet = "…" * (first > 0) + " ".join(without_escapes(around[first:last]).split()) + "…" * (last < len(around))
    title = row.title and mask(row, row.title)
    entry = entry_id(row.session_id, row.seq), row.seq, row.role, row.time
    return Match(row.session_id, title, *entry, snippet, row.adapter, row.project_path)
