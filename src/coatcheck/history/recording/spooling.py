"""A workspace's spools. Each server has its own, so that history never goes to another team's."""

import time

from coatcheck.history.recording import courier, items, spooler
from coatcheck.history.recording.annotations import Annotated, Annotation
from coatcheck.history.recording.recorder import Recorder
from coatcheck.history.recording.spool import Spool
from coatcheck.model.server_url import parse_server_url
from coatcheck.model.sessions import SessionRef, stable_id
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store

FOLDER = "spool"

_SECONDS_BEFORE_READING = 20.0


def spool_of(workspace: Workspace) -> Spool:
    server = parse_server_url(workspace.settings.store.url or "")
    return Spool(workspace.home / FOLDER / stable_id("server", server.name))


def every_spool(workspace: Workspace) -> list[Spool]:
    """Those of servers that were used earlier too."""
    return [Spool(folder) for folder in sorted((workspace.home / FOLDER).glob("*/"))]


def add_annotation(workspace: Workspace, session: SessionRef, annotation: Annotation) -> None:
    masker = workspace.storage_masker(session.project, session.scope)
    spool_of(workspace).add(items.encode(items.masked(Annotated(session, annotation), masker, known_only=False)))


def deliver_waiting(workspace: Workspace, store: Store) -> None:
    """So that a command reads, deletes or copies all that has been recorded."""
    if not store.is_shared:
        return
    recorder = Recorder(store, workspace)
    deadline = time.monotonic() + _SECONDS_BEFORE_READING
    for _ in courier.deliver(spool_of(workspace), recorder, workspace.notify):
        if time.monotonic() > deadline:
            workspace.notify("more history waits on this machine, and goes to the server with the next command")
            return


def scrub_spools(workspace: Workspace) -> int:
    return sum(spooler.scrub(spool, workspace) for spool in every_spool(workspace))
