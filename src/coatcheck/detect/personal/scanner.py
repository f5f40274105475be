"""Runs the rules. One pass finds their anchors, and a set of their patterns tells which occur around each."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import re2

from coatcheck.detect.personal import banking, identities, national_ids, network, phones, places, references
from coatcheck.detect.personal.dates import DATES
from coatcheck.detect.personal.emails import Emails
from coatcheck.detect.personal.regions import region_of
from coatcheck.detect.personal.rules import Field, Rule, Shape
from coatcheck.detect.personal.tables import Tables
from coatcheck.model.findings import Finding, Kind
from coatcheck.model.limits import KIB, MIB

_REACH = 128
"""How far a match may begin before its anchor, and go on before it can be recognised."""
_LONGEST_ANCHOR = 32
_SMALLEST_WINDOW = 96
_LARGEST_WINDOW = 16 * KIB
_LONGEST_MATCH = 512


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 16 * MIB
    options.log_errors = False
    return options


class _Search:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self._rule.pattern.encode(), _options())

    def run(self, text: bytes, position: int, end: int, findings: list[Finding]) -> int:
        """Reads the matches that begin before `end`, and returns how far the text has been read."""
        while position < end:
            match = self._compiled.search(text, position, end + _LONGEST_MATCH)
            if match is None or match.start() >= end:
                break
            if match.end() == end + _LONGEST_MATCH:
                match = self._compiled.match(text, match.start()) or match
            position = self._rule.read(text, match, findings)
        return position


class Scanner:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._searches = [_Search(rule) for rule in rules]
        anchors = dict.fromkeys(rule.anchor or _relaxed(rule.pattern) for rule in rules)
        self._anchors = re2.compile("|".join(anchors).encode(), _options())
        self._set = re2.Set.SearchSet(_options())
        for rule in rules:
            self._set.Add(_relaxed(rule.pattern).encode())
        self._set.Compile()

    def find(self, text: bytes) -> list[Finding]:
        findings: list[Finding] = []
        read_to: dict[int, int] = {}
        for start, end in self._windows(text):
            for index in self._set.Match(text[max(0, start - 1) : end + _REACH]) or ():
                position = max(start, read_to.get(index, 0))
                read_to[index] = self._searches[index].run(text, position, end, findings)
        return _outermost(findings) if len(findings) > 1 else findings

    def _windows(self, text: bytes) -> Iterator[tuple[int, int]]:
        """Where a match may begin. The windows grow where anchors are dense, since each has a fixed cost."""
        end = size = 0
        while end < len(text) and (anchor := self._anchors.search(text, end)):
            first, last = anchor.span()
            size = min(2 * size, _LARGEST_WINDOW) if first - end < size else _SMALLEST_WINDOW
            start, end = max(0, first - _REACH), max(first + size, last)
            yield start, end
            # An anchor may lie across the window's end.
            end = max(last, end - _LONGEST_ANCHOR)


def _relaxed(pattern: str) -> str:
    """A wider pattern without upper bounds. Counting multiplies the states of an automaton for many patterns."""
    return re.sub(r"\{(\d+),\d+\}", r"{\1,}", pattern)


def _outermost(findings: list[Finding]) -> list[Finding]:
    """A value is often found both by its shape and by its label."""
    kept: list[Finding] = []
    covered: dict[str, int] = {}
    for finding in sorted(findings, key=lambda each: (each.start, -each.end, -each.confidence, each.rule)):
        if finding.end > covered.get(finding.kind, 0):
            covered[finding.kind] = finding.end
            kept.append(finding)
    return kept


@lru_cache(maxsize=8)
def scanner_for(kinds: frozenset[str], locale: str | None) -> Scanner | None:
    described: list[Shape | Field] = [
        *phones.rules(region_of(locale) if locale else None),
        *banking.RULES,
        *national_ids.RULES,
        *places.RULES,
        *references.RULES,
        *network.RULES,
        *identities.RULES,
        *DATES,
    ]
    rules: list[Rule] = [rule for rule in described if rule.kind in kinds]
    if columns := [rule for rule in rules if isinstance(rule, Field) and rule.in_tables]:
        rules.append(Tables(columns))
    if Kind.EMAIL in kinds:
        rules.append(Emails())
    return Scanner(rules) if rules else None
