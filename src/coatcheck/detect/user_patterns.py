"""The user's own patterns. They run on RE2, which does not backtrack, so none can stall a request."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import re2

from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import Finding, Kind
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes

_PERSONAL = frozenset(list(Kind)[list(Kind).index(Kind.SECRET) + 1 :])
_UNBOUNDED_SEARCHES = 64
_FIRST_WINDOW = 8192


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

    def find(self, text: bytes) -> list[Finding]:
        return [
            Finding(start, end, pattern.kind, pattern.rule, certain=pattern.kind not in _PERSONAL)
            for pattern in self._patterns
            for start, end in _spans(pattern.compiled, text)
        ]


def _compile(pattern: str, key: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(to_bytes(pattern), options)
    except re2.error as error:
        # After the colon RE2 quotes the pattern, which may spell out a secret.
        reason = error.args[0].partition(b":")[0].decode()
        raise ConfigError(
            f"{key} is not a valid pattern: {reason}. Patterns are RE2, which has no lookaround or backreferences."
        ) from None
    if compiled.search(b""):
        raise ConfigError(f"{key} matches an empty text. Make it need at least one character, as with + in place of *.")
    return compiled


def _spans(pattern: Any, text: bytes) -> Iterator[tuple[int, int]]:
    """Every match. One search of `x(.*y)?` reads the whole text, so when matches are many, each reads only nearby."""
    position = 0
    for searches in count():
        window = len(text) if searches < _UNBOUNDED_SEARCHES else _FIRST_WINDOW
        match = pattern.search(text, position, position + window)
        while position + window < len(text) and not (match and match.end() <= position + window // 2):
            window *= 2
            match = pattern.search(text, position, position + window)
        if match is None or match.start() == len(text):
            return
        start, position = match.span()
        if start < position:
            yield start, position
        else:
            position += 1
