"""Reads `.env` files. Loaders disagree about them, so each value is given in every way that one would read it."""

import io
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dotenv.parser import parse_stream

from coatcheck.detect.detector import Detector
from coatcheck.detect.values import is_weak
from coatcheck.detect.variables import secrets_in_variable
from coatcheck.model.findings import Encoding, Spelling
from coatcheck.model.limits import KIB
from coatcheck.model.settings import Settings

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


@dataclass(slots=True, repr=False)
class _Variable:
    name: str
    value: str
    written: str = ""
    """What stands between its quotes."""
    other_readings: list[str] = field(default_factory=list)
    is_sloppy: bool = False
    """It holds its own quote unescaped, and has to be written back that way."""


@dataclass(slots=True, repr=False)
class DotenvSecrets:
    spellings: list[Spelling] = field(default_factory=list)
    count: int = 0
    """How many of the file's assignments hold a secret."""
    broken_assignments: list[int] = field(default_factory=list)
    """The numbers of the lines whose value no loader reads."""
    other_lines: list[int] = field(default_factory=list)
    """The numbers of the lines that are neither assignments nor comments."""


def read_dotenv(text: str, detector: Detector, settings: Settings) -> DotenvSecrets:
    found = DotenvSecrets()
    values: dict[str, str] = {}
    for variable in _variables(_LONG_BLANK.sub(r"\1", text), found):
        name, value = variable.name, variable.value
        values[name] = expanded = _expand(value, values)
        secrets = secrets_in_variable(name, value, "env-file", detector, settings)
        encoding = Encoding.ESCAPED if variable.is_sloppy else Encoding.RAW
        spellings = [Spelling(each.value, each, encoding if each.value == value else Encoding.RAW) for each in secrets]
        if variable.written not in ("", value):
            spellings += [Spelling(variable.written, own, Encoding.ESCAPED) for own in secrets if own.value == value]
        for reading in dict.fromkeys([expanded, *variable.other_readings]):
            others = secrets_in_variable(name, reading, "env-file", detector, settings) if reading != value else []
            # What is left of a value that a loader cuts short may be an ordinary word.
            spellings += [Spelling(other.value, other) for other in others if not (other.weak and secrets)]
        found.spellings += spellings
        found.count += bool(spellings)
    return found


def _variables(text: str, found: DotenvSecrets) -> Iterator[_Variable]:
    for binding in parse_stream(io.StringIO(text, newline=None)):
        source = binding.original.string
        if binding.key and binding.value is not None:
            yield _as_parsed(binding.key, binding.value, source.partition("=")[2].strip())
            # A quote that was left open swallows the assignments after it.
            yield from filter(None, map(_as_typed, source.strip().split("\n")[1:]))
            continue
        for number, line in enumerate(source.split("\n"), binding.original.line):
            if variable := _as_typed(line):
                yield variable
            if binding.error and line.strip() and not line.lstrip().startswith("#") and not _is_sound(line):
                (found.broken_assignments if variable else found.other_lines).append(number)


def _as_parsed(name: str, value: str, rest: str) -> _Variable:
    quoted = _QUOTED.match(rest)
    if not quoted:
        return _unquoted(name, value, rest)
    quote, written = quoted.groups()
    if quote == "`":
        # Quotes to Node, and a command to a shell.
        return _Variable(name, value, other_readings=[] if " " in written else [written])
    if quote == "'":
        # Most loaders know no escapes in single quotes.
        return _Variable(name, value, written) if "\\'" in written else _Variable(name, written, "", [value])
    as_node = written.replace("\\n", "\n").replace("\\r", "\r")
    as_shell = re.sub(r'\\([$`"\\])', r"\1", written)
    # A reading that is the written text itself is already known as a spelling.
    return _Variable(name, value, written, [reading for reading in (as_node, as_shell) if reading != written])


def _unquoted(name: str, value: str, rest: str) -> _Variable:
    # Node ends a value at any `#`, a shell at a space, and Docker at neither.
    readings = [value.partition("#")[0].strip(), *_shell_words(rest)[:1]]
    tail = rest[len(value) :].strip().removeprefix("#")
    if value and tail and " " not in tail and not is_weak(tail):
        readings.append(rest)
    if "$(" in value or "${" in value or value.startswith(("<", "{", "[")):
        return _Variable(name, value)
    if loosely := _LOOSELY_QUOTED.fullmatch(value):
        readings.append(loosely[2])
    return _Variable(name, value, other_readings=[reading for reading in readings if not is_weak(reading)])


def _as_typed(line: str) -> _Variable | None:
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
        return _Variable(name, "", other_readings=variable.other_readings[1:]) if is_prose else variable
    loosely = _LOOSELY_QUOTED.fullmatch(rest)
    written = loosely[2] if loosely else rest[1:]
    words = _shell_words(rest)
    if len(words) == 1:
        return _Variable(name, words[0], written)
    return _Variable(name, written, is_sloppy=rest[0] in written)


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
