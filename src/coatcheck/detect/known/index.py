"""Finds short anchors in a text, at much the same speed however many there are.

An automaton cannot grow, so anchors sit in a few tiers of different sizes, and adding rebuilds only the smallest.
"""

import string
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from ahocorasick_rs import BytesAhoCorasick, Implementation

from coatcheck.detect.matching import PIECE, translated

Probe = TypeVar("Probe")

ANCHOR_LENGTH = 7
RARE = b"0123456789jkqvxzJKQVXZ"
"""Anchors that start with these keep a search of ordinary text in a few states, however large the automaton is."""
_TIER_SIZES = (320, 4096)
_LARGEST_DFA = 120_000


def _folding() -> bytes:
    common = [index for index, letter in enumerate(string.ascii_lowercase.encode()) if letter not in RARE]
    table = bytearray(common[byte % len(common)] for byte in range(256))
    for index, letter in enumerate(string.ascii_lowercase):
        table[ord(letter)] = table[ord(letter.upper())] = index
    # Digits share the classes of rare letters. Blanks have their own, or indentation would look like an anchor.
    for byte, folded in zip(b"0123456789 \t\n", (26, 27, 28, 29, 9, 16, 25, 23, 10, 21, 30, 30, 30), strict=True):
        table[byte] = folded
    return bytes(table)


FOLD = _folding()
"""Maps bytes to 31 classes, blind to case. An automaton's size is proportional to its alphabet."""


class Tier(Generic[Probe]):
    """An automaton over folded anchors, each with what to try where it is found. It never changes."""

    def __init__(self, entries: Sequence[tuple[bytes, Probe]], version: int) -> None:
        self.entries = entries
        self.version = version
        """The version that added its newest entry."""
        kind = Implementation.DFA if len(entries) <= _LARGEST_DFA else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick([anchor for anchor, _ in entries], implementation=kind)

    def find(self, folded: bytearray) -> list[tuple[int, int, int]]:
        return self._automaton.find_matches_as_indexes(folded, overlapping=True)


def with_entries(
    tiers: tuple[Tier[Probe], ...], entries: list[tuple[bytes, Probe]], version: int
) -> tuple[Tier[Probe], ...]:
    """Tiers go from old and large to new and small, with at most one of each size."""
    while tiers and _rank(len(tiers[-1].entries)) <= _rank(len(entries)):
        tiers, entries = tiers[:-1], [*tiers[-1].entries, *entries]
    return (*tiers, Tier(entries, version))


def _rank(size: int) -> int:
    return sum(size > limit for limit in _TIER_SIZES)


def hits(tiers: Sequence[Tier[Probe]], text: bytes) -> Iterator[tuple[int, Probe]]:
    """Each place where an anchor may start. Those of one probe come in order."""
    for base in range(0, len(text), PIECE):
        folded = translated(text[base : base + PIECE + ANCHOR_LENGTH], FOLD)
        for tier in tiers:
            for entry, start, _ in tier.find(folded):
                if start < PIECE:
                    yield base + start, tier.entries[entry][1]
