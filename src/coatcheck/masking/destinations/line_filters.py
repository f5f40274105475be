"""Which lines of a secret file a command is sure to pass on as they are.

A model often derives a harmless file from a secret one, as with `sed 's/=.*/=/' .env > .env.example`. So towards a
file, only a line that arrives unchanged counts. Towards a host, any line counts that may arrive.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import re2

from coatcheck.masking.destinations.programs import ProgramCall
from coatcheck.masking.syntax import as_extended, patterns_edited_by
from coatcheck.masking.syntax.holes import RUN_TIME
from coatcheck.model.text import to_bytes


class LineFilter(NamedTuple):
    """It passes the lines that match an extended regular expression, or else all others."""

    pattern: str
    passes_matches: bool = False


ANY_LINE_MAY_CHANGE = LineFilter("")


def filter_of(invocation: ProgramCall, script: list[str]) -> LineFilter | None:
    """None for a program that passes every line."""
    kind = invocation.program.passes_lines
    if not kind:
        return None
    if kind == "unedited":
        is_extended = invocation.has("-E -r --regexp-extended")
        edited = None if invocation.has("-n --quiet -f --file") else patterns_edited_by("\n".join(script))
        script = edited or []
    else:
        is_extended = invocation.name in ("egrep", "rg", "ag") or invocation.has("-E -P --extended-regexp")
    if kind == "unknown" or not script or RUN_TIME.search("".join(script)) or invocation.has("-o --only-matching"):
        return ANY_LINE_MAY_CHANGE
    flags = "(?i)" if kind == "unedited" or invocation.has("-i --ignore-case") else ""
    return LineFilter(flags + "|".join(script if is_extended else map(as_extended, script)), kind == "matching")


def unchanged_lines(lines: list[str], filters: Iterable[LineFilter]) -> list[str]:
    quiet = re2.Options()
    quiet.log_errors = False
    for pattern, passes_matches in filters:
        passed: list[str] = []
        with suppress(re2.error):
            compiled = re2.compile(to_bytes(pattern), quiet)
            passed = [line for line in lines if bool(compiled.search(to_bytes(line))) == passes_matches]
        lines = passed
    return lines
