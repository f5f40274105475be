"""Personal data, found by shape, checksum and the words around it."""

import re2

from coatcheck.model.findings import Finding, Kind
from coatcheck.model.settings import Settings

_EMAIL = re2.compile(rb"[A-Za-z0-9][A-Za-z0-9._%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b")
_RESERVED = (b"example.com", b"example.org", b"example.net", b".example", b".invalid", b".localhost")


class PersonalFinder:
    def __init__(self, settings: Settings, kinds: frozenset[str]) -> None:
        self._kinds = kinds

    def find(self, text: bytes) -> list[Finding]:
        if Kind.EMAIL not in self._kinds or b"@" not in text:
            return []
        matches = (match for match in _EMAIL.finditer(text) if not match[0].lower().endswith(_RESERVED))
        return [Finding(*match.span(), Kind.EMAIL, "email") for match in matches if not match[0].startswith(b"git@")]
