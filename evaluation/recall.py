"""The share of examples whose secret is wholly hidden."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from evaluation.examples import CONTEXTUAL, HELD_OUT, OPEN, TOKENS, Example
from evaluation.scanner import Scan

TARGET_PERCENT = {TOKENS: 88, CONTEXTUAL: 75, "email": 85, "phone": 85, "card": 85, "iban": 85, "ssn": 85}


@dataclass(frozen=True, slots=True)
class Recall:
    family: str
    half: str
    templates: int
    examples: int
    found: int
    misses: list[Example]
    """Empty for the held-out half."""

    @property
    def percent(self) -> float:
        return 100 * self.found / self.examples

    @property
    def target(self) -> int:
        return TARGET_PERCENT[self.family]

    @property
    def met(self) -> bool:
        return self.percent >= self.target


def is_found(example: Example, scan: Scan) -> bool:
    covered = {at for finding in scan(example.text) for at in range(finding.start, finding.end)}
    return covered.issuperset(range(example.start, example.end))


def measure_recall(examples: Iterable[Example], scan: Scan) -> list[Recall]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.family, example.half].append(example)
    rows = []
    for family in TARGET_PERCENT:
        for half in (OPEN, HELD_OUT):
            if group := groups[family, half]:
                misses = [example for example in group if not is_found(example, scan)]
                templates = len({example.template for example in group})
                shown = misses if half == OPEN else []
                rows.append(Recall(family, half, templates, len(group), len(group) - len(misses), shown))
    return rows
