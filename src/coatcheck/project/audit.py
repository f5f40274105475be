"""One project's account of its secrets: which of them a provider received in clear, and where tools took them."""

import time
from collections.abc import Iterable
from functools import partial

from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Use
from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.audit import AuditedSecret, ExposedSecret, Exposure, SessionUse
from coatcheck.model.exchange import CallOutcome
from coatcheck.model.findings import PERSONAL_KINDS, Secret
from coatcheck.model.media import FileOutcome
from coatcheck.model.sessions import SessionRef
from coatcheck.project.media.sent import late_exposures, sendings
from coatcheck.project.protection import OWN_TOKEN, Protection
from coatcheck.vault.audit_log import AuditLog, Contact, SecretName
from coatcheck.vault.contents import Contents

__all__ = ["Audit", "Contact"]

_FOR_THE_PROVIDER = "credential"


class Audit:
    """Reads and writes the account. It lives in the vault, so it outlasts records and history, and stays local."""

    def __init__(self, protection: Protection) -> None:
        self._protection, self._knowledge = protection, protection.knowledge
        self._log = AuditLog(protection.vault)
        self.add_contact = self._log.add_contact
        self.contacts_of, self.contacts_between = self._log.contacts_of, self._log.contacts_between

    def add_exposures(self, exposures: Iterable[tuple[Secret, Exposure]]) -> None:
        """Only credentials have any, and not those that the agent itself presents to its provider."""
        self._log.add_exposures(
            (_name_of(self._knowledge, secret), exposure)
            for secret, exposure in exposures
            if secret.rule != _FOR_THE_PROVIDER and self._knowledge.is_credential(secret)
        )

    def trace_files(self) -> None:
        """Adds the exposures of values that were learned after an image or a PDF that shows them went out."""
        self.add_exposures(late_exposures(self._protection.media, partial(self._protection.masker, use=Use.SCAN)))

    def files(self, since: float = 0) -> list[FileOutcome]:
        """What became of the images and PDFs, oldest first."""
        return [each.outcome for each in sendings(self._protection.media) if each.contact.time >= since]

    def add_uses(self, session: SessionRef, calls: Iterable[CallOutcome]) -> None:
        outcomes = [each for each in calls if each.uses and each.status != "kept"]
        if not outcomes:
            return
        scopes = (self._knowledge.scope(name) for name in (session.scope, PROJECT))
        wanted = {use.secret_id for outcome in outcomes for use in outcome.uses}
        secrets = (each for scope in scopes for each in list(scope.secrets.values()) if each.kind not in PERSONAL_KINDS)
        names = {name.id: name for each in secrets if (name := _name_of(self._knowledge, each)).id in wanted}
        self._log.add_uses(
            (
                names[use.secret_id],
                SessionUse(
                    time.time(),
                    session.id,
                    outcome.call.name,
                    use.destination.name,
                    use.destination.kind,
                    "blocked" if outcome.status == "blocked" else "restored",
                ),
            )
            for outcome in outcomes
            for use in outcome.uses
            if use.secret_id in names
        )

    def exposed(self, found_since: float = 0) -> list[AuditedSecret]:
        """The secrets with an exposure that is not dealt with. It is quick when there is none."""
        open_ids = {name.id for name, each in self._log.exposures(found_since) if not each.dealt_with}
        return [each for each in self.secrets() if each.id in open_ids and each.open_exposures] if open_ids else []

    def exposed_in(self, session_id: str) -> list[ExposedSecret]:
        """The secrets with an exposure in one session, dealt with or not. It is quick when there is none."""
        if all(each.session != session_id for _, each in self._log.exposures()):
            return []
        placeholders = {each.id: each.placeholders for each in Contents(self._protection.vault).holdings()}
        return [
            ExposedSecret(
                secret.id,
                secret.label,
                any(each.certain for each in exposures),
                sorted({secret.id, *(each.id for each in placeholders.get(secret.id, ()))}),
            )
            for secret in self.secrets()
            if (exposures := [each for each in secret.exposures if each.session == session_id])
        ]

    def secrets(self) -> list[AuditedSecret]:
        """Every secret that the project knows or has an account of, but none that the user says is no secret."""
        known = self.known()
        found = {
            secret_id: AuditedSecret(secret_id, secret.label, str(secret.kind), sources=self.sources(secret))
            for secret_id, secret in known.items()
        }
        for name, exposure in self._log.exposures():
            # Who wrote a value first may come out only after it was seen in clear.
            if name.id not in known or self._knowledge.is_credential(known[name.id]):
                found.setdefault(name.id, AuditedSecret(*name)).exposures.append(exposure)
        for name, use in self._log.uses():
            found.setdefault(name.id, AuditedSecret(*name)).uses.append(use)
        return [
            each for each in found.values() if each.id not in known or not self._knowledge.is_exempt(known[each.id])
        ]

    def known(self) -> dict[str, Secret]:
        """By id: what the vault holds, and what is known without being stored."""
        self._protection.refresh()
        unstored = (each for each in list(self._knowledge.scope(PROJECT).secrets.values()) if each.rule != OWN_TOKEN)
        stored = {holding.id: holding.secret for holding in Contents(self._protection.vault).holdings()}
        return stored | {_name_of(self._knowledge, secret).id: secret.as_listed for secret in unstored}

    def sources(self, secret: Secret) -> list[str]:
        return [str(source) for source in self._protection.sources.of(secret.value)]

    def mark(self, secret_id: str, *, dealt_with: bool) -> int:
        """Marks all exposures that a secret has now. Returns how many changed."""
        return self._log.mark(secret_id, dealt_with=dealt_with)


def _name_of(knowledge: Knowledge, secret: Secret) -> SecretName:
    return SecretName(knowledge.secret_id(secret), secret.label, str(secret.kind))
