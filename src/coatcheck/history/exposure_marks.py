"""History masks a secret that went out in clear like any other. Whatever shows a session says which those are."""

import re
from functools import cached_property

from coatcheck.model.audit import ExposedSecret
from coatcheck.project.audit import Audit
from coatcheck.project.protection import Protection
from coatcheck.project.storage import StorageMasker


class ExposureMarks:
    """For one session and the masker that reads it. A teammate's has no `protection`, and so no marks."""

    def __init__(self, protection: Protection | None, session_id: str, masker: StorageMasker) -> None:
        self._protection, self._session_id, self._masker = protection, session_id, masker

    @cached_property
    def secrets(self) -> list[ExposedSecret]:
        return Audit(self._protection).exposed_in(self._session_id) if self._protection else []

    def mark(self, text: str) -> str:
        """Text that the masker has read, with a word after each placeholder of such a secret."""
        protection, untraced = self._protection, self._masker.newly_masked
        if not (protection and (self.secrets or untraced)):
            return text

        def marked(match: re.Match[str]) -> str:
            if exposed := next((each for each in self.secrets if match["id"] in each.placeholder_ids), None):
                return f"{match[0]} [{'exposed' if exposed.certain else 'may be exposed'}]"
            # A value that was learned since the last scrub is masked as it is read, and has no exposure yet.
            for _, _, placeholder in protection.located(match[0]) if untraced else ():
                secret = placeholder.spelling.secret
                if secret.value in untraced and protection.knowledge.is_credential(secret):
                    return f"{match[0]} [may be exposed]"
            return match[0]

        return protection.knowledge.grammar.exact.sub(marked, text)
