"""The audit as people read it: a project's account of its secrets, brought up to date with what is stored."""

from collections import defaultdict
from functools import cache

from sqlalchemy import select, union

from coatcheck.history import exposures
from coatcheck.history.native import links
from coatcheck.history.native.exposure import transcript_digest
from coatcheck.history.rows import project_of
from coatcheck.history.scrubbing.due import finish_scrubbing
from coatcheck.model.audit import AuditedSecret, HoldingTranscript
from coatcheck.model.findings import PERSONAL_KINDS, Secret
from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.project.audit import Audit
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.store.owners import mine
from coatcheck.store.schema import records, sessions, transcripts


def audited_projects(store: Store, workspace: Workspace) -> list[Project]:
    """The workspace's own, and then each that has a session or a record."""
    with store.reading() as db:
        places = (
            select(each.c.project_root, each.c.project_path).where(mine(db, each)) for each in (sessions, records)
        )
        rows = db.execute(union(*places))
        by_path = {project.path: project for project in map(project_of, rows.all())}
    others = [by_path[path] for path in sorted(by_path) if path != workspace.project.path]
    return [workspace.project, *others]


def read_audit(store: Store, workspace: Workspace, project: Project, since: float = 0) -> list[AuditedSecret]:
    """Exposed secrets come first, then used ones. Only exposures and uses from the time `since` on are given."""
    # Scrubbing is what finds the exposures of a secret that was learned late.
    finish_scrubbing(store, workspace, project)
    Audit(workspace.protection_of(project)).trace_files()
    holders = trace_transcripts(store, workspace, project)
    agents = {link.session_id: link.adapter for link in _links(store, project)}
    secrets = Audit(workspace.protection_of(project)).secrets()
    for secret in secrets:
        secret.project = storable(str(project.path))
        # A value that was learned after an import is not among those that the import noted.
        late = [each.session for each in secret.exposures if each.session in agents]
        held_in = dict.fromkeys([*holders.get(secret.id, ()), *late])
        secret.transcripts = [HoldingTranscript(session, agents[session]) for session in held_in]
        secret.exposures = [each for each in secret.exposures if each.time >= since]
        secret.uses = [each for each in secret.uses if each.time >= since]
    return sorted(secrets, key=urgency)


def urgency(secret: AuditedSecret) -> tuple[bool, bool, bool, bool, str]:
    """A key that sorts what needs attention to the front."""
    is_personal = secret.type in PERSONAL_KINDS
    return not secret.open_exposures, not secret.exposures, not secret.uses, is_personal, secret.label


def trace_transcripts(store: Store, workspace: Workspace, project: Project) -> dict[str, list[str]]:
    """Notes the exposures of newly imported transcripts. Returns, by secret, the sessions whose transcripts hold it."""
    protection = workspace.protection_of(project)

    @cache
    def known() -> dict[str, tuple[str, Secret]]:
        secrets = Audit(protection).known()
        return {transcript_digest(protection, each.value): (secret_id, each) for secret_id, each in secrets.items()}

    holders = defaultdict(list)
    for link in _links(store, project):
        held = [known()[each] for digests in link.progress.secrets.values() for each in digests if each in known()]
        for secret_id, _ in held:
            holders[secret_id].append(link.session_id)
        if held and link.progress.audited != link.progress.fingerprint:
            with store.reading() as db:
                exposures.add_from_transcript(db, protection, link, [secret for _, secret in held])
            with store.writing() as db:
                if current := links.read(db, link.id):
                    current.progress.audited = link.progress.fingerprint
                    links.save(db, current)
    return holders


def _links(store: Store, project: Project) -> list[links.TranscriptLink]:
    """The project's imported transcripts, the latest first."""
    with store.reading() as db:
        query = select(transcripts.c.id).join(sessions, sessions.c.id == transcripts.c.session_id)
        query = query.where(mine(db, transcripts), sessions.c.project_path == storable(str(project.path)))
        link_ids = db.scalars(query.order_by(sessions.c.updated_at.desc())).all()
        return [link for link_id in link_ids if (link := links.read(db, link_id)) and not link.deleted]
