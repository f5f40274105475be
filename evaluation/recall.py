"""The share of examples that are masked as they should be."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from evaluation import documented
from evaluation.examples import CONTEXTUAL, HELD_OUT, OPEN, TOKENS, Example
from evaluation.outputs import IN_OUTPUT, ORDINARY_OUTPUT, Case
from evaluation.scanner import Scan

FAMILIES = (IN_OUTPUT, ORDINARY_OUTPUT, TOKENS, CONTEXTUAL, "email", "phone", "card", "iban", "ssn")


@dataclass(frozen=True, slots=True)
class Recall:
    family: str
    half: str
    templates: int
    examples: int
    found: int
    misses: list[Example | Case]
    """Empty for the held-out half."""

    @property
    def percent(self) -> float:
        return 100 * self.found / self.examples

    @property
    def target(self) -> float:
        tuned, held_out = documented.figures(self.family)[-2:]
        return round((tuned if self.half == OPEN else held_out) - documented.RECALL_ALLOWANCE, 1)

    @property
    def met(self) -> bool:
        return self.percent >= self.target


def is_found(example: Example | Case, scan: Scan) -> bool:
    findings = scan(example.text, example.command)
    return example.passes({at for finding in findings for at in range(finding.start, finding.end)})


def measure_recall(examples: Iterable[Example | Case], scan: Scan) -> list[Recall]:
    groups = defaultdict(list)
    for example in examples:
        groups[example.family, example.half].append(example)
    rows = []
    for family in FAMILIES:
        for half in (OPEN, HELD_OUT):
            if group := groups[family, half]:
                misses = [example for example in group if not is_found(example, scan)]
                templates = len({example.template for example in group})
                shown = misses if half == OPEN else []
                rows.append(Recall(family, half, templates, len(group), len(group) - len(misses), shown))
    return rows
