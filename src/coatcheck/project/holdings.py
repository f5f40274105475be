"""What the user does with a project's secrets: list, add, allow and forget them."""

from coatcheck.masking.vault_access import PROJECT
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.project.protection import Protection
from coatcheck.vault.contents import LISTED, Contents, Holding

__all__ = ["Holding", "Secrets"]


class Secrets:
    """One project's secrets, as the `vault` commands and the viewer show and change them."""

    def __init__(self, protection: Protection) -> None:
        self._protection = protection
        self._contents = Contents(protection.vault)

    def holdings(self) -> list[Holding]:
        self._protection.refresh()
        return self._contents.holdings()

    def find(self, which: str) -> Holding:
        """The secret that an id, a placeholder, a label or its own value names."""
        self._protection.refresh()
        knowledge = self._protection.knowledge
        # A secret of the environment or the home folder is not in the vault until it is needed there.
        labelled = (secret for secret in knowledge.scope(PROJECT).secrets.values() if secret.label == which)
        knowledge.placeholders([Spelling(secret.value, secret) for secret in labelled], None)
        holdings, wanted_id = self.holdings(), which.rpartition("_")[2].lower()
        matches = (
            [each for each in holdings if wanted_id in (each.id, *(issued.id for issued in each.placeholders))]
            or [each for each in holdings if each.secret.label == which]
            or [each for each in holdings if any(issued.label == which for issued in each.placeholders)]
            or [each for each in holdings if each.secret.value == which]
        )
        if len(matches) > 1:
            raise CoatcheckError(f"{len(matches)} secrets have that label: give an id from `coatcheck vault list`")
        if not matches:
            raise NotFoundError(
                "no secret has that id or label: see `coatcheck vault list`, or give the value on standard input"
            )
        return matches[0]

    def add(self, value: str, label: str = Kind.SECRET) -> None:
        """Mask the value everywhere, even if it is weak or was allowed."""
        self.check_lasting()
        # A secret typed as the label by mistake would stand in every placeholder.
        if self._protection.detector.scan(label.encode(errors="replace")) or value.lower() in label.lower():
            raise CoatcheckError("the label must not be a secret: give the value on standard input")
        self._contents.add(Secret(value, label, Kind.SECRET, LISTED))

    def allow(self, value: str) -> None:
        self.check_lasting()
        if value in self._protection.knowledge.settings.redact_values:
            raise CoatcheckError("that value is in redact_values: remove it from your configuration")
        self._contents.allow(value)

    def forget(self, value: str) -> list[str]:
        """Gives the sources that still hold the value, from which it will be learned again."""
        self.check_lasting()
        if all(holding.secret.value != value for holding in self.holdings()):
            raise NotFoundError("this project's vault holds no such secret: see `coatcheck vault list`")
        self._contents.forget(value)
        return [str(source) for source in self._protection.sources.of(value)]

    def check_lasting(self) -> None:
        """Raises unless a change to the vault would outlast this process."""
        if not self._protection.knowledge.settings.vault.persist:
            raise CoatcheckError(
                "vault.persist is false, so the change would be lost: use redact_values, allow_terms or permits"
            )
