"""What `sed` and `perl -p` write into a file's text. It gets that file's syntax, like the new text of an edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeAlias

import re2

from coatcheck.masking.syntax.holes import HOLE, RUN_TIME, UNKNOWN
from coatcheck.masking.syntax.reader import FileChange, TextReader
from coatcheck.masking.syntax.steps import Command

Replacement: TypeAlias = Sequence[str | int]
"""Its texts, and the numbers of the groups between them."""

_MOST_MATCHES = 20


@dataclass(frozen=True, slots=True, repr=False)
class StreamEdit:
    reader: TextReader
    files: list[str]
    """Those whose text is edited and then kept. Empty if the result is only printed."""
    written_to: str = ""

    @classmethod
    def of(cls, command: Command, operands: list[str], reader: TextReader, *, in_place: bool) -> "StreamEdit":
        if in_place:
            return cls(reader, operands)
        sources = operands or ([command.input_file] if command.input_file else [])
        last = command
        while last.file is None and last.pipe and last.program != "tee":
            last = last.pipe
        target = last.argv[-1] if last.program == "tee" else last.file or ""
        if target and not target.startswith("/dev/"):
            return cls(reader, sources or [""], target)
        return cls(reader, sources if command.pipe else [])

    def search(self, pattern: str) -> None:
        for file in self.files:
            self.reader.search(file, pattern)

    def add_line(self, text: str) -> None:
        if self.files:
            self.reader.change(FileChange(self.files[0], text + "\n", "", written_to=self.written_to))
        else:
            self.reader.value(text)

    def substitute(self, pattern: str, replacement: Replacement) -> None:
        """`pattern` is in the syntax of Perl or RE2, and may hold holes."""
        if not self.files:
            self.reader.value(_expanded(replacement, ()))
        for file in self.files:
            used = self._used(replacement) if len(self.files) > 1 else replacement
            results = partial(self._results, pattern, used)
            self.reader.change(FileChange(file, _expanded(used, ()), "", results, self.written_to))

    def _used(self, replacement: Replacement) -> Replacement:
        return [self.reader.holes.used(piece) if isinstance(piece, str) else piece for piece in replacement]

    def _results(self, pattern: str, replacement: Replacement, text: str) -> list[str]:
        """The file's text after the substitution, for each of its first matches."""
        settings = re2.Options()
        settings.log_errors, settings.never_nl = False, True
        pattern = HOLE.sub(lambda marker: str(re2.escape(self.reader.holes[marker[0]].value)), pattern)
        try:
            matches = list(islice(re2.finditer("(?m)" + RUN_TIME.sub(".*", pattern), text, settings), _MOST_MATCHES))
        except (re2.error, UnicodeError):
            return []
        return [
            text[: match.start()]
            + _expanded(self._used(replacement), [match[0], *match.groups()])
            + text[match.end() :]
            for match in matches
        ]


def _expanded(replacement: Replacement, groups: Sequence[str | None]) -> str:
    def group(number: int) -> str:
        return (groups[number] or "") if number < len(groups) else UNKNOWN

    return "".join(piece if isinstance(piece, str) else group(piece) for piece in replacement)
