"""The page's private routes for secrets. Each change returns the id by which it can be undone."""

from dataclasses import dataclass

from coatcheck.history.records.sides import HIDDEN
from coatcheck.model.audit import AuditedSecret, ExposedSecret
from coatcheck.model.destinations import Permit
from coatcheck.model.errors import CoatcheckError
from coatcheck.project.changes import Changes, Undo
from coatcheck.viewer.routing import Limit, Offset, Page, Routes, page_of
from coatcheck.viewer.sources import Stored
from coatcheck.viewer.viewed_secrets import SecretView

routes = Routes("/page", is_public=False)


@dataclass(frozen=True, slots=True, repr=False)
class ValueChange:
    """Names a value by its secret's id or placeholder, or else as it was selected."""

    project: str
    secret: str = ""
    text: str = ""
    label: str = ""

    def value(self, changes: Changes) -> str:
        if HIDDEN in self.text:
            raise CoatcheckError("that text holds a hidden value: reveal it, or choose its hit")
        return changes.value_of(self.secret) if self.secret else changes.selected_value(self.text)


@dataclass(frozen=True, slots=True)
class PermitChange:
    project: str
    secret: str
    permit: Permit


@dataclass(frozen=True, slots=True)
class ExposureChange:
    project: str
    secret: str
    dealt_with: bool


@routes.add("GET", "/secrets")
def secret_views(stored: Stored, project: str | None = None, limit: Limit = 50, offset: Offset = 0) -> Page[SecretView]:
    return page_of(stored.secrets.page(project, limit + 1, offset), limit, offset)


@routes.add("GET", "/secrets/{secret}")
def secret_view(stored: Stored, secret: str, project: str | None = None) -> SecretView:
    return stored.secrets.one(project, secret)


@routes.add("GET", "/exposed")
def exposed_secrets(stored: Stored, project: str | None = None) -> list[AuditedSecret]:
    return stored.secrets.exposed(project)


@routes.add("GET", "/sessions/{session_id}/exposed")
def exposed_in_session(stored: Stored, session_id: str) -> list[ExposedSecret]:
    return stored.history.find(session_id).exposures.secrets


@routes.add("POST", "/changes/allow")
def allow(stored: Stored, change: ValueChange) -> str:
    return stored.secrets.change(change.project, lambda changes: changes.allow(change.value(changes)))


@routes.add("POST", "/changes/disallow")
def disallow(stored: Stored, change: ValueChange) -> str:
    return stored.secrets.change(
        change.project, lambda changes: changes.disallow(change.value(changes)), masks_more=True
    )


@routes.add("POST", "/changes/hide")
def hide(stored: Stored, change: ValueChange) -> str:
    def make(changes: Changes) -> Undo:
        return changes.add(change.value(changes), change.label)

    return stored.secrets.change(change.project, make, masks_more=True)


@routes.add("POST", "/changes/permit")
def permit(stored: Stored, change: PermitChange) -> str:
    return stored.secrets.change(change.project, lambda changes: changes.permit(change.secret, change.permit))


@routes.add("POST", "/changes/revoke")
def revoke(stored: Stored, change: PermitChange) -> str:
    return stored.secrets.change(change.project, lambda changes: changes.revoke(change.secret, change.permit))


@routes.add("POST", "/changes/resolve")
def resolve(stored: Stored, change: ExposureChange) -> str:
    return stored.secrets.change(
        change.project, lambda changes: changes.resolve(change.secret, dealt_with=change.dealt_with)
    )


@routes.add("DELETE", "/changes/{change_id}")
def undo(stored: Stored, change_id: str) -> None:
    stored.secrets.undo(change_id)
