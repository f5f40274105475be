"""After an import: masking, in what was written first, the values that were learned later."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from coatcheck.history import scrub
from coatcheck.history.boundary import Boundary, Redactors
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.sessions import Project
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import parts, records, sessions, texts
from coatcheck.store.texts import batches, storable

_OVERLAP_CHARACTERS = 32 * KIB


def pay_scrubs(store: Store, redactors: Redactors, project: Project) -> None:
    """Searching a session's texts as a few long ones is many times quicker than a scrub, which few then need."""
    path = storable(str(project.path))
    with store.reading() as db:
        if not (debt := counters.read(db, scrub.OWED + path)):
            return
        suspects = set(db.scalars(select(records.c.session_id).where(records.c.project_path == path).distinct()))
        for row in db.execute(select(sessions).where(sessions.c.project_path == path, mine(db, sessions))).all():
            boundary = Boundary.of(redactors, row)
            if any(boundary.value(run, scanned=True) != run for run in _runs_of_text(db, row.id)):
                suspects.add(row.id)
    for batch in batches(sorted(suspects)):
        for _ in scrub.steps(store, redactors, scrub.Scrubbed(), session_ids=list(batch), known_only=True):
            pass
    with store.writing() as db:
        counters.settle(db, scrub.OWED + path, debt)


def _runs_of_text(db: Connection, session_id: str) -> Iterator[str]:
    own = select(parts.c.text_id).where(parts.c.session_id == session_id)
    run, size = [], 0
    with db.execute(select(texts.c.body).where(texts.c.id.in_(own))) as rows:
        for (body,) in rows:
            for start in range(0, len(body), MIB):
                run.append(body[start : start + MIB + _OVERLAP_CHARACTERS])
                if (size := size + len(run[-1])) >= MIB:
                    yield "\n".join(run)
                    run, size = [], 0
    yield "\n".join(run)
