"""The layers of a shell command. What they write means the same to bash, zsh and sh."""

import re

from coatcheck.masking.syntax.holes import Spot
from coatcheck.masking.syntax.layers import (
    Layer,
    Quoted,
    Unwritable,
    backslashed,
    escaped,
    escaping,
    impossible,
    refusing,
    unknown,
)

_NEEDS_NO_QUOTES = re.compile(r"(?!=)(?:[\w@%+=,./-]|:(?!=))+")
_SINGLE = {"'": "'\\''"}
_DOUBLE = backslashed('\\"$`')


def _quoted(text: str) -> Quoted:
    return Quoted(escaped(text, _SINGLE), "'", "'")


def after(prefix: str, layer: Layer) -> Layer:
    """The layer, with text before the value that ends what precedes it and yields nothing."""

    def encode(text: str) -> Quoted:
        quoted = layer.apply(text)
        return quoted._replace(opening=prefix + quoted.opening)

    return Layer(f"{layer.name}, after a name or a backslash", encode)


SINGLE = escaping("a shell's single quotes", _SINGLE)
DOUBLE = escaping("a shell's double quotes", _DOUBLE)
# An interactive shell expands `!` from its history, and only single quotes stop that cleanly.
TYPED_DOUBLE = escaping("a shell's double quotes", _DOUBLE | {"!": "\"'!'\""})
ANSI = escaping("a shell's $'…' quotes", backslashed("\\'"))
BARE = Layer("a shell's word", lambda text: text if _NEEDS_NO_QUOTES.fullmatch(text) else _quoted(text))
QUOTED = Layer("a shell's word that needs quotes", _quoted)
# The backslash is spent on a line break, which the shell drops.
BARE_AFTER_BACKSLASH = after("\n", QUOTED)
# In `"${name:-…}"` the shells agree on little but a second pair of double quotes.
QUOTED_DEFAULT = Layer(
    "a variable's default",
    lambda text: text if _NEEDS_NO_QUOTES.fullmatch(text) else Quoted(escaped(text, _DOUBLE), '"', '"'),
)
DOCUMENT = escaping("a here-document", backslashed("\\$`"))
BACKTICKS = escaping("backticks", backslashed("\\`"))
QUOTED_BACKTICKS = escaping("backticks in double quotes", backslashed('\\`"'))
COMMENT = escaping("a shell's comment", {"\n": "\n# "})
TYPED_COMMENT = unknown("a typed comment", advice="leave the value out of the comment")
ARITHMETIC = unknown("arithmetic", "")
PATTERN = unknown("the pattern of a ${…}", "@=", "put the placeholder in a variable first, and quote that")
PARAMETER = unknown("a ${…}", advice="put the placeholder in a variable first, and quote that")
REGEX = unknown("the pattern after =~", "@%=:,/", "use == or grep -F")
AS_VARIABLE = impossible("a variable's name", "a placeholder is a value, so drop the $ before it")
SPLIT = refusing("an expansion without quotes", r"\s|\A[*?]+\Z", "put double quotes around the expansion")
CAPTURED = refusing("the end of a $(…), which drops line breaks", r"\n\Z", "write the placeholder without $(…)")
COMMAND = refusing("a command", "\0")
TERMINAL = refusing("a terminal", r"[\x00-\x09\x0b-\x1f\x7f]")


def in_document_lines(spot: Spot, delimiter: str, *, strips_tabs: bool) -> Layer:
    """No quoting stops a line from ending a here-document, or from losing its tabs to `<<-`."""
    before, after_it = spot.before.rpartition("\n")[2], spot.after.partition("\n")[0]

    def check(text: str) -> str:
        for line in (before + text + after_it).split("\n"):
            # Inside $(…), bash also ends the document at a line such as `EOF)`.
            if line == delimiter or (line.startswith(delimiter) and ")" in line):
                raise Unwritable("choose another delimiter")
            if strips_tabs and line.startswith("\t"):
                raise Unwritable("use << in place of <<-")
        return text

    return Layer("the lines of a here-document", check)
