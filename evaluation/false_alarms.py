"""The lines of real code that masking would change."""

import re
from dataclasses import dataclass
from pathlib import Path

from evaluation import documented
from evaluation.corpora import Corpus
from evaluation.scanner import Scan

# `icon@2x.png`, `lib@1.x.js` and `a@b.transpose` are false alarms even when they are found as EMAIL.
_ADDRESS = re.compile(r"\S+@\S+\.(?!js$|ts$|py$|md$)([a-z]{2}|com|org|net|edu|gov|mil|info|biz|name|dev)", re.I)


@dataclass(frozen=True, slots=True)
class ChangedLine:
    path: Path
    number: int
    rule: str
    excerpt: str


@dataclass(frozen=True, slots=True)
class FalseAlarms:
    corpus: Corpus
    lines: int
    changed: list[ChangedLine]

    @property
    def per_100_000(self) -> float | None:
        return 100_000 * len(self.changed) / self.lines if self.lines else None

    @property
    def target(self) -> int | None:
        """How many lines may change."""
        return int(documented.figures(self.corpus.name)[-2]) if self.corpus.has_target else None

    @property
    def met(self) -> bool:
        """A corpus that could not be measured has not met its target."""
        return self.target is None or (self.lines > 0 and len(self.changed) <= self.target)


def measure_false_alarms(corpus: Corpus, scan: Scan) -> FalseAlarms:
    lines = 0
    changed: dict[tuple[Path, int], ChangedLine] = {}
    for path in corpus.files:
        text = path.read_text(encoding="utf-8", errors="replace")
        lines += len(text.removesuffix("\n").split("\n")) if text else 0
        for finding in scan(text):
            value = text[finding.start : finding.end]
            if finding.type == "EMAIL" and _ADDRESS.fullmatch(value):
                continue
            lead = text[finding.start - min(finding.column - 1, 60) : finding.start].lstrip()
            for number, part in enumerate(f"{lead}«{value}»".split("\n"), finding.line):
                changed.setdefault((path, number), ChangedLine(path, number, finding.rule, part[:160]))
    return FalseAlarms(corpus, lines, list(changed.values()))
