"""The grammar of placeholders: `PREFIX_<LABEL>_<id>`. No other module spells it out."""

import re
from collections.abc import Iterable

ID_LENGTH = 12
MAX_NAME_LENGTH = 40
"""Of a label without its encoding."""

_MAX_LABEL = MAX_NAME_LENGTH + len("_ESCAPED")
_ID_LETTER = "[a-z2-7]"
_ID = f"{_ID_LETTER}{{{ID_LENGTH}}}"
_LABEL = f"[A-Z0-9_]{{1,{_MAX_LABEL}}}?"
# Markdown escapes an underscore with a backslash, which a string literal around it doubles.
_UNDERSCORE = r"\\{0,2}_"

UNIT = re.compile(f"{_UNDERSCORE}|[A-Za-z0-9]")
"""One character of a placeholder, as a model may write it."""
MAX_UNITS = _MAX_LABEL + ID_LENGTH + 2
"""The most that follow the prefix."""
WITH_ANY_PREFIX = re.compile(f"[A-Z][A-Z0-9]*_{_LABEL}_{_ID}")
"""A placeholder of any project."""
ID_OR_PLACEHOLDER = re.compile(f"(?:[A-Z0-9_]+_)?(?=.*[2-7]){_ID}")
"""What a user means as the id of a secret. Twelve plain letters are more likely a word."""


class Grammar:
    """The placeholders with one prefix."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._lowered = prefix.lower().encode()
        self.source = f"{prefix}_{_LABEL}_{_ID}"
        """A pattern with no groups, which JavaScript reads too."""
        self.exact = re.compile(f"{prefix}_{_LABEL}_(?P<id>{_ID})")
        """As coatcheck writes it."""
        self.exact_or_open = re.compile(rf"{self.exact.pattern}|{prefix}_[A-Z0-9_]{{0,{_MAX_LABEL}}}(?P<open>\Z)")
        """Also the end of a text, if more text could make it the start of one."""
        self.exact_or_cut = re.compile(
            f'{prefix}_(?P<label>{_LABEL})(?:_{_ID}|_{_ID_LETTER}{{1,{ID_LENGTH - 1}}}(?=["…])|_?(?=…))'
        )
        """Also what is left of one at the end of a snippet or a summary."""
        self.start = re.compile(f"{prefix}(?={_UNDERSCORE})", re.IGNORECASE | re.ASCII)
        """The prefix as a model may write it: in any case, and before a markdown escape."""
        self.rest = re.compile(f"(?:{UNIT.pattern}){{1,{MAX_UNITS}}}")
        """All after `start` that could belong to the placeholder."""
        label = f"{prefix}{_UNDERSCORE}(?:[A-Z0-9]|{_UNDERSCORE}){{1,{_MAX_LABEL}}}?{_UNDERSCORE}"
        self.shaped = re.compile(f"{label}[a-z0-9]{{{ID_LENGTH}}}(?![a-z0-9])")
        """What is meant as a placeholder, even if its id could never have been issued."""

    def write(self, label: str, placeholder_id: str) -> str:
        return f"{self.prefix}_{label}_{placeholder_id}"

    def with_label(self, labels: Iterable[str]) -> re.Pattern[str]:
        """A placeholder with one of these labels, as a model may write it. Its id may be cut short or left out."""
        choices = "|".join(label.replace("_", _UNDERSCORE) for label in sorted(labels, key=len, reverse=True))
        end = f"{_UNDERSCORE}(?P<id>{_ID_LETTER}{{0,{ID_LENGTH}}})"
        pattern = f"(?P<start>{self.prefix}{_UNDERSCORE})(?P<label>{choices})(?P<end>{end})?"
        return re.compile(pattern, re.IGNORECASE | re.ASCII)

    def may_occur_in(self, text: bytes) -> bool:
        return self._lowered in text.lower()
