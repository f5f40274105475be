"""The secrets of each of the user's projects, as the Secrets page shows and changes them."""

import secrets
from collections.abc import Callable

from msgspec import Struct

from coatcheck.history.audit import audited_projects, read_audit
from coatcheck.history.opening import Archive
from coatcheck.masking.destinations.permits import narrowest_permit
from coatcheck.model.audit import AuditedSecret, SessionUse
from coatcheck.model.destinations import Destination, DestinationKind, Permit
from coatcheck.model.errors import NotFoundError
from coatcheck.model.sessions import Project
from coatcheck.model.text import storable
from coatcheck.project.audit import Audit
from coatcheck.project.changes import Changes, Undo
from coatcheck.project.holdings import Secrets

_MOST_UNDOS = 100
_JUDGED: tuple[DestinationKind, ...] = ("host", "file", "published")


class SecretView(Struct):
    """A secret's audit, with what can be done about it."""

    audit: AuditedSecret
    detector: str
    """What found it. Empty if the vault has forgotten its value."""
    allowed: bool
    """The user has said that it is no secret."""
    permits: list[Permit]
    use_permits: list[Permit | None]
    """For each use, the permit that it lacked, if one would help."""


class ViewedSecrets:
    """Reads and changes any of the user's projects. One is named by its path, and None is the viewer's own."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._workspace = archive, archive.workspace
        self._undos: dict[str, tuple[Project, Undo]] = {}
        self.changes_made = 0

    def project(self, path: str | None) -> Project:
        for project in audited_projects(self._archive.store, self._workspace):
            if path in (None, storable(str(project.path))):
                return project
        raise NotFoundError("none of your projects has that path. A teammate's secrets are on their machine")

    def audited(self, path: str | None) -> list[AuditedSecret]:
        return read_audit(self._archive.store, self._workspace, self.project(path))

    def exposed(self, path: str | None) -> list[AuditedSecret]:
        """Those with an open exposure, in this project or in all. Only such a project's files are read."""
        found, counts = [], self._workspace.open_exposures()
        for project in audited_projects(self._archive.store, self._workspace) if counts else ():
            if path in (None, own_path := storable(str(project.path))) and (
                self._workspace.projects.identify(project).id in counts
            ):
                for secret in Audit(self._workspace.protection_of(project)).exposed():
                    secret.project = own_path
                    found.append(secret)
        return found

    def page(self, path: str | None, limit: int, offset: int) -> list[SecretView]:
        """The exposed ones first, and last those that the user has allowed."""
        return self._views(path, lambda every: every[offset : offset + limit])

    def one(self, path: str | None, id_or_placeholder: str) -> SecretView:
        wanted = id_or_placeholder.rpartition("_")[2]
        holdings = Secrets(self._workspace.protection_of(self.project(path))).holdings()
        secret_id = next((each.id for each in holdings if any(one.id == wanted for one in each.placeholders)), wanted)
        if not (views := self._views(path, lambda every: [each for each in every if each.id == secret_id])):
            raise NotFoundError("this project knows no secret with that id")
        return views[0]

    def change(self, path: str, make: Callable[[Changes], Undo], *, masks_more: bool = False) -> str:
        """Returns the id by which `undo` takes the change back."""
        project = self.project(path)
        self._undos[change_id := secrets.token_hex(8)] = project, make(Changes(self._workspace.protection_of(project)))
        for oldest in list(self._undos)[:-_MOST_UNDOS]:
            self._undos.pop(oldest, None)
        if masks_more:
            self._archive.scrub_project(project)
        self.changes_made += 1
        return change_id

    def undo(self, change_id: str) -> None:
        if change_id not in self._undos:
            raise NotFoundError("that change is undone already, or was made before the viewer last started")
        project, undo = self._undos[change_id]
        undo()
        self._undos.pop(change_id, None)
        # A value that was allowed meanwhile has been stored as it is.
        self._archive.scrub_project(project)
        self.changes_made += 1

    def _views(
        self, path: str | None, choose: Callable[[list[AuditedSecret]], list[AuditedSecret]]
    ) -> list[SecretView]:
        project, audited = self.project(path), self.audited(path)
        protection = self._workspace.protection_of(project)
        known = Audit(protection).known()
        allowed = {
            each.id: AuditedSecret(each.id, each.secret.label, str(each.secret.kind), storable(str(project.path)))
            for each in Secrets(protection).holdings()
            if each.allowed and protection.knowledge.is_exempt(each.secret)
        }
        views = []
        for secret in choose([*audited, *allowed.values()]):
            permits = protection.permits.granted(secret.id, secret.label)
            lacking = [None if (permit := _permit_for(use)) in permits else permit for use in secret.uses]
            detector = known[secret.id].rule if secret.id in known else ""
            views.append(SecretView(secret, detector, secret.id in allowed, permits, lacking))
        return views


def _permit_for(use: SessionUse) -> Permit | None:
    """A program and a local tool need none: such a use was blocked with the rest of its call."""
    if use.outcome == "blocked":
        for kind in _JUDGED:
            if use.destination_kind == kind:
                return narrowest_permit(Destination(kind, use.destination))
    return None
