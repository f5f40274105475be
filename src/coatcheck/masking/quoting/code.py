"""Programs in languages that are not followed: a value goes in only if none of its characters matters there."""

import re
from enum import Enum

from coatcheck.masking.quoting.holes import HARMLESS, MARKER, MARKERS, Holes

_QUOTES = "'\"`"
_INERT_IN_A_STRING = HARMLESS + " !#$&()*;<>?[]^{|}~" + _QUOTES
_LITERAL = re.compile(r"""(["'`])(?:(?!\1)[^\\\n]|\\.)*+(\1)?""")
_READS_STRINGS_AGAIN = re.compile(r"system|popen|subprocess|exec|spawn|eval|\bre\.|regexp|replace|sub\(|\\!", re.I)
_PERCENT_FORMAT = re.compile(r"printf|format|[\"']\s*%")
_SED_REPLACEMENT = re.compile(
    r"(?<![a-zA-Z\\])s([^\w\s\\])(?:(?!\1)[^\\\n]|\\.)*+\1((?:(?!\1)[^\\\n]|\\.)*+)\1(?![a-zA-Z]*e)"
)
_AFTER_BACKSLASH = re.compile(rf"(?<!\\)(?:\\\\)*+\\({MARKER})")


class Language(Enum):
    """Each with its name in a refusal, and the characters that its strings expand."""

    PYTHON = ("a Python program", "{}")
    JAVASCRIPT = ("a JavaScript program", "{")
    SQL = ("SQL", "")
    AWK = ("an awk program", "")
    FILTER = ("a jq or yq filter", "")
    INTERPOLATING = ("a script", "$@#{}[]")
    OTHER = ("program code", "${}")


def check_code(code: str, language: Language, holes: Holes) -> None:
    where, expanded = language.value
    if not MARKERS.search(code):
        return
    _refuse_after_backslash(code, where, holes)
    # Any kind of quote that the program uses may be open around the value, perhaps inside another string.
    matters = expanded + "".join(quote for quote in _QUOTES if quote in code)
    if language is Language.SQL and "$$" in code:
        matters += "$"
    if _PERCENT_FORMAT.search(code):
        matters += "%"
    inert = HARMLESS if _READS_STRINGS_AGAIN.search(code) else _INERT_IN_A_STRING
    for line in code.split("\n"):
        quoted = {hole for match in _LITERAL.finditer(line) if match[2] for hole in holes.within(match[0])}
        outside = "=:," if "/" in line else HARMLESS  # A slash may begin a regular expression.
        for hole in holes.within(line):
            hole.settle(as_value=True)
            hole.allow_only(inert if hole in quoted else outside, where)
            hole.forbid(matters, where)


def check_substitutions(script: str, where: str, expanded: str, holes: Holes) -> None:
    """A script of `s/pattern/replacement/` commands, in which the program also expands `expanded`."""
    _refuse_after_backslash(script, where, holes)
    used = set(script)
    replacing = {hole: match[1] for match in _SED_REPLACEMENT.finditer(script) for hole in holes.within(match[2])}
    for hole in holes.within(script):
        hole.settle(as_value=True)
        if hole in replacing:
            hole.allow_only(HARMLESS + "!#$()*;<>?[]^{|}~", where)
            hole.forbid(replacing[hole] + expanded, where)
        else:
            hole.allow_only("".join(set("@%=:,/!#~") - used), where)
            hole.forbid(expanded, where)


def _refuse_after_backslash(code: str, where: str, holes: Holes) -> None:
    if match := _AFTER_BACKSLASH.search(code):
        holes[match[1]].refuse(f"the value follows a backslash in {where}")
