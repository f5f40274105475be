"""Values in patches: `*** Begin Patch` envelopes, unified diffs, and bare hunks for a file that is named elsewhere."""

import re

from coatcheck.masking.quoting.files import quote_edit
from coatcheck.masking.quoting.holes import MARKERS, Hole, Holes

_BEGINNING = re.compile(r"\s*(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )")
_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)")
_RANGE = re.compile(r"([-+])(\d+)(?:,(\d+))?")


def is_patch(text: str) -> bool:
    return bool(_BEGINNING.match(text))


def quote_patch(text: str, holes: Holes, path: str = "") -> None:
    lines = text.split("\n")
    hunk: list[str] = []
    header: Hole | None = None
    for at, line in enumerate(lines):
        names_file = line.startswith("+++ ") and at > 0 and lines[at - 1].startswith("--- ")
        precedes_name = line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")
        if line[:1] in ("+", "-", " ", "\\", "") and not names_file and not precedes_name:
            hunk.append(line)
            continue
        _quote_hunk(hunk, path, header, holes)
        hunk = []
        header = next((hole for hole in holes.within(line[:1]) if hole.spelling is None), None)
        if names_file:
            path = line[4:].partition("\t")[0].strip().strip('"')
        elif match := _FILE.match(line):
            path = match[1].strip()
        for hole in holes.within(line):
            hole.settle(as_value=False)
            hole.forbid("\n", "a line of a patch that has no prefix")
    _quote_hunk(hunk, path, header, holes)


def _quote_hunk(lines: list[str], path: str, header: Hole | None, holes: Holes) -> None:
    if not any(map(MARKERS.search, lines)):
        return
    old = "\n".join(line[1:] for line in lines if not line.startswith("+"))
    # Context belongs to both sides, but is quoted once, as old text.
    new = "\n".join(line[1:] if line[:1] == "+" else MARKERS.sub("x", line[1:]) for line in lines if line[:1] != "-")
    quote_edit(old, new, path, holes, whole_lines=True)
    before = "\n".join(lines).rstrip("\n")
    for line in lines:
        for hole in holes.within(line):
            hole.text = hole.text.replace("\n", "\n" + line[0])
    if header:
        _recount(header, before, holes.filled(before))


def _recount(header: Hole, before: str, after: str) -> None:
    """A hunk with too low a count is applied in part, in silence."""

    def count(hunk: str, sign: str) -> int:
        return sum(line[:1] in (sign, " ", "") for line in hunk.split("\n"))

    def corrected(match: re.Match[str]) -> str:
        sign, start, declared = match[1], match[2], match[3] or "1"
        written, actual = count(before, sign), count(after, sign)
        # A diff that was read with the value in it has the full count already.
        if written == actual or declared == str(actual):
            return match[0]
        return f"{sign}{start},{max(actual, int(declared[:9]) + actual - written)}"

    header.text = _RANGE.sub(corrected, header.text)
