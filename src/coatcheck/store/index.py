"""The trigram index over the texts. It only narrows a search: each candidate is still compared.

PostgreSQL keeps its own up to date. SQLite's keeps no positions and no text, so it is small. It follows the texts
in the order of their ids and may lag behind.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, column, insert, literal_column, or_, select, table, text, true

from coatcheck.model.limits import MIB
from coatcheck.store import counters
from coatcheck.store.database import is_sqlite
from coatcheck.store.owners import mine
from coatcheck.store.schema import texts

_INDEXED_UP_TO = "indexed"
_STEP_BYTES = MIB
_COMPACTED_PAGES, _PAGE_BYTES = 64, 4096
_MOST_TRIGRAMS = 40
_MOST_CONTINUATIONS = 120
_END_OF_CASES = 0x20000

_PADDING = "  "
"""With it every character begins a trigram, which lets the index answer shorter queries too."""

_INDEX = table("text_index", column("text_index"), column("rowid"), column("body"))
# SQLite folds ASCII itself, so that one statement indexes many texts while Python does other work.
# Three spaces have the same trigrams as eight, and much of code is indentation.
_INDEXED_FORM: ColumnElement[str] = literal_column(
    f"CASE WHEN length(body) = length THEN lower(replace(body, '{' ' * 8}', '   ')) || '{_PADDING}'"
    " ELSE indexed_form(CAST(body AS BLOB)) END"
)
_MATCH = text("SELECT rowid FROM text_index WHERE text_index MATCH :query LIMIT :most")
_CONTINUATIONS = text("SELECT term FROM text_terms WHERE term >= :start AND term < :end LIMIT :most")


def indexed_form(body: bytes) -> bytearray:
    """An SQL function. Folding takes four bytes a character, so a huge text is folded in pieces."""
    form, pieces = bytearray(), (body[start : start + MIB] for start in range(0, len(body), MIB))
    for piece in codecs.iterdecode(pieces, "utf-8"):
        form += piece.casefold().encode()
    form += _PADDING.encode()
    return form


def catch_up(db: Connection) -> bool:
    """Indexes a bounded amount. True if there is more."""
    if not is_sqlite(db):
        return False
    start = end = counters.read(db, _INDEXED_UP_TO)
    size = 0
    with db.execute(select(texts.c.id, texts.c.length).where(texts.c.id > start).order_by(texts.c.id)) as rows:
        for row in rows:
            end, size = row.id, size + row.length
            if size >= _STEP_BYTES:
                break
    if end > start:
        new = select(texts.c.id, _INDEXED_FORM).where(texts.c.id.between(start + 1, end)).order_by(texts.c.id)
        db.execute(insert(_INDEX).from_select(["rowid", "body"], new))
        counters.add(db, _INDEXED_UP_TO, end - start)
    return size >= _STEP_BYTES


def remove(db: Connection, which: ColumnElement[bool]) -> None:
    if is_sqlite(db):
        indexed = texts.c.id <= counters.read(db, _INDEXED_UP_TO)
        old = select(text("'delete'"), texts.c.id, _INDEXED_FORM).where(which, indexed).order_by(texts.c.id)
        db.execute(insert(_INDEX).from_select(["text_index", "rowid", "body"], old))


def compact(db: Connection) -> None:
    """Removing only adds a marker; this drops what was removed."""
    if is_sqlite(db):
        db.execute(text("INSERT INTO text_index (text_index) VALUES ('optimize')"))


def compact_some(db: Connection, *, is_first: bool) -> int:
    """A step of `compact`. Returns about how many bytes it wrote, which is 0 when none is left."""
    if not is_sqlite(db):
        return 0
    # FTS5 begins to merge everything for a negative number of pages, and goes on with that for a positive one.
    before = db.scalar(text("SELECT total_changes()"))
    pages = -_COMPACTED_PAGES if is_first else _COMPACTED_PAGES
    db.execute(text("INSERT INTO text_index (text_index, rank) VALUES ('merge', :pages)"), {"pages": pages})
    return _COMPACTED_PAGES * _PAGE_BYTES if db.scalar(text("SELECT total_changes()")) - before > 1 else 0


def may_hold_any(db: Connection, literals: Iterable[str], first: int) -> list[int]:
    """The indexed texts from this id on that may hold one of these, each of three characters or more.

    They are pieces of secrets, which a server is not sent. So there it is every text from that id on.
    """
    if not is_sqlite(db):
        return list(db.scalars(select(texts.c.id).where(texts.c.id >= first, mine(db, texts))))
    # Every other trigram covers each character, for half of the reading.
    each = ([folded[at : at + 3] for at in range(0, len(folded) - 2, 2)] for folded in map(str.casefold, literals))
    query = " OR ".join(f"({' AND '.join(map(_quoted, trigrams))})" for trigrams in each)
    newer = text("SELECT rowid FROM text_index WHERE text_index MATCH :query AND rowid >= :first")
    return list(db.scalars(newer, {"query": query, "first": first})) if query else []


def sieve(db: Connection, literals: Sequence[str]) -> ColumnElement[bool]:
    """Spares Python most candidates."""
    return or_(*(_may_hold(db, literal) for literal in literals)) if literals else true()


def _may_hold(db: Connection, literal: str) -> ColumnElement[bool]:
    """The database knows only ASCII's cases. In SQLite, whose index has folded them, other letters match anything."""
    if not is_sqlite(db) and any(map(_has_other_case, literal)):
        # Alternatives and not a class, which a database that counts bytes would take apart.
        choices = ("|".join(map(re.escape, _cases(c))) for c in literal[:_MOST_TRIGRAMS])
        return texts.c.body.regexp_match("".join(f"(?:{choice})" for choice in choices))
    pattern = "".join("/" + c if c in "%_/" else "%" if _has_other_case(c) else c for c in literal)
    return texts.c.body.ilike(f"%{pattern}%", escape="/")


def _has_other_case(character: str) -> bool:
    return not character.isascii() and character.lower() != character.upper()


def _cases(character: str) -> list[str]:
    """All that Python's comparison takes for it, which for a sigma is three letters."""
    return re.findall(re.escape(character), _cased_letters(), re.IGNORECASE) or [character]


@cache
def _cased_letters() -> str:
    return "".join(c for c in map(chr, range(_END_OF_CASES)) if c.lower() != c.upper())


def is_in_step(db: Connection) -> bool:
    """Whether SQLite's index holds just the texts that it has come past."""
    if not is_sqlite(db):
        return True
    indexed = set(db.scalars(text("SELECT rowid FROM text_index WHERE text_index MATCH :any"), {"any": _any_end(db)}))
    passed = texts.c.id <= counters.read(db, _INDEXED_UP_TO)
    return indexed == set(db.scalars(select(texts.c.id).where(passed, texts.c.length > 0)))


def _any_end(db: Connection) -> str:
    """A query that every text matches, by its padding."""
    ends = db.scalars(text("SELECT term FROM text_terms WHERE term LIKE '_  '")).all()
    return " OR ".join(map(_quoted, ends or ["   "]))


def candidates(db: Connection, literals: Sequence[str], most: int) -> list[int] | None:
    """The ids of all texts that may hold one of the literals, in any case. None if there are `most` or more."""
    if not literals:
        return None
    every = select(texts.c.id).limit(most)
    if not is_sqlite(db):
        ids = list(db.scalars(every.where(sieve(db, literals))))
    else:
        queries = [_query(db, literal.casefold()) for literal in literals]
        if None in queries:
            return None
        ids = list(db.scalars(every.where(texts.c.id > counters.read(db, _INDEXED_UP_TO))))
        if query := " OR ".join(f"({query})" for query in queries if query):
            ids += db.scalars(_MATCH, {"query": query, "most": most})
    return ids if len(ids) < most else None


def _query(db: Connection, literal: str) -> str | None:
    """Empty if nothing can match. None if so much does that reading the texts in order is quicker."""
    if len(literal) >= 3:
        trigrams = list(dict.fromkeys(literal[start : start + 3] for start in range(len(literal) - 2)))
        return " AND ".join(map(_quoted, trigrams[:: len(trigrams) // _MOST_TRIGRAMS + 1]))
    bounds = {"start": literal, "end": literal + "\U0010ffff", "most": _MOST_CONTINUATIONS}
    terms = db.scalars(_CONTINUATIONS, bounds).all()
    return " OR ".join(map(_quoted, terms)) if len(terms) < _MOST_CONTINUATIONS else None


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
