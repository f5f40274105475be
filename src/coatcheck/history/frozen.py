"""The setup that a driven session was first opened with, which is kept beside its binding and never changed."""

import time
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, select, update

from coatcheck.history.rows import project_of
from coatcheck.history.teammates import require_own
from coatcheck.history.writer import write_session
from coatcheck.model.profiles import Setup
from coatcheck.model.sessions import SessionRef
from coatcheck.project.storage import StorageMasker
from coatcheck.store.schema import sessions

_KEY = "setup"


@dataclass(frozen=True, slots=True)
class Frozen:
    session: SessionRef
    setup: Setup | None
    """None if coatcheck has never driven the session."""


def read_frozen(db: Connection, session_id: str) -> Frozen | None:
    if (row := db.execute(select(sessions).where(sessions.c.id == session_id)).first()) is None:
        return None
    require_own(db, row)
    session = SessionRef(row.id, row.scope, project_of(row), row.parent_id, row.adapter, row.instance, row.native_id)
    return Frozen(session, msgspec.convert(row.metadata.get(_KEY), Setup | None))


def freeze(db: Connection, session: SessionRef, setup: Setup, masker: StorageMasker) -> None:
    """Creates the session if it is new."""
    with write_session(db, session, masker, time.time()):
        pass
    this = sessions.c.id == session.id
    metadata = db.execute(select(sessions.c.metadata).where(this)).scalar_one()
    db.execute(update(sessions).where(this).values(metadata={_KEY: msgspec.to_builtins(setup), **metadata}))
