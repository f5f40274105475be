"""The form of a placeholder, and finding those of one session in a text."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import NamedTuple

from coatcheck.model.findings import Encoding, Secret, Spelling
from coatcheck.model.text import to_bytes

ID_LENGTH = 12
LITERAL = "LITERAL"

_MAX_NAME = 40
_MAX_LABEL = _MAX_NAME + len("_ESCAPED")
_MAX_UNITS = _MAX_LABEL + ID_LENGTH + 2
# Markdown escapes an underscore with a backslash, which a string literal around it doubles.
_UNDERSCORE = r"\\{0,2}_"
_UNIT = re.compile(f"{_UNDERSCORE}|[A-Za-z0-9]")
_WORD_CHARACTERS = ascii_letters + digits + "_\\"
# Fewer shared characters than this may be chance.
_TELLING = 4


@dataclass(frozen=True, slots=True, repr=False)
class Placeholder:
    id: str
    label: str
    spelling: Spelling

    @property
    def is_literal(self) -> bool:
        return self.spelling.secret.kind == LITERAL


class Located(NamedTuple):
    start: int
    end: int
    placeholder: Placeholder


def label_for(spelling: Spelling) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", spelling.secret.label or spelling.secret.kind)
    name = "_".join(re.findall("[A-Z0-9]+", words.upper()))[:_MAX_NAME].strip("_") or "SECRET"
    return name if spelling.encoding is Encoding.RAW else f"{name}_{spelling.encoding}"


def literal(text: str) -> Spelling:
    """Text that only looks like a placeholder, and must come back as that text."""
    return Spelling(text, Secret(text, LITERAL, LITERAL, "literal"))


class Syntax:
    """`PREFIX_<LABEL>_<id>`."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._lowered = prefix.lower().encode()
        self.start = re.compile(f"{prefix}(?={_UNDERSCORE})", re.IGNORECASE | re.ASCII)
        self.rest = re.compile(f"(?:{_UNIT.pattern}){{1,{_MAX_UNITS}}}")
        label = f"{prefix}{_UNDERSCORE}(?:[A-Z0-9]|{_UNDERSCORE}){{1,{_MAX_LABEL}}}?{_UNDERSCORE}"
        self.shaped = re.compile(f"{label}[a-z0-9]{{{ID_LENGTH}}}(?![a-z0-9])")
        self.exact = re.compile(f"{prefix}_[A-Z0-9_]{{1,{_MAX_LABEL}}}?_(?P<id>[a-z2-7]{{{ID_LENGTH}}})")

    def write(self, placeholder: Placeholder) -> str:
        return f"{self.prefix}_{placeholder.label}_{placeholder.id}"

    def may_occur_in(self, text: bytes) -> bool:
        return self._lowered in text.lower()


def _fold(word: str) -> str:
    return word.replace("\\", "").lower()


class Issued:
    """The placeholders that one session was given. Readers take no lock, since it only grows."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._by_id: dict[str, Placeholder] = {}
        self._by_folded: dict[str, Placeholder] = {}
        self._sorted: list[str] = []
        self.literals: set[str] = set()

    def __contains__(self, placeholder_id: str) -> bool:
        return placeholder_id in self._by_id

    @property
    def placeholders(self) -> list[Placeholder]:
        return list(self._by_id.values())

    def add(self, placeholder: Placeholder) -> None:
        if placeholder.id in self:
            return
        folded = self._syntax.write(placeholder).lower()
        self._by_folded[folded] = self._by_id[placeholder.id] = placeholder
        insort(self._sorted, folded)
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
        starts = [0, *(located.end for located in found)]
        ends = [*(located.start for located in found), len(text)]
        for offset, end in zip(starts, ends, strict=True):
            gap = text[offset:end]
            for start, word in self._words(gap):
                if shaped := self._syntax.shaped.match(word):
                    spans.append((offset + start, offset + start + shaped.end()))
                elif self._resembles_issued(word):
                    spans.append((offset + start, offset + start + len(word)))
        return spans

    def unfinished_from(self, text: str) -> int:
        """Where a tail begins that more text could turn into a placeholder; the text's length if there is none."""
        earliest = max(len(text.rstrip(_WORD_CHARACTERS)), len(text) - 4 * _MAX_UNITS)
        initial = self._syntax.prefix[0]
        for start in range(earliest, len(text)):
            if text[start].upper() == initial and self._first_beginning(_fold(text[start:])):
                return start
        return len(text)

    def _words(self, text: str) -> Iterator[tuple[int, str]]:
        if self._syntax.may_occur_in(to_bytes(text)):
            for start in self._syntax.start.finditer(text):
                if rest := self._syntax.rest.match(text, start.end()):
                    yield start.start(), text[start.start() : rest.end()]

    def _first_beginning(self, folded: str) -> str | None:
        """The first issued placeholder that begins with this."""
        candidates = self._sorted[(at := bisect_left(self._sorted, folded)) : at + 1]
        return candidates[0] if candidates and candidates[0].startswith(folded) else None

    def _resembles_issued(self, word: str) -> bool:
        folded = _fold(word)
        prefix = self._syntax.prefix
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


def _lengths_with_id(folded: str) -> list[int]:
    """How long the placeholder is, for each underscore that an id could follow."""
    return [at + 1 + ID_LENGTH for at, character in enumerate(folded) if character == "_"]


def _unfolded_length(word: str, folded_length: int) -> int:
    if "\\" not in word:
        return folded_length
    return list(_UNIT.finditer(word))[folded_length - 1].end()
