"""What a reader hands to the scorer."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from coatcheck.detect.context.literals import Value
from coatcheck.detect.names import Grade


class Place(StrEnum):
    """How firmly the text ties a value to its name."""

    BOUND = "bound"
    """By syntax: an assignment, an argument, a field."""
    CELL = "cell"
    """By a table's row or column."""
    SENTENCE = "sentence"
    """By a space or a few words, so the value may be just the next word."""
    NEARBY = "nearby"
    """Only by standing close to it."""
    OUTPUT = "output"
    """By being printed by a command that has the name in it."""
    EXPRESSION = "expression"
    """By syntax, but with no quotes, and spelled like a variable, a call or a type."""


class Candidate(NamedTuple):
    """A span that may be a secret, with the name that suggests so."""

    name: str
    grade: Grade
    value: Value
    rule: str
    may_be_words: bool = True
    """False where plain words would more likely be code or a sentence than a password."""
    place: Place = Place.BOUND
    source: tuple[str, ...] = ()
    """The features of the command that printed it."""


Reader = Callable[[bytes, int, int], list[Candidate]]
"""Given a text and the span of a cue in it."""
