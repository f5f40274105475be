"""One pass over a text for the keywords of every finder."""

import string
from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

from coatcheck.detect.matching import PIECE, translated

Hit = tuple[int, int, int]
"""A start, an end, and the keyword's place in its group."""


def _folding() -> bytes:
    table = bytearray(byte % 26 for byte in range(256))
    rarer = {"j": ":", "q": "-", "v": "~/", "x": "=0", "z": "$|"}
    classes = [letter + letter.upper() + rarer.get(letter, "") for letter in string.ascii_lowercase]
    classes += "123456789", string.whitespace, "_", ".", "!\"#%&'()*+,;<>?@[\\]^`{}"
    for number, members in enumerate(classes):
        for member in members:
            table[ord(member)] = number
    return bytes(table)


# With 31 classes in place of the keywords' hundred different bytes, the automaton fits the processor's cache.
_FOLD = _folding()


class Keywords:
    """ASCII letters match in any case."""

    def __init__(self, *groups: Sequence[bytes]) -> None:
        self._places: dict[bytes, list[tuple[int, int]]] = {}
        for number, group in enumerate(groups):
            for place, word in enumerate(group):
                self._places.setdefault(word.lower(), []).append((number, place))
        folded = {word.translate(_FOLD) for word in self._places}
        self._automaton = BytesAhoCorasick(folded, implementation=Implementation.DFA)
        self._longest = max(map(len, folded))
        self._groups = range(len(groups))

    def find(self, text: bytes) -> list[list[Hit]]:
        """The hits of each group, in the text's order. They may overlap."""
        hits: list[list[Hit]] = [[] for _ in self._groups]
        for offset in range(0, len(text), PIECE):
            piece = text[offset : offset + PIECE + self._longest]
            found = self._automaton.find_matches_as_indexes(translated(piece, _FOLD), overlapping=True)
            for _, start, end in found:
                if start < PIECE:
                    for group, place in self._places.get(piece[start:end].lower(), ()):
                        hits[group].append((offset + start, offset + end, place))
        for each in hits:
            each.sort()
        return hits
