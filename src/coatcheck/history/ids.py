"""Ids as people type them."""

from sqlalchemy import ColumnElement, Connection, func, select

from coatcheck.model.errors import NotFoundError
from coatcheck.model.text import storable


def resolve(db: Connection, column: ColumnElement[str], typed: str, what: str, advice: str) -> str:
    """The one id that is `typed` or begins with it. An error does not repeat it, as it may be a pasted secret."""
    typed = storable(typed).strip()
    # A range would depend on the database's collation.
    starts = func.substr(column, 1, len(typed)) == typed
    found = db.scalars(select(column).where(starts).distinct().order_by(column).limit(5)).all() if typed else []
    if not found:
        raise NotFoundError(f"no {what} has that id. `{advice}` shows them")
    if len(found) > 1 and found[0] != typed:
        raise NotFoundError(f"more than one {what} has an id that begins like that: {', '.join(found)}")
    return found[0]
