"""The places in a call where values go, and what each holds so far."""

import re
from dataclasses import dataclass, replace
from typing import NoReturn

from coatcheck.model.findings import Encoding, Spelling

_FIRST_MARKER, _LAST_MARKER = 0xF0000, 0x10FFFF
MARKER = f"[{chr(_FIRST_MARKER)}-{chr(_LAST_MARKER)}]"
MARKERS = re.compile(MARKER)
UNKNOWN = "\ufffc"
"""Stands for text that is known only at run time, such as a variable's value."""
HARMLESS = "@%+=:,/"
"""Punctuation that means nothing to a shell or inside a string."""
MAX_NESTING = 24

_SPECIAL = re.compile(r"[^\w.\-]")


class UncertainQuoting(Exception):
    """A value cannot be put in with certainty. Neither the argument's path nor the reason holds a value."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{path}: {why}")
        self.path, self.why = path, why


class Unreadable(Exception):
    """A text does not parse, or is nested too deeply to follow."""


def is_plain(text: str) -> bool:
    return not _SPECIAL.search(text)


def without_markers(text: str) -> str:
    return MARKERS.sub(UNKNOWN, text)


@dataclass(slots=True, repr=False, eq=False)
class Hole:
    text: str
    path: str
    spelling: Spelling | None
    """None for the model's own words that may have to change for a value's sake: `echo`, and a hunk's header."""
    settled: bool = False
    """The innermost layer has chosen between the spelling and the value."""

    def settle(self, *, as_value: bool) -> None:
        if as_value and not self.settled and self.spelling and self.spelling.encoding is Encoding.ESCAPED:
            self.text = self.spelling.secret.value
        self.settled = True

    def refuse(self, why: str) -> NoReturn:
        raise UncertainQuoting(self.path, why)

    def allow_only(self, punctuation: str, where: str) -> None:
        if set(_SPECIAL.findall(self.text)).difference(punctuation):
            self.refuse(f"the value has characters that are special in {where}")

    def forbid(self, characters: str, where: str) -> None:
        if not set(characters).isdisjoint(self.text):
            self.refuse(f"the value has characters that are special in {where}")


class Holes:
    """The holes of one call, by marker."""

    def __init__(self) -> None:
        self._holes: list[Hole] = []

    def __len__(self) -> int:
        return len(self._holes)

    def __getitem__(self, marker: str) -> Hole:
        return self._holes[ord(marker) - _FIRST_MARKER]

    def add(self, hole: Hole) -> str:
        code = _FIRST_MARKER + len(self._holes)
        if code > _LAST_MARKER:
            hole.refuse("the call holds too many placeholders")
        self._holes.append(hole)
        return chr(code)

    def copy(self, marker: str) -> str:
        return self.add(replace(self[marker]))

    def within(self, text: str) -> list[Hole]:
        return [self[marker] for marker in MARKERS.findall(text)]

    def filled(self, text: str) -> str:
        return MARKERS.sub(lambda match: self[match[0]].text, text)

    def allow_only(self, text: str, punctuation: str, where: str) -> None:
        """Let the values in `text` through as they are, if they have no other punctuation."""
        for hole in self.within(text):
            hole.settle(as_value=True)
            hole.allow_only(punctuation, where)
