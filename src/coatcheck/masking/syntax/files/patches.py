"""Patches: `*** Begin Patch` envelopes, unified diffs, and bare hunks for a file that is named elsewhere."""

import re

from coatcheck.masking.syntax.holes import Adjustment, Hole
from coatcheck.masking.syntax.layers import escaping, refusing
from coatcheck.masking.syntax.reader import FileChange, TextReader
from coatcheck.masking.syntax.steps import FileWrite, Step

_BEGINNING = re.compile(r"\s*(?:\*\*\* Begin Patch|diff --git |--- .*\n\+\+\+ )")
_FILE = re.compile(r"\*\*\* ((?:Add|Update|Delete) File|Move to): (.*)")
_RANGE = re.compile(r"([-+])(\d+)(?:,(\d+))?")
_WITHOUT_PREFIX = refusing("a line of a patch that has no prefix", "\n", "put the placeholder on a line of the hunk")
_WITH_PREFIX = {prefix: escaping("a line of a patch", {"\n": "\n" + prefix}) for prefix in "+- \\"}


def is_patch(text: str) -> bool:
    return bool(_BEGINNING.match(text))


def read_patch(text: str, reader: TextReader, file: str = "") -> list[Step]:
    patch = _Patch(reader, file)
    lines = text.split("\n")
    for at, line in enumerate(lines):
        names_file = line.startswith("+++ ") and at > 0 and lines[at - 1].startswith("--- ")
        precedes_name = line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")
        if line[:1] in ("+", "-", " ", "\\", "") and not names_file and not precedes_name:
            patch.hunk.append(line)
        else:
            patch.end_hunk()
            patch.heading(line, lines[at - 1] if names_file else None)
    patch.end_hunk()
    return patch.steps


class _Patch:
    def __init__(self, reader: TextReader, file: str) -> None:
        self._reader, self._holes = reader, reader.holes
        self._source = self._target = file
        self._is_new = False
        self._header: Adjustment | None = None
        self.hunk: list[str] = []
        self.steps: list[Step] = []

    def heading(self, line: str, old_name: str | None) -> None:
        """A line that is no part of a hunk. A `+++` line comes with the `---` line before it."""
        self._header = self._holes.adjustment(line[:1])
        if old_name is not None:
            name = line[4:].partition("\t")[0].strip().strip('"')
            is_from_git = old_name.lstrip('- "').startswith(("a/", "/dev/null"))
            self._source = self._target = name.removeprefix("b/") if is_from_git else name
            self._is_new = "/dev/null" in old_name
        elif named := _FILE.match(line):
            self._target = named[2].strip()
            self._source = self._source if named[1] == "Move to" else self._target
            self._is_new = named[1] == "Add File"
            if named[1] in ("Move to", "Delete File"):
                source = self._source if named[1] == "Move to" else ""
                self.steps.append(FileWrite(self._target, "", "", source=source))
        elif self._holes.within(line):
            self.steps.append(FileWrite(self._target, "", line))
        for hole in self._holes.within(self._holes.push(line, _WITHOUT_PREFIX)):
            hole.keep_as_read()

    def end_hunk(self) -> None:
        lines, self.hunk = self.hunk, []
        while lines and not lines[-1]:
            lines.pop()
        if not lines:
            return
        if self._header:
            self._recount_later(self._header, lines)
        for line in filter(None, lines):
            self._holes.push(line, _WITH_PREFIX[line[0]])
        old = "".join(line[1:] + "\n" for line in lines if line[:1] in ("-", " ", ""))
        new = "".join(line[1:] + "\n" for line in lines if line[:1] in ("+", " ", ""))
        self.steps.append(FileWrite(self._target, new, None if self._is_new else old))
        if self._is_new:
            self._reader.change(FileChange(self._target, new))
        else:
            self._reader.change(FileChange(self._source, new[:-1], old[:-1], written_to=self._target))

    def _recount_later(self, header: Adjustment, lines: list[str]) -> None:
        """A hunk with too low a count is applied in part, in silence."""
        depths = [[(hole, len(hole.layers)) for hole in self._holes.within(line)] for line in lines]

        def corrected(match: re.Match[str]) -> str:
            sign, start, declared = match[1], match[2], match[3] or "1"
            counted = [each for line, each in zip(lines, depths, strict=True) if line[:1] in (sign, " ", "")]
            added = sum(map(_line_breaks, counted))
            # A diff that was read with the value in it has the full count already.
            if not added or declared == str(len(counted) + added):
                return match[0]
            return f"{sign}{start},{max(len(counted), int(declared[:9])) + added}"

        header.rewrite = lambda: _RANGE.sub(corrected, header.text)


def _line_breaks(depths: list[tuple[Hole, int]]) -> int:
    return sum(hole.entering(depth).count("\n") for hole, depth in depths)
