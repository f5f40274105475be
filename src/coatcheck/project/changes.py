"""Changes to what a project protects, each of which gives back the way to undo it."""

from collections.abc import Callable
from functools import partial

from coatcheck.model.destinations import Permit
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.findings import Kind, Secret
from coatcheck.model.limits import KIB
from coatcheck.project.audit import Audit
from coatcheck.project.holdings import Secrets
from coatcheck.project.protection import Protection
from coatcheck.vault.audit_log import AuditLog
from coatcheck.vault.contents import LISTED, Contents

Undo = Callable[[], object]

_SHORTEST_VALUE = 4
_LONGEST_VALUE = 16 * KIB


class Changes:
    """What the viewer's buttons do in one project. A secret is named by its id, or by one of its placeholders."""

    def __init__(self, protection: Protection) -> None:
        self._protection, self._secrets = protection, Secrets(protection)
        self._contents, self._audit = Contents(protection.vault), Audit(protection)
        self._secrets.check_lasting()

    def value_of(self, secret: str) -> str:
        return (self._audit.known().get(secret) or self._secrets.find(secret).secret).value

    def selected_value(self, text: str) -> str:
        """The value that a person means by text that they selected or typed."""
        if not _SHORTEST_VALUE <= len(value := text.strip()) <= _LONGEST_VALUE:
            raise CoatcheckError(f"a value has from {_SHORTEST_VALUE} to {_LONGEST_VALUE:,} characters")
        if self._protection.knowledge.grammar.exact.search(value):
            raise CoatcheckError("that text holds a placeholder: select only the value")
        return value

    def allow(self, value: str) -> Undo:
        was_allowed = value in self._protection.vault.allowed()
        self._secrets.allow(value)
        return _nothing if was_allowed else partial(self._contents.disallow, value)

    def disallow(self, value: str) -> Undo:
        was_allowed = value in self._protection.vault.allowed()
        self._contents.disallow(value)
        return partial(self._contents.allow, value) if was_allowed else _nothing

    def add(self, value: str, label: str) -> Undo:
        secret_id = self._protection.knowledge.secret_id(Secret(value, label, Kind.SECRET, LISTED))
        was_known, was_allowed = secret_id in self._audit.known(), value in self._protection.vault.allowed()
        was_listed = any(secret.value == value for secret in self._contents.listed())
        self._secrets.add(value, label.strip() or Kind.SECRET)

        def undo() -> None:
            if not was_known:
                self._contents.forget(value)
                # Adding it made an exposure of each request that had held it.
                AuditLog(self._protection.vault).drop_exposures(secret_id)
            elif not was_listed:
                self._contents.unlist(value)
            if was_allowed:
                self._contents.allow(value)

        return undo

    def permit(self, secret_id: str, permit: Permit) -> Undo:
        permits = self._protection.permits
        if secret_id not in self._audit.known():
            raise NotFoundError("this project knows no secret with that id")
        was_permitted = permit in permits.of(secret_id)
        permits.add(secret_id, permit)
        return _nothing if was_permitted else partial(permits.revoke, secret_id, permit)

    def revoke(self, secret_id: str, permit: Permit) -> Undo:
        permits = self._protection.permits
        if not permits.revoke(secret_id, permit):
            raise CoatcheckError("the vault has no such permit. If it is in a configuration file, remove it there")
        return partial(permits.add, secret_id, permit)

    def resolve(self, secret_id: str, *, dealt_with: bool) -> Undo:
        changed = self._audit.mark(secret_id, dealt_with=dealt_with)
        return partial(self._audit.mark, secret_id, dealt_with=not dealt_with) if changed else _nothing


def _nothing() -> None:
    pass
