"""Settings in languages that have no grammar here: a string without spaces that is given to a name, as in `pw = "…"`.

Any other string may be a command, a pattern or a format, and is read as that of an unknown language.
"""

import re
from dataclasses import dataclass

from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import CONTROL, Layer, backslashed, escaping
from coatcheck.masking.syntax.reader import Syntax, TextReader

# The strings before it on its line are whole and plain, so it is not itself inside a string or a comment.
_SETTING = re.compile(
    r"""(?:[\w\s.,:=(){}\[\]$<-]|"[\w./:@ -]*"|'[\w./:@ -]*')*?(?:[=:] *|<- *|(?i:password|secret|token|key) +)"""
    r"""(?P<quote>["'])(?P<text>[^\s"'\\`$#]*)(?P=quote)(?![\w"'])"""
)
_LONGEST_LINE = 400
_UNWRITABLE = rf"[{CONTROL}\t\x80-\x9f\u2028\u2029]"
# PowerShell takes typographic quotes for plain ones, and its older versions misread UTF-8.
_NOT_IN_POWERSHELL = r"[^ -~]"


@dataclass(frozen=True, slots=True)
class SettingsLanguage:
    quotes: dict[str, Layer]
    long_strings: str
    """A pattern for what may begin a string of several lines, inside which a line only looks like a setting."""


def _with_backslashes(name: str, special: dict[str, str], long_strings: str) -> SettingsLanguage:
    """`special` has, for each quote, the other characters that take a backslash inside it."""
    layers = {
        quote: escaping(f"{name}'s {quote}…{quote} string", backslashed(f"\\{quote}{others}"), _UNWRITABLE)
        for quote, others in special.items()
    }
    return SettingsLanguage(layers, long_strings)


_TRIPLE = "\"{3}|'{3}"
_OPEN_AT_LINE_END = r"""(?m:^(?:[^"'#\n]|"[^"\n]*"|'[^'\n]*')*+["'])"""
LANGUAGES = {
    Syntax.DART: _with_backslashes("Dart", {'"': "$", "'": "$"}, _TRIPLE),
    Syntax.ELIXIR: _with_backslashes("Elixir", {'"': "#"}, rf"{_TRIPLE}|~[a-zA-Z]+[(\[{{<]\s*\n|{_OPEN_AT_LINE_END}"),
    Syntax.GROOVY: _with_backslashes("Groovy", {'"': "$", "'": ""}, rf"{_TRIPLE}|\$/"),
    Syntax.QUOTED_SETTINGS: _with_backslashes("a setting", {'"': ""}, rf"{_TRIPLE}|\|{{3}}"),
    Syntax.LUA: _with_backslashes("Lua", {'"': "", "'": ""}, r"\[=*\["),
    Syntax.R: _with_backslashes("R", {'"': "", "'": ""}, _OPEN_AT_LINE_END),
    Syntax.SWIFT: _with_backslashes("Swift", {'"': ""}, _TRIPLE),
    Syntax.POWERSHELL: SettingsLanguage(
        {
            "'": escaping("PowerShell's '…' string", {"'": "''"}, _NOT_IN_POWERSHELL),
            '"': escaping('PowerShell\'s "…" string', {each: f"`{each}" for each in '`"$'}, _NOT_IN_POWERSHELL),
        },
        _OPEN_AT_LINE_END,
    ),
}


def read_settings(text: str, reader: TextReader, language: SettingsLanguage) -> None:
    if re.search(language.long_strings, text):
        reader.read(Syntax.OTHER_CODE, text)
        return
    for line in filter(HOLE.search, text.split("\n")):
        at = 0
        while len(line) < _LONGEST_LINE and (setting := _SETTING.match(line, at)):
            if HOLE.search(line, at, setting.start("quote")) or setting["quote"] not in language.quotes:
                break
            reader.value(reader.holes.push(setting["text"], language.quotes[setting["quote"]]))
            at = setting.end()
        reader.read(Syntax.OTHER_CODE, line[at:])
