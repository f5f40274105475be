"""The user's own patterns. They run on RE2, which does not backtrack, so none can stall a request."""

from collections.abc import Iterator
from typing import Any

import re2

from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import Finding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes


class UserPatterns:
    def __init__(self, settings: Settings) -> None:
        self._patterns = [
            (_compile(pattern, f"deny_patterns[{index}]"), str(Kind.SECRET), "deny-pattern")
            for index, pattern in enumerate(settings.deny_patterns)
        ] + [
            (_compile(custom.pattern, f"custom_patterns[{index}].pattern"), custom.type, custom.name)
            for index, custom in enumerate(settings.custom_patterns)
        ]

    def find(self, text: bytes) -> Iterator[Finding]:
        for pattern, kind, rule in self._patterns:
            for match in pattern.finditer(text):
                if match.end() > match.start():
                    yield Finding(match.start(), match.end(), kind, rule, certain=True)


def _compile(pattern: str, key: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(to_bytes(pattern), options)
    except re2.error:
        raise ConfigError(f"{key} is not a valid RE2 pattern") from None
