"""The user's own patterns. They run on RE2, which does not backtrack, so none can stall a request."""

from dataclasses import dataclass
from typing import Any

import re2

from coatcheck.detect.matching import matches, re2_options
from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import PERSONAL_KINDS, Detection, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes


@dataclass(frozen=True, slots=True)
class _Pattern:
    compiled: Any
    kind: str
    rule: str


class UserPatterns:
    def __init__(self, settings: Settings) -> None:
        self._patterns = [
            _Pattern(_compile(pattern, f"deny_patterns[{index}]"), Kind.SECRET, "deny-pattern")
            for index, pattern in enumerate(settings.deny_patterns)
        ] + [
            _Pattern(_compile(custom.pattern, f"custom_patterns[{index}].pattern"), custom.type, custom.name)
            for index, custom in enumerate(settings.custom_patterns)
        ]

    def find(self, text: bytes) -> list[Detection]:
        return [
            Detection(
                match.start(), match.end(), pattern.kind, pattern.rule, certain=pattern.kind not in PERSONAL_KINDS
            )
            for pattern in self._patterns
            for match in matches(pattern.compiled, text, 0, len(text))
        ]


def _compile(pattern: str, key: str) -> Any:
    try:
        compiled = re2.compile(to_bytes(pattern), re2_options())
    except re2.error as error:
        # After the colon RE2 quotes the pattern, which may spell out a secret.
        reason = error.args[0].partition(b":")[0].decode()
        raise ConfigError(
            f"{key} is not a valid pattern: {reason}. Patterns are RE2, which has no lookaround or backreferences."
        ) from None
    if compiled.search(b""):
        raise ConfigError(f"{key} matches an empty text. Make it need at least one character, as with + in place of *.")
    return compiled
