"""Runs the rules. One pass finds their anchors, and only the text around those is read again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import re2

from coatcheck.detect.matching import Span, re2_options
from coatcheck.detect.personal import banking, identities, national_ids, network, phones, places, references
from coatcheck.detect.personal.dates import DATES
from coatcheck.detect.personal.emails import Emails
from coatcheck.detect.personal.regions import region_of
from coatcheck.detect.personal.rules import Field, Rule, Shape
from coatcheck.detect.personal.tables import Tables
from coatcheck.model.findings import Finding, Kind
from coatcheck.model.limits import KIB

_REACH = 128
"""How far a match may begin before its anchor, and go on before it can be recognised."""
_LONGEST_ANCHOR = 32
_SMALLEST_WINDOW = 96
_LARGEST_WINDOW = 16 * KIB
_LONGEST_MATCH = 512
_BATCH = 8


class _Search:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self._rule.pattern.encode(), re2_options(by_byte=True))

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


class _Sieve:
    """Tells in one pass which of several patterns occur in a text."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._set = re2.Set.SearchSet(re2_options(by_byte=True))
        for pattern in patterns:
            self._set.Add(pattern.encode())
        self._set.Compile()

    def occurring(self, text: bytes) -> Sequence[int]:
        return self._set.Match(text) or ()


class _Family:
    """Rules with one anchor. RE2 builds its automata as it reads, and one for all the rules is slow to build."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._searches = [_Search(rule) for rule in rules]

    @cached_property
    def _sieve(self) -> _Sieve:
        return _Sieve(
            f"(?i:{rule.labels})" if isinstance(rule, Field) else _relaxed(rule.pattern) for rule in self._rules
        )

    def worth_running(self, text: bytes) -> Sequence[_Search]:
        if len(self._searches) == 1:
            return self._searches
        return [self._searches[index] for index in self._sieve.occurring(text)]


class Scanner:
    def __init__(self, rules: Sequence[Rule]) -> None:
        families: dict[tuple[str, type], list[Rule]] = {}
        for rule in rules:
            families.setdefault((rule.anchor or _relaxed(rule.pattern), type(rule)), []).append(rule)
        anchors = [anchor for anchor, _ in families]
        self._families = [_Family(members) for members in families.values()]
        self._any_anchor = re2.compile("|".join(dict.fromkeys(anchors)).encode(), re2_options(by_byte=True))
        self._anchors = _Sieve(anchors)

    def find(self, text: bytes) -> list[Finding]:
        findings: list[Finding] = []
        read_to: dict[_Search, int] = {}
        windows = self._windows(text)
        # Most anchors lead to nothing, which one look at several windows tells as well as a look at each.
        while batch := list(islice(windows, _BATCH)):
            anchored = b"\n".join([text[first:end] for first, end in batch])
            around = b"\n".join([text[max(0, first - _REACH) : end + _REACH] for first, end in batch])
            for index in self._anchors.occurring(anchored):
                for search in self._families[index].worth_running(around):
                    for first, end in batch:
                        read_to[search] = search.run(text, max(first - _REACH, read_to.get(search, 0)), end, findings)
        return _outermost(findings) if len(findings) > 1 else findings

    def _windows(self, text: bytes) -> Iterator[Span]:
        """Stretches that cover every anchor. They grow where anchors are dense, since each has a fixed cost."""
        end = size = 0
        while end < len(text) and (anchor := self._any_anchor.search(text, end)):
            first, last = anchor.span()
            size = min(2 * size, _LARGEST_WINDOW) if first - end < size else _SMALLEST_WINDOW
            end = max(first + size, last)
            yield first, end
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
