"""Files of directives whose words may be quoted: a systemd unit, the configuration of Redis, and a Procfile."""

import re

from coatcheck.masking.syntax.escapes import DOUBLE_QUOTED, unescape
from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import COMMENT, CONTROL, backslashed, escaping, refusing
from coatcheck.masking.syntax.reader import Syntax, TextReader

_WORD = re.compile(rf"""(?P<double>{DOUBLE_QUOTED})|(?P<single>'[^']*')|[^\s"']+""")
_USE_DOUBLE = "put double quotes around the whole word"
_DOUBLE = escaping("a directive's double quotes", backslashed('\\"'), f"[{CONTROL}]")
_SINGLE = refusing("a directive's single quotes", rf"[{CONTROL}'\\]", _USE_DOUBLE)
_BARE = refusing("a directive without quotes", rf"""[{CONTROL}\s"'\\]""", _USE_DOUBLE)
_ONE_LINE = refusing("a line of a Procfile", r"[\r\n]")
_SPECIFIERS = escaping("a systemd unit", {"%": "%%"})
_COMMAND_LINE = escaping("a systemd unit's command", {"$": "$$"})


def read_procfile(text: str, reader: TextReader) -> None:
    for line in text.split("\n"):
        reader.holes.push(line, COMMENT if line.lstrip().startswith("#") else _ONE_LINE)
        if HOLE.search(line) and not line.lstrip().startswith("#"):
            reader.read(Syntax.SHELL, re.sub(r"\A[\w-]+:", "", line))


def read_directives(text: str, reader: TextReader, *, is_unit: bool = False) -> None:
    holes, is_command, previous = reader.holes, False, ""
    for line in text.split("\n"):
        is_command = line.lstrip().startswith("Exec") or (is_command and previous.endswith("\\"))
        previous = line
        if line.lstrip().startswith(("#", ";")):
            holes.push(line, COMMENT)
            continue
        for word in (word for word in _WORD.finditer(line) if HOLE.search(word[0])):
            holes.push(word[0], _DOUBLE if word["double"] else _SINGLE if word["single"] else _BARE)
            value = unescape(word[0][1:-1], holes) if word.lastgroup else word[0]
            if is_unit:
                holes.push(value, _SPECIFIERS)
                if is_command:
                    holes.push(value, _COMMAND_LINE)
            is_script = is_unit and re.search(r"sh +-\w*c +\Z", line[: word.start()])
            reader.read(Syntax.SHELL if is_script else Syntax.VALUE, value)
