"""The secrets in the text of a secret file: a file that is kept for them, such as `.env` or `~/.pgpass`.

Each *format* has a parser, which gives the file's *variables*: names with their values. `detect.variables` then
judges each one. A *plain* value is that of a variable which holds no secret.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from coatcheck.detect.detector import Detector
from coatcheck.detect.files.credentials import parse_key_file, parse_netrc, parse_pgpass
from coatcheck.detect.files.dotenv import parse_dotenv
from coatcheck.detect.files.settings import parse_assignments, parse_markup, parse_tree
from coatcheck.detect.files.variable import FileVariable, Parsed
from coatcheck.detect.known.weak import WeakValues
from coatcheck.detect.values import is_weak
from coatcheck.detect.variables import Origin, secrets_in_variable
from coatcheck.model.findings import Encoding, Secret, Spelling
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_bytes, to_text

_USER_AND_DATABASE = re.compile(r"://([\w.-]+):[^/]*@[^/]*(?:/([\w.-]+))?")


class Format(Enum):
    """How a secret file is written."""

    DOTENV = auto()
    SCRIPT = auto()
    """Assignments as in `.env`, among a shell's commands."""
    ASSIGNMENTS = auto()
    TREE = auto()
    MARKUP = auto()
    PGPASS = auto()
    NETRC = auto()
    KEY = auto()


_PARSERS = {
    Format.DOTENV: parse_dotenv,
    Format.SCRIPT: parse_dotenv,
    Format.ASSIGNMENTS: parse_assignments,
    Format.TREE: parse_tree,
    Format.MARKUP: parse_markup,
    Format.PGPASS: parse_pgpass,
    Format.NETRC: parse_netrc,
}


class Held(NamedTuple):
    """A secret's spelling, at its line."""

    spelling: Spelling
    line: int
    is_whole: bool
    """It is all of its variable's value, so that variable is the one to name it after."""


@dataclass(slots=True, repr=False)
class HeldSecrets:
    """What one file, or the environment, holds."""

    held: list[Held] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    """All of them. A name that is set again and again gets a number: `HOST`, `HOST_2`."""
    unread_lines: list[int] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How many lines hold a secret."""
        return len({each.line for each in self.held})


class SecretReader:
    """Reads one project's secret files, and learns its plain values from them."""

    def __init__(self, detector: Detector, settings: Settings, weak_values: WeakValues) -> None:
        self._detector, self._settings, self._weak_values = detector, settings, weak_values

    def read_file(self, text: str, file_name: str, file_format: Format, origin: Origin) -> HeldSecrets:
        is_dotenv = file_format in (Format.DOTENV, Format.SCRIPT)
        text = text if is_dotenv else re.sub(r"\r\n?", "\n", text)
        parsed = parse_key_file(text, file_name) if file_format is Format.KEY else _PARSERS[file_format](text)
        if file_format is Format.KEY and not parsed.variables and "-----" not in text:
            parsed = parse_assignments(text)
        found = self._judge(parsed, "env-file" if is_dotenv else "secret-file", origin, numbered=not is_dotenv)
        if not is_dotenv:
            values = {each.spelling.secret.value.strip() for each in found.held}
            found.held += [each for each in self._shaped(text) if each.spelling.secret.value not in values]
        other_lines = [] if file_format is Format.SCRIPT else parsed.other_lines
        found.unread_lines = sorted(parsed.broken_assignments + other_lines)
        return found

    def read_environment(self, environment: Mapping[str, str]) -> HeldSecrets:
        parsed = Parsed([FileVariable(name, value) for name, value in environment.items()])
        return self._judge(parsed, "environment", Origin.ENVIRONMENT, numbered=False)

    def _judge(self, parsed: Parsed, rule: str, origin: Origin, *, numbered: bool) -> HeldSecrets:
        found, times_set = HeldSecrets(), dict[str, int]()
        for variable in parsed.variables:
            spellings = self._spellings(variable, rule, origin)
            wholes = (variable.value.strip(), *variable.other_readings)
            found.held += [Held(each, variable.line, each.secret.value in wholes) for each in spellings]
            times_set[variable.name] = times = times_set.get(variable.name, 0) + 1
            name = f"{variable.name}_{times}" if numbered and times > 1 else variable.name
            if not variable.is_comment:
                found.variables[name] = value = variable.expanded or variable.value
                login = _USER_AND_DATABASE.search(value)
                self._weak_values.add_plain(filter(None, login.groups()) if login else [] if spellings else [value])
        found.held = [each._replace(spelling=self._weighed(each.spelling)) for each in found.held]
        return found

    def _spellings(self, variable: FileVariable, rule: str, origin: Origin) -> list[Spelling]:
        def secrets_in(text: str) -> list[Secret]:
            return secrets_in_variable(variable.name, text, rule, self._detector, self._settings, origin)

        value = variable.value
        secrets = secrets_in(value)
        encoding = Encoding.ESCAPED if variable.is_sloppy else Encoding.RAW
        spellings = [Spelling(each.value, each, encoding if each.value == value else Encoding.RAW) for each in secrets]
        if variable.written not in ("", value):
            spellings += [Spelling(variable.written, own, Encoding.ESCAPED) for own in secrets if own.value == value]
        for reading in dict.fromkeys([variable.expanded, *variable.other_readings]):
            others = _as_readings(secrets_in(reading), secrets) if reading and reading != value else []
            # What is left of a value that a loader cuts short may be an ordinary word.
            spellings += [Spelling(other.value, other) for other in others if not (secrets and is_weak(other.value))]
        return spellings

    def _weighed(self, spelling: Spelling) -> Spelling:
        return replace(spelling, secret=replace(spelling.secret, weak=self._weak_values.is_weak(spelling.secret.value)))

    def _shaped(self, text: str) -> Iterator[Held]:
        """What needs no name: a private key, a vendor's token, a URL's password."""
        data, line, counted = to_bytes(text), 1, 0
        for each in sorted(self._detector.scan(data, shaped_only=True), key=lambda each: each.start):
            line, counted = line + data.count(b"\n", counted, each.start), each.start
            value = each.value or to_text(data[each.start : each.end])
            secret = Secret(value, each.label or each.kind, str(each.kind), "secret-file")
            yield Held(self._weighed(Spelling(value, secret)), line, is_whole=False)


def _as_readings(others: list[Secret], secrets: list[Secret]) -> list[Secret]:
    """The secrets that another loader finds in a variable, each tied to the one that it reads differently."""
    own = {each.value: each for each in secrets}
    found = {each.value for each in others}
    missing = {each.as_listed.value for each in secrets} - found
    # With none missing, a new one came from a reference to another variable.
    meant = missing.pop() if len(missing) == 1 else ""
    return [own.get(each.value) or replace(each, reading_of=meant or each.reading_of) for each in others]
