"""After an import: masking, in what was written first, the values that were learned later."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from coatcheck.history.native.exposure import CountingMasker
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing.scrubber import SCHEDULED, Scrubber
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.project.workspace import Workspace
from coatcheck.store import counters
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import parts, records, sessions, texts
from coatcheck.store.texts import batches

_OVERLAP_CHARACTERS = 32 * KIB


def scrub_after_import(store: Store, workspace: Workspace, project: Project) -> None:
    """Searching a session's texts as a few long ones is many times quicker than a scrub, which few then need."""
    path = storable(str(project.path))
    with store.reading() as db:
        if not (scheduled := counters.read(db, SCHEDULED + path)):
            return
        suspects = set(db.scalars(select(records.c.session_id).where(records.c.project_path == path).distinct()))
        for row in db.execute(select(sessions).where(sessions.c.project_path == path, mine(db, sessions))).all():
            masker = CountingMasker(workspace.protection_of(project_of(row)), row.scope)
            if any(masker.mask(run, known_only=True) != run for run in _runs_of_text(db, row.id)):
                suspects.add(row.id)
    scrubber = Scrubber(store, workspace, CountingMasker)
    scrubber.run_on_tasks(path)
    for batch in batches(sorted(suspects)):
        scrubber.run(session_ids=list(batch), known_only=True)
    with store.writing() as db:
        counters.clear_if_unchanged(db, SCHEDULED + path, scheduled)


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
