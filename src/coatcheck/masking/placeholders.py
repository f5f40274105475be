"""Placeholders, their labels, and finding those of one session in a text."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters, digits
from typing import NamedTuple

from coatcheck.model.findings import Encoding, Secret, Spelling
from coatcheck.model.grammar import ID_LENGTH, MAX_NAME_LENGTH, MAX_UNITS, UNIT, Grammar
from coatcheck.model.text import to_bytes

LITERAL = "LITERAL"

_WORD_CHARACTERS = ascii_letters + digits + "_\\"
# Fewer shared characters than this may be chance.
_TELLING = 4

_GETS_A_VALUE = re.compile(r"(?:[ \t]*:[ \t]*[&\w.\[\]<>]+|[ \t]+[\w.]+(?= =))?[ \t]*:?=(?![=~>])")
_BEGINS_A_MEMBER = re.compile(r"(?:\A|[\n{,])[ \t]*\Z")
_DECLARES = re.compile(r"(?:#define|\b(?:const|let|var|val|static|def|class))[ \t]+\Z")
_INSIDE_A_VALUE = re.compile(r"[\w=:/?&@]")


@dataclass(frozen=True, slots=True, repr=False)
class Placeholder:
    """What the provider sees in place of one spelling."""

    id: str
    label: str
    spelling: Spelling
    former_label: str = ""
    """One that held a piece of a secret. It is never written again, but still restores."""

    @property
    def is_literal(self) -> bool:
        return self.spelling.secret.kind == LITERAL

    def written(self, grammar: Grammar) -> str:
        return grammar.write(self.label, self.id)


class Located(NamedTuple):
    """A placeholder at its place in a text."""

    start: int
    end: int
    placeholder: Placeholder


def label_for(spelling: Spelling) -> str:
    name = _in_capitals(spelling.secret.label or spelling.secret.kind)
    return name if spelling.encoding is Encoding.RAW else f"{name}_{spelling.encoding}"


@lru_cache(maxsize=16)
def _in_capitals(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return "_".join(re.findall("[A-Z0-9]+", words.upper()))[:MAX_NAME_LENGTH].strip("_") or "SECRET"


def literal(text: str) -> Spelling:
    """Text that only looks like a placeholder, and must come back as that text."""
    return Spelling(text, Secret(text, LITERAL, LITERAL, "literal"))


def _fold(word: str) -> str:
    return word.replace("\\", "").lower()


class Issued:
    """The placeholders that one session was given. Readers take no lock, since it only grows."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._by_id: dict[str, Placeholder] = {}
        self._by_folded: dict[str, Placeholder] = {}
        self._sorted: list[str] = []
        self.literals: set[str] = set()
        self._defined_names: set[str] = set()
        """Such as `MASKED_API_KEY`, once some code of the session has given it a value."""

    def __contains__(self, placeholder_id: str) -> bool:
        return placeholder_id in self._by_id

    @property
    def count(self) -> int:
        return len(self._by_id)

    @property
    def placeholders(self) -> list[Placeholder]:
        """In the order in which they were issued."""
        return list(self._by_id.values())

    def add(self, placeholder: Placeholder) -> None:
        if placeholder.id in self:
            return
        folded = placeholder.written(self._grammar).lower()
        self._by_folded[folded] = self._by_id[placeholder.id] = placeholder
        insort(self._sorted, folded)
        if placeholder.former_label:
            former = self._grammar.write(placeholder.former_label, placeholder.id).lower()
            self._by_folded[former] = placeholder
            insort(self._sorted, former)
        if placeholder.is_literal:
            self.literals.add(placeholder.spelling.text)

    def find(self, text: str) -> list[Located]:
        """Case and markdown escapes are forgiven. An id has a fixed length, so any text may follow it."""
        found: list[Located] = []
        for start, word in self._words(text):
            if found and start < found[-1].end:
                continue
            folded = _fold(word)
            for length in _lengths_with_id(folded):
                if placeholder := self._by_folded.get(folded[:length]):
                    found.append(Located(start, start + _unfolded_length(word, length), placeholder))
                    break
        return found

    def find_broken(self, text: str, found: list[Located]) -> list[tuple[int, int]]:
        """Between those `found`: what is meant as a placeholder, but is invented, foreign, wrong or cut."""
        spans = []
        self._remember_definitions(text)
        starts = [0, *(located.end for located in found)]
        ends = [*(located.start for located in found), len(text)]
        for offset, end in zip(starts, ends, strict=True):
            gap = text[offset:end]
            for start, word in self._words(gap):
                if shaped := self._grammar.shaped.match(word):
                    spans.append((offset + start, offset + start + shaped.end()))
                elif word not in self._defined_names and self._resembles_issued(word):
                    spans.append((offset + start, offset + start + len(word)))
        return spans

    def unfinished_from(self, text: str) -> int:
        """Where a tail begins that more text could turn into a placeholder; the text's length if there is none."""
        earliest = max(len(text.rstrip(_WORD_CHARACTERS)), len(text) - 4 * MAX_UNITS)
        initial = self._grammar.prefix[0]
        for start in range(earliest, len(text)):
            if text[start].upper() == initial and self._first_beginning(_fold(text[start:])):
                return start
        return len(text)

    def _remember_definitions(self, text: str) -> None:
        """A name without an id that is being defined is ordinary code, and so are its uses."""
        for start, word in self._words(text):
            nearest = self._first_beginning(_fold(word))
            if nearest and len(word) < len(nearest) - ID_LENGTH and _is_defined(text, start, start + len(word)):
                self._defined_names.add(word)

    def _words(self, text: str) -> Iterator[tuple[int, str]]:
        if self._grammar.may_occur_in(to_bytes(text)):
            for start in self._grammar.start.finditer(text):
                if rest := self._grammar.rest.match(text, start.end()):
                    yield start.start(), text[start.start() : rest.end()]

    def _first_beginning(self, folded: str) -> str | None:
        """The first issued placeholder that begins with this."""
        candidates = self._sorted[(at := bisect_left(self._sorted, folded)) : at + 1]
        return candidates[0] if candidates and candidates[0].startswith(folded) else None

    def _resembles_issued(self, word: str) -> bool:
        folded = _fold(word)
        prefix = self._grammar.prefix
        # `masked_email` is an ordinary variable, but `MASKED_EMAIL` may be a placeholder that lost its id.
        if word.startswith(prefix) and len(folded) > len(prefix) + _TELLING and self._first_beginning(folded):
            return True
        for length in _lengths_with_id(folded):
            stem, tail = folded[: length - ID_LENGTH], folded[length - ID_LENGTH :].partition("_")[0]
            if tail[:ID_LENGTH] in self._by_id:
                return True
            nearest = self._first_beginning(stem + tail[:_TELLING])
            if nearest and len(nearest) == length and len(tail) >= _TELLING:
                return True
            looks_random = len(tail) > _TELLING + 1 and not tail.isalpha()
            if (
                looks_random
                and (word.startswith(prefix) or len(tail) == ID_LENGTH)
                and self._first_beginning(stem)
                and stem != f"{prefix}_".lower()
            ):
                return True
        return False


def _is_defined(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 80) : start]
    if text.startswith((': "', ": '"), end):
        return bool(_BEGINS_A_MEMBER.search(before))
    return not _INSIDE_A_VALUE.match(before[-1:]) and bool(_GETS_A_VALUE.match(text, end) or _DECLARES.search(before))


def _lengths_with_id(folded: str) -> list[int]:
    """How long the placeholder is, for each underscore that an id could follow."""
    return [at + 1 + ID_LENGTH for at, character in enumerate(folded) if character == "_"]


def _unfolded_length(word: str, folded_length: int) -> int:
    if "\\" not in word:
        return folded_length
    return list(UNIT.finditer(word))[folded_length - 1].end()
