"""Wiring the spool to a workspace. Each server has its own, so that history never goes to another team's."""

import time

from coatcheck.history.boundary import Boundary
from coatcheck.history.recording import courier, items, spooler
from coatcheck.history.recording.notes import Note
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


def add_note(workspace: Workspace, session: SessionRef, note: Note) -> None:
    boundary = Boundary(workspace.redactor(session.project, session.scope))
    spool_of(workspace).add(items.encode(items.masked(items.Noted(session, note), boundary, scanned=False)))


def deliver_waiting(workspace: Workspace, store: Store) -> None:
    """So that a command reads, deletes or copies all that has been recorded."""
    if not store.is_shared:
        return
    recorder = Recorder(store, workspace.settings, workspace.redactor)
    deadline = time.monotonic() + _SECONDS_BEFORE_READING
    for _ in courier.deliver(spool_of(workspace), recorder, workspace.notify):
        if time.monotonic() > deadline:
            workspace.notify("more history waits on this machine, and goes to the server with the next command")
            return


def scrub_spools(workspace: Workspace) -> int:
    return sum(spooler.scrub(spool, workspace.redactor) for spool in every_spool(workspace))
