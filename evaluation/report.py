"""The figures as tables or JSON, and the mistakes behind them."""

import json
from collections.abc import Iterator
from itertools import groupby

from evaluation.false_alarms import FalseAlarms
from evaluation.recall import Recall


def as_json(recall: list[Recall], alarms: list[FalseAlarms]) -> str:
    recall_fields = ("family", "half", "templates", "examples", "found", "percent", "target", "met")
    report = {
        "recall": [{name: getattr(row, name) for name in recall_fields} for row in recall],
        "false_alarms": [
            {
                "corpus": row.corpus.name,
                "lines": row.lines,
                "changed": len(row.changed),
                "per_100_000": row.per_100_000,
                "target": row.target,
                "met": row.met,
            }
            for row in alarms
        ],
    }
    return json.dumps(report, indent=2)


def tables(recall: list[Recall], alarms: list[FalseAlarms]) -> Iterator[str]:
    layout = "{:24}{:10}{:>10}{:>10}{:>9}{:>8}{}"
    yield layout.format("Family", "Half", "Templates", "Examples", "Recall", "Target", "")
    for row in recall:
        figures = (row.templates, row.examples, f"{row.percent:.1f}%", f"{row.target}%")
        yield layout.format(row.family, row.half, *figures, _verdict(row.met))
    if alarms:
        layout = "{:24}{:>15}{:>10}{:>14}{:>16}{}"
        yield ""
        yield layout.format("Corpus", "Lines", "Changed", "Per 100,000", "Most changed", "")
        for each in alarms:
            rate = "no lines" if each.per_100_000 is None else f"{each.per_100_000:.1f}"
            counts = (f"{each.lines:,}", len(each.changed), rate, "none" if each.target is None else each.target)
            yield layout.format(each.corpus.name, *counts, _verdict(each.met))


def _verdict(met: bool) -> str:
    return "" if met else "  MISSED"


def mistakes(recall: list[Recall], alarms: list[FalseAlarms]) -> Iterator[str]:
    for row in recall:
        if row.misses:
            yield f"\n## Missed in the {row.half} half: {row.family}"
        for template, misses in groupby(row.misses, lambda miss: miss.template):
            yield f"- {template}"
            yield from (f"    {miss.text.rstrip()!r}" for miss in misses)
    for each in alarms:
        if each.changed:
            yield f"\n## Changed lines: {each.corpus.name}"
        yield from (f"- [{line.rule}] {line.path}:{line.number}: {line.excerpt}" for line in each.changed)
