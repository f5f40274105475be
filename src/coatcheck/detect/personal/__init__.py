"""Personal data, found by shape, checksum and the words around it."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from coatcheck.detect.personal.published import is_published
from coatcheck.model.findings import Detection
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes

if TYPE_CHECKING:
    from coatcheck.detect.personal.scanner import RuleScanner

_LONGEST_FIELD = 200


class PersonalFinder:
    """Finds those of `kinds` that are personal data. Safe to share between threads."""

    def __init__(self, settings: Settings, kinds: frozenset[str]) -> None:
        self._kinds = kinds
        self._locale = settings.locale

    def find(self, text: bytes) -> list[Detection]:
        found = self._scanner.find(text) if self._scanner else []
        return [each for each in found if not is_published(each.kind, text[each.start : each.end])]

    def find_in_field(self, name: str, text: bytes) -> list[Detection]:
        """Like `find`, for a text that is the whole value of the key `name`."""
        if not name or len(text) > _LONGEST_FIELD:
            return self.find(text)
        label = b'"%s": "' % to_bytes(name)
        return [
            replace(finding, start=finding.start - len(label), end=finding.end - len(label))
            for finding in self.find(label + text + b'"')
            if finding.start >= len(label)
        ]

    @cached_property
    def _scanner(self) -> "RuleScanner | None":
        from coatcheck.detect.personal.scanner import scanner_for

        return scanner_for(self._kinds, self._locale)
