"""Reads `.env` files. Loaders disagree about them, so each value is given in every way that one would read it."""

import io
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dotenv.parser import parse_stream

from coatcheck.detect.files.variable import FileVariable, Parsed
from coatcheck.detect.values import is_weak
from coatcheck.model.limits import KIB

_ASSIGNMENT = re.compile(
    r"[ \t]*(?P<comment>[#;]+[ \t]*|//[ \t]*)?(?:(?:export|declare -x|readonly|set|SET) +|\$env:)?"
    r"(?P<name>[A-Za-z_][\w.-]*)[ \t]*(?P<separator>[:?]?=|:(?=[ \t]))[ \t]*(?P<rest>.*)"
)
_QUOTED = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\])*+)\1""", re.DOTALL)
_LOOSELY_QUOTED = re.compile(r"""(["'`“‘])(.*?)(?:\1|[”’])[;,]?(?:[ \t]+#.*)?""")
_REFERENCE = re.compile(r"\$\$|(?<!\\)\$(?:\{(\w+)(?::?-([^}]{0,1024}))?\}|([A-Za-z_]\w*))")
_LONGEST_EXPANSION = 64 * KIB
# The parser takes quadratic time over a run of blanks.
_LONG_BLANK = re.compile(r"([^\S\n]{256})[^\S\n]+")


def parse_dotenv(text: str) -> Parsed:
    parsed = Parsed()
    values: dict[str, str] = {}
    for variable in _variables(_LONG_BLANK.sub(r"\1", text), parsed):
        values[variable.name] = variable.expanded = _expand(variable.value, values)
        parsed.variables.append(variable)
    return parsed


def _variables(text: str, parsed: Parsed) -> Iterator[FileVariable]:
    for binding in parse_stream(io.StringIO(text, newline=None)):
        source = binding.original.string
        # A binding begins with the blank lines before it.
        lines = [each for each in enumerate(source.split("\n"), binding.original.line) if each[1].strip()]
        if binding.key and binding.value is not None:
            variable = _as_parsed(binding.key, binding.value, source.partition("=")[2].strip())
            yield replace(variable, line=lines.pop(0)[0])
        # A quote that was left open swallows the assignments after it, so the other lines of a value are read too.
        for number, line in lines:
            if typed := _as_typed(line):
                yield replace(typed, line=number, is_comment=line.lstrip().startswith(("#", ";", "//")))
            if binding.error and not line.lstrip().startswith("#") and not _is_sound(line):
                (parsed.broken_assignments if typed else parsed.other_lines).append(number)


def _as_parsed(name: str, value: str, rest: str) -> FileVariable:
    quoted = _QUOTED.match(rest)
    if not quoted:
        return _unquoted(name, value, rest)
    quote, written = quoted.groups()
    if quote == "`":
        # Quotes to Node, and a command to a shell.
        return FileVariable(name, value, other_readings=[] if " " in written else [written])
    if quote == "'":
        # Most loaders know no escapes in single quotes.
        return FileVariable(name, value, written) if "\\'" in written else FileVariable(name, written, "", [value])
    as_node = written.replace("\\n", "\n").replace("\\r", "\r")
    as_shell = re.sub(r'\\([$`"\\])', r"\1", written)
    # A reading that is the written text itself is already known as a spelling.
    return FileVariable(name, value, written, [reading for reading in (as_node, as_shell) if reading != written])


def _unquoted(name: str, value: str, rest: str) -> FileVariable:
    # Node ends a value at any `#`, a shell at a space, and Docker at neither.
    readings = [value.partition("#")[0].strip(), *_shell_words(rest)[:1]]
    tail = rest[len(value) :].strip().removeprefix("#")
    if value and tail and " " not in tail and not is_weak(tail):
        readings.append(rest)
    if "$(" in value or "${" in value or value.startswith(("<", "{", "[")):
        return FileVariable(name, value)
    if loosely := _LOOSELY_QUOTED.fullmatch(value):
        readings.append(loosely[2])
    return FileVariable(name, value, other_readings=[reading for reading in readings if not is_weak(reading)])


def _as_typed(line: str) -> FileVariable | None:
    """An assignment that python-dotenv passes over: commented out, mistyped, or written for another loader."""
    if not (match := _ASSIGNMENT.fullmatch(line.rstrip())):
        return None
    name, rest = match["name"], match["rest"]
    binding = next(parse_stream(io.StringIO(f"_={rest}")))
    if binding.value is not None:
        is_prose = match["comment"] and not _QUOTED.match(rest) and " " in binding.value
        if match["comment"] and match["separator"] == ":" and is_weak(binding.value):
            return None
        variable = _as_parsed(name, binding.value, rest)
        return FileVariable(name, "", other_readings=variable.other_readings[1:]) if is_prose else variable
    loosely = _LOOSELY_QUOTED.fullmatch(rest)
    written = loosely[2] if loosely else rest[1:]
    words = _shell_words(rest)
    if len(words) == 1:
        return FileVariable(name, words[0], written)
    return FileVariable(name, written, is_sloppy=rest[0] in written)


def _is_sound(line: str) -> bool:
    """Whether some other loader reads the line."""
    match = _ASSIGNMENT.fullmatch(line.rstrip())
    return match is not None and bool(_shell_words(match["rest"]) or _LOOSELY_QUOTED.fullmatch(match["rest"]))


def _shell_words(text: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(text.partition(" #")[0].removesuffix(";")) if len(text) < 4 * KIB else []
    return []


def _expand(value: str, values: dict[str, str]) -> str:
    """A reference to an outside variable stays. What only looks like one, as in `pa$s`, expands to nothing."""
    room = _LONGEST_EXPANSION

    def replacement(reference: re.Match[str]) -> str:
        nonlocal room
        if reference[0] == "$$":
            return "$"
        braced, default, bare = reference.groups()
        text = values.get(braced or bare) or default or (reference[0] if braced or bare.isupper() else "")
        room -= len(text)
        return text if room >= 0 else ""

    return _REFERENCE.sub(replacement, value)
