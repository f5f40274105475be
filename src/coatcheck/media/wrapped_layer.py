"""Secrets that the lines of a PDF's text layer break in two.

The layer does not say whether a line ended because it was full, so the lines are joined wherever that may be so.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from coatcheck.detect.detector import Detector
from coatcheck.detect.values import is_random
from coatcheck.media.misreading import Guess
from coatcheck.media.page_text import may_continue_word
from coatcheck.media.unknown_values import by_rules
from coatcheck.model.findings import PERSONAL_KINDS

_LINE = re.compile(r"[^\r\n]+")
_SAME_START = 3


def wrapped_secrets(layer: str, detector: Detector) -> Iterator[Guess]:
    """Each spans its line breaks, and its value is without them."""
    for lines in _joinable(layer):
        offsets = [at for line in lines for at in range(*line.span())]
        breaks = list(accumulate(len(line[0]) for line in lines[:-1]))
        for start, end, secret in by_rules("".join(line[0] for line in lines), detector):
            if secret.kind not in PERSONAL_KINDS and any(start < each < end for each in breaks):
                yield Guess(offsets[start], offsets[end - 1] + 1, secret)


def _joinable(layer: str) -> list[list[re.Match[str]]]:
    groups: list[list[re.Match[str]]] = []
    for line in _LINE.finditer(layer):
        word = groups[-1][-1][0].rpartition(" ")[2] if groups else ""
        # The next entry of a list of tokens starts like the one before.
        is_new = line[0].startswith(word.rpartition("=")[2][:_SAME_START])
        if not is_new and may_continue_word(line[0]) and is_random(word + line[0].partition(" ")[0]):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [group for group in groups if len(group) > 1]
