"""One pass over a text for the keywords of every finder."""

from collections.abc import Sequence

from ahocorasick_rs import BytesAhoCorasick, Implementation

from coatcheck.detect.matching import PIECE

Hit = tuple[int, int, int]
"""A start, an end, and the keyword's place in its group."""


class Keywords:
    """ASCII letters match in any case."""

    def __init__(self, *groups: Sequence[bytes]) -> None:
        words = [word.lower() for group in groups for word in group]
        self._automaton = BytesAhoCorasick(words, implementation=Implementation.DFA)
        self._places = [(number, place) for number, group in enumerate(groups) for place in range(len(group))]
        self._longest = max(map(len, words))
        self._groups = range(len(groups))

    def find(self, text: bytes) -> list[list[Hit]]:
        """The hits of each group, in the text's order. They may overlap."""
        hits: list[list[Hit]] = [[] for _ in self._groups]
        for offset in range(0, len(text), PIECE):
            piece = text[offset : offset + PIECE + self._longest].lower()
            for word, start, end in self._automaton.find_matches_as_indexes(piece, overlapping=True):
                if start < PIECE:
                    group, place = self._places[word]
                    hits[group].append((offset + start, offset + end, place))
        for each in hits:
            each.sort()
        return hits
