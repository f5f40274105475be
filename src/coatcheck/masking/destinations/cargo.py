"""Texts as a call's programs will see them, with a marker for each part that is or may be a secret.

A marker is one character. It has a *cargo*, which is what may be secret about it, and the values that it may have.
Texts are cut and joined freely, and whichever markers arrive at a destination tell what got there.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import TypeAlias

from coatcheck.masking.destinations.hosts import hosts_of
from coatcheck.masking.destinations.line_filters import NOTHING_IS_SURE, LineFilter
from coatcheck.masking.syntax import UNKNOWN
from coatcheck.model.findings import Spelling

_FIRST_MARKER, _LAST_MARKER = 0xF0000, 0x10FFFF
_RANGE = f"{chr(_FIRST_MARKER)}-{chr(_LAST_MARKER)}"
MARKER = re.compile(f"[{_RANGE}]")
_LOGIN = re.compile(rf"\A((?:[\w+.:{_RANGE}-]*://)?)[^/?#\\]*@")
_MOST_EXPANSIONS = 256


class TooIntricate(Exception):
    """A call has more cases than are followed."""


@dataclass(frozen=True, slots=True, repr=False)
class FromPlaceholder:
    spelling: Spelling


@dataclass(frozen=True, slots=True, repr=False)
class FromVariable:
    """A variable of the environment or of a secret file."""

    name: str
    value: str
    filters: tuple[LineFilter, ...] = ()
    """Those that it has gone through, as the line `name=value`."""


@dataclass(frozen=True, slots=True, repr=False)
class FromFile:
    """The content of a file, or of the files in a folder."""

    path: Path
    words: tuple[str, ...] = ()
    """Only its lines with one of these are taken, if it has any such."""
    excluded: tuple[str, ...] = ()
    """Globs of the names that are left out of a folder."""
    filters: tuple[LineFilter, ...] = ()
    """Those that its lines have gone through."""


Cargo: TypeAlias = FromPlaceholder | FromVariable | FromFile


def after_filter(cargo: Cargo, line_filter: LineFilter) -> Cargo:
    if isinstance(cargo, FromPlaceholder) or NOTHING_IS_SURE in cargo.filters:
        return cargo
    return replace(cargo, filters=(*cargo.filters, line_filter))


class Markers:
    """The markers of one call."""

    def __init__(self) -> None:
        self._entries: list[tuple[Sequence[str], tuple[Cargo, ...]]] = []

    def of_value(self, value: str, cargo: Cargo) -> str:
        return self._add([MARKER.sub(UNKNOWN, value)], [cargo])

    def of_unknown(self, cargo: Iterable[Cargo]) -> str:
        """For a text that is known only at run time."""
        return self._add([UNKNOWN], cargo)

    def of_any(self, texts: Sequence[str]) -> str:
        """For a variable that takes each of these values in turn."""
        values = [value for text in texts for value in self.expansions(text)]
        return self._add(values or [UNKNOWN], self.cargo(*texts))

    def filtered(self, text: str, line_filter: LineFilter = NOTHING_IS_SURE) -> str:
        """The text after a program that may drop or change the lines of the files and variables in it."""
        changed = {}
        for marker in dict.fromkeys(MARKER.findall(text)):
            values, before = self._entry(marker)
            if (after := tuple(after_filter(each, line_filter) for each in before)) != before:
                changed[ord(marker)] = self._add(values, after)
        return text.translate(changed)

    def cargo(self, *texts: str) -> list[Cargo]:
        markers = dict.fromkeys(marker for text in texts for marker in MARKER.findall(text))
        return list(dict.fromkeys(cargo for marker in markers for cargo in self._entry(marker)[1]))

    def expanded(self, text: str) -> str:
        """With the first value of each marker."""
        return MARKER.sub(lambda marker: self._entry(marker[0])[0][0], text)

    def expansions(self, text: str) -> list[str]:
        markers = list(dict.fromkeys(MARKER.findall(text)))
        choices = list(islice(product(*(self._entry(marker)[0] for marker in markers)), _MOST_EXPANSIONS + 1))
        if len(choices) > _MOST_EXPANSIONS:
            raise TooIntricate
        return [text.translate(dict(zip(map(ord, markers), choice, strict=True))) for choice in choices]

    def hosts(self, address: str) -> list[str]:
        # The login goes first: a password may hold characters that end it, which restoring will encode.
        return [host for each in self.expansions(_LOGIN.sub(r"\1", address)) for host in hosts_of(each)]

    def _add(self, values: Sequence[str], cargo: Iterable[Cargo]) -> str:
        if _FIRST_MARKER + len(self._entries) > _LAST_MARKER:
            raise TooIntricate
        self._entries.append((values, tuple(cargo)))
        return chr(_FIRST_MARKER + len(self._entries) - 1)

    def _entry(self, marker: str) -> tuple[Sequence[str], tuple[Cargo, ...]]:
        return self._entries[ord(marker) - _FIRST_MARKER]
