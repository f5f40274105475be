"""Runs the rules. One pass finds their anchors, and only the text around those is read again."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice

from coatcheck.detect.matching import PatternSet, by_byte, unbounded, windows
from coatcheck.detect.personal import banking, identities, national_ids, network, phones, places, references
from coatcheck.detect.personal.dates import DATES
from coatcheck.detect.personal.emails import Emails
from coatcheck.detect.personal.regions import region_of
from coatcheck.detect.personal.rules import Field, PersonalRule, Shape
from coatcheck.detect.personal.tables import Tables
from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.findings import Detection, Kind

_REACH = 128
"""How far a match may begin before its anchor, and go on before it can be recognised."""
_LONGEST_MATCH = 512
_BATCH = 8


class _Search:
    def __init__(self, rule: PersonalRule) -> None:
        self._rule = rule
        self._pattern = rule.pattern

    def run(self, text: bytes, position: int, end: int, findings: list[Detection]) -> int:
        """Reads the matches that begin before `end`, and returns how far the text has been read."""
        pattern = by_byte(self._pattern)
        while position < end:
            stop_if_abandoned()
            match = pattern.search(text, position, end + _LONGEST_MATCH)
            if match is None or match.start() >= end:
                break
            if match.end() == end + _LONGEST_MATCH:
                match = pattern.match(text, match.start()) or match
            position = self._rule.read(text, match, findings)
        return position


class _Family:
    """Rules with one anchor. RE2 builds its automata as it reads, and one for all the rules is slow to build."""

    def __init__(self, rules: Sequence[PersonalRule]) -> None:
        self._rules = rules
        self._searches = [_Search(rule) for rule in rules]

    @cached_property
    def _patterns(self) -> PatternSet:
        return PatternSet(f"(?i:{rule.labels})" if isinstance(rule, Field) else rule.pattern for rule in self._rules)

    def worth_running(self, text: bytes) -> Sequence[_Search]:
        if len(self._searches) == 1:
            return self._searches
        return [self._searches[index] for index in self._patterns.occurring(text)]


class RuleScanner:
    def __init__(self, rules: Sequence[PersonalRule]) -> None:
        families: dict[tuple[str, type], list[PersonalRule]] = {}
        for rule in rules:
            families.setdefault((rule.anchor or unbounded(rule.pattern), type(rule)), []).append(rule)
        anchors = [anchor for anchor, _ in families]
        self._families = [_Family(members) for members in families.values()]
        self._any_anchor = by_byte("|".join(dict.fromkeys(anchors)))
        self._anchors = PatternSet(anchors)

    def find(self, text: bytes) -> list[Detection]:
        findings: list[Detection] = []
        read_to: dict[_Search, int] = {}
        stretches = windows(self._any_anchor, text)
        # Most anchors lead to nothing, which one look at several windows tells as well as a look at each.
        while batch := list(islice(stretches, _BATCH)):
            anchored = b"\n".join([text[first:end] for first, end in batch])
            around = b"\n".join([text[max(0, first - _REACH) : end + _REACH] for first, end in batch])
            for index in self._anchors.occurring(anchored):
                for search in self._families[index].worth_running(around):
                    for first, end in batch:
                        read_to[search] = search.run(text, max(first - _REACH, read_to.get(search, 0)), end, findings)
        return _outermost(findings) if len(findings) > 1 else findings


def _outermost(findings: list[Detection]) -> list[Detection]:
    """A value is often found both by its shape and by its label."""
    kept: list[Detection] = []
    covered: dict[str, int] = {}
    for finding in sorted(findings, key=lambda each: (each.start, -each.end, -each.confidence, each.rule)):
        if finding.end > covered.get(finding.kind, 0):
            covered[finding.kind] = finding.end
            kept.append(finding)
    return kept


@lru_cache(maxsize=8)
def scanner_for(kinds: frozenset[str], locale: str | None) -> RuleScanner | None:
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
    rules: list[PersonalRule] = [rule for rule in described if rule.kind in kinds]
    if columns := [rule for rule in rules if isinstance(rule, Field) and rule.in_tables]:
        rules.append(Tables(columns))
    if Kind.EMAIL in kinds:
        rules.append(Emails())
    return RuleScanner(rules) if rules else None
