"""Comparing text that may be misread."""

import re
from typing import NamedTuple

from coatcheck.model.findings import Secret

# Case is ignored too, since c, o, s, u, v, w, x and z differ from their capitals only in size.
_ALIKE = ("o0@q©®°", "l1i|!]", "s5$§", "z2", "b86é", "g9", "c¢", "e€", "f£", "*^", "'\"`", "-~")
_FOLDS = {ord(each): group[0] for group in _ALIKE for each in group + group.upper()}
_FOLDS = {**{code: chr(code).lower() for code in range(ord("A"), ord("Z") + 1)}, **_FOLDS}
_SPACE = re.compile(r"\s+")


class Guess(NamedTuple):
    """A span that a rule takes for a secret, whose value is as it was read."""

    start: int
    end: int
    secret: Secret


def folded(text: str) -> str:
    """With one character for all that look alike. Offsets stay as they are."""
    return text.translate(_FOLDS)


def misreadings(read: str, value: str) -> int:
    """How many characters differ, apart from spaces and from those that look alike."""
    # Imported on first use, so that a gateway that sees no image starts as fast and stays as small.
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.distance(folded(_SPACE.sub("", read)), folded(_SPACE.sub("", value)))


def is_reading_of(read: str, value: str) -> bool:
    """Whether the text is this very value, and not another with much in common, as two tokens of one issuer have."""
    return misreadings(read, value) <= (0 if len(value) < 8 else 1 + len(value) // 9)
