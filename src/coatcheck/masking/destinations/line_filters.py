"""What is sure to be left of a secret file's lines once programs such as `grep` and `sed` have had them.

A model often derives a harmless file from a secret one, as with `sed 's/=.*/=/' .env > .env.example`. So towards a
file, only what is sure to arrive counts. Towards a host, any line counts that may arrive.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import re2

from coatcheck.masking.destinations.programs import ProgramCall
from coatcheck.masking.syntax import as_extended, line_edits
from coatcheck.masking.syntax.holes import RUN_TIME
from coatcheck.model.text import to_bytes, to_text


class LineFilter(NamedTuple):
    """What is done with each line that matches an extended regular expression."""

    action: Literal["keep", "drop", "replace"]
    pattern: str
    replacement: str = ""


NOTHING_IS_SURE = LineFilter("drop", "")
_MOST_GROWTH = 200


def filters_of(invocation: ProgramCall, script: list[str]) -> list[LineFilter]:
    kind = invocation.program.passes_lines
    if not kind:
        return []
    if kind == "unknown" or not script or RUN_TIME.search("".join(script)):
        return [NOTHING_IS_SURE]
    return _of_sed(invocation, script) if kind == "edited" else [_of_grep(invocation, script)]


def filtered_text(text: str, filters: Iterable[LineFilter]) -> str:
    lines, quiet = to_bytes(text).split(b"\n"), re2.Options()
    quiet.log_errors = False
    for action, pattern, replacement in filters:
        try:
            compiled = re2.compile(to_bytes(pattern), quiet)
        except re2.error:
            return ""
        if action == "replace":
            lines = [compiled.sub(to_bytes(replacement), line)[: len(line) + _MOST_GROWTH] for line in lines]
        else:
            lines = [line for line in lines if bool(compiled.search(line)) == (action == "keep")]
    return to_text(b"\n".join(lines))


def _of_grep(invocation: ProgramCall, patterns: list[str]) -> LineFilter:
    if invocation.has("-o --only-matching -f --file -w -x --replace"):
        return NOTHING_IS_SURE
    is_extended = invocation.name != "grep" or invocation.has("-E -P --extended-regexp")
    flags = "(?i)" if invocation.has("-i --ignore-case") else ""
    pattern = flags + "|".join(patterns if is_extended else map(as_extended, patterns))
    return LineFilter("keep" if invocation.program.passes_lines == "matching" else "drop", pattern)


def _of_sed(invocation: ProgramCall, script: list[str]) -> list[LineFilter]:
    """Each substitution is taken to be global and to ignore case, which can only leave less."""
    edits = None if invocation.has("-n --quiet -f --file") else line_edits("\n".join(script))
    if edits is None:
        return [NOTHING_IS_SURE]
    extended = str if invocation.has("-E -r --regexp-extended") else as_extended
    return [
        LineFilter("drop" if new is None else "replace", "(?i)" + extended(pattern), new or "")
        for pattern, new in edits
    ]
