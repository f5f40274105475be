"""Telling a secret that the model made up, such as a password for a test, from one that it was shown."""

from collections.abc import Iterable

from coatcheck.model.findings import PERSONAL_KINDS, Secret


class Authorship:
    """Watches each new secret until a request holds it. If the model's own words hold it first, the model wrote it."""

    def __init__(self) -> None:
        self.is_watching = False
        """Not before the first request: what is known by then was there before the model said anything."""
        self._unseen: set[str] = set()
        self._known: set[int] = set()

    def learned(self, secrets: Iterable[Secret]) -> None:
        if self.is_watching:
            new = (secret for secret in secrets if hash(secret.value) not in self._known)
            self._unseen.update(secret.value for secret in new if secret.kind not in PERSONAL_KINDS)

    def now_known(self, secrets: Iterable[Secret]) -> None:
        self._known.update(hash(secret.value) for secret in secrets if secret.kind not in PERSONAL_KINDS)

    def written_by_model(self, occurrences: Iterable[tuple[Secret, bool]]) -> list[Secret]:
        """Given a request's secrets in order, each with whether it stands in the model's words."""
        written = []
        for secret, is_in_own_words in occurrences if self._unseen else ():
            if secret.value in self._unseen:
                self._unseen.discard(secret.value)
                written += [secret] if is_in_own_words else []
        return written
