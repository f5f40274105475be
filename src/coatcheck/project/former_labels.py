"""Mending stored placeholders whose label held a piece of a secret. `vault.relabelling` chose their new labels."""

import re
from collections import defaultdict
from collections.abc import Iterable

from coatcheck.model.grammar import ID_LENGTH, Grammar


class FormerLabels:
    """Finds one project's former labels in a text, also in a placeholder that the model cut, escaped or lower-cased."""

    def __init__(self, grammar: Grammar, relabelled: Iterable[tuple[str, str, str]]) -> None:
        self._new_labels: dict[str, dict[str, str]] = defaultdict(dict)
        for placeholder_id, former, present in relabelled:
            self._new_labels[former][placeholder_id] = present
        self._pattern = grammar.with_label(self._new_labels) if self._new_labels else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def mend(self, text: str) -> str:
        return self._pattern.sub(self._mended, text) if self._pattern else text

    def _mended(self, match: re.Match[str]) -> str:
        begun = (match["id"] or "").lower()
        # Another placeholder may have the same label, or a longer one, for a good reason.
        is_whole_word = len(begun) == ID_LENGTH or not re.match(r"\w", match.string[match.end() : match.end() + 1])
        for placeholder_id, present in self._new_labels[match["label"].replace("\\", "").upper()].items():
            if is_whole_word and placeholder_id.startswith(begun):
                return match["start"] + present + (match["end"] or "")
        return match[0]
