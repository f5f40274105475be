"""How a value is written at each place of a shell command. What is written means the same to bash, zsh and sh."""

import re
from collections.abc import Callable
from typing import TypeAlias

from coatcheck.masking.quoting.holes import HARMLESS, Hole, Holes

Place: TypeAlias = Callable[[Hole], str]

_NEEDS_NO_QUOTES = re.compile(r"(?!=)(?:[\w@%+=,./-]|:(?!=))+")


def _escaped(text: str, characters: str) -> str:
    return text.translate({ord(character): "\\" + character for character in characters})


def in_single_quotes(hole: Hole) -> str:
    return hole.text.replace("'", "'\\''")


def quoted(hole: Hole) -> str:
    return f"'{in_single_quotes(hole)}'"


def bare(hole: Hole) -> str:
    return hole.text if _NEEDS_NO_QUOTES.fullmatch(hole.text) else quoted(hole)


def bare_after_backslash(hole: Hole) -> str:
    """The backslash is spent on a line break, which the shell drops."""
    return "\n" + quoted(hole)


def in_double_quotes(hole: Hole) -> str:
    return _escaped(hole.text, '\\"$`')


def in_typed_double_quotes(hole: Hole) -> str:
    """An interactive shell expands `!` from its history, and only single quotes stop that cleanly."""
    return in_double_quotes(hole).replace("!", "\"'!'\"")


def in_quoted_default(hole: Hole) -> str:
    """In `"${name:-…}"`, where the shells agree on little but a second pair of double quotes."""
    return hole.text if _NEEDS_NO_QUOTES.fullmatch(hole.text) else f'"{in_double_quotes(hole)}"'


def in_ansi_quotes(hole: Hole) -> str:
    return _escaped(hole.text, "\\'")


def in_document(hole: Hole) -> str:
    return _escaped(hole.text, "\\$`")


def in_backticks(hole: Hole) -> str:
    return _escaped(hole.text, "\\`")


def in_quoted_backticks(hole: Hole) -> str:
    return _escaped(hole.text, '\\`"')


def in_comment(hole: Hole) -> str:
    return hole.text.replace("\n", "\n# ")


def after(prefix: str, place: Place) -> Place:
    return lambda hole: prefix + place(hole)


def unsure(where: str, allowed: str = HARMLESS) -> Place:
    def place(hole: Hole) -> str:
        hole.allow_only(allowed, where)
        return hole.text

    return place


def impossible(why: str) -> Place:
    return lambda hole: hole.refuse(why)


def check_document(body: str, delimiter: str, strips_tabs: bool, holes: Holes) -> None:
    """No quoting stops a line from ending a here-document, or from losing its tabs to `<<-`."""
    for line in body.split("\n"):
        for hole in holes.within(line)[:1]:
            for filled in holes.filled(line).split("\n"):
                # Inside $(…), bash also ends the document at a line such as `EOF)`.
                if filled == delimiter or (filled.startswith(delimiter) and ")" in filled):
                    hole.refuse("a line of the value would end the here-document; choose another delimiter")
                if strips_tabs and filled.startswith("\t"):
                    hole.refuse("<<- would strip tabs from the value; use <<")
