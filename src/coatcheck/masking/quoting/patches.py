"""Values in patches: `*** Begin Patch` envelopes, unified diffs, and bare hunks for a file that is named elsewhere."""

import re

from coatcheck.masking.quoting.files import quote_edit
from coatcheck.masking.quoting.holes import MARKERS, Holes

_BEGINNING = re.compile(r"\s*(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )")
_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)")
_COUNTED_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@")


def is_patch(text: str) -> bool:
    return bool(_BEGINNING.match(text))


def quote_patch(text: str, holes: Holes, path: str = "") -> None:
    lines = text.split("\n")
    hunk: list[str] = []
    counted = False
    for at, line in enumerate(lines):
        names_file = line.startswith("+++ ") and at > 0 and lines[at - 1].startswith("--- ")
        if line[:1] in ("+", "-", " ", "") and not names_file:
            hunk.append(line)
            continue
        _quote_hunk(hunk, path, counted, holes)
        hunk = []
        if names_file:
            path = line[4:].partition("\t")[0].strip().strip('"')
        elif match := _FILE.match(line):
            path = match[1].strip()
        elif line.startswith("@@"):
            counted = bool(_COUNTED_HUNK.match(line)) and not text.lstrip().startswith("***")
        for hole in holes.within(line):
            hole.settle(as_value=False)
            hole.forbid("\n", "a line of a patch that has no prefix")
    _quote_hunk(hunk, path, counted, holes)


def _quote_hunk(lines: list[str], path: str, counted: bool, holes: Holes) -> None:
    if not any(map(MARKERS.search, lines)):
        return
    old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
    # Context belongs to both sides, but is quoted once, as old text.
    new = "\n".join(line[1:] if line[:1] == "+" else MARKERS.sub("x", line[1:]) for line in lines if line[:1] != "-")
    quote_edit(old, new, path, holes, whole_lines=True)
    for line in lines:
        for hole in holes.within(line):
            if counted and "\n" in hole.text:
                hole.refuse("a value of several lines would not fit the line counts of this diff; use an edit")
            hole.text = hole.text.replace("\n", "\n" + line[0])
