"""The figures in docs/detection.md. They are the targets, so the page cannot promise more than detection does."""

import re
from functools import cache
from pathlib import Path

RECALL_ALLOWANCE = 1.0
"""How many points recall may fall below its figure. False alarms may not rise at all."""

_PAGE = Path(__file__).parents[1] / "docs" / "detection.md"
_ROW = re.compile(r"^\| ([^|]+?) \|((?: [\d,.]+%? \|)+)$", re.MULTILINE)


@cache
def figures(name: str) -> list[float]:
    """The numbers in the table row of this name."""
    rows = {row.lower(): cells for row, cells in _ROW.findall(_PAGE.read_text(encoding="utf-8"))}
    return [float(cell.replace(",", "")) for cell in re.findall(r"[\d,.]+", rows[name.lower()])]
