"""Reads the files in which a secret has a position and no name: `.pgpass`, `.netrc` and key files."""

import re
from pathlib import PurePath

from coatcheck.detect.files.variable import HOST, FileVariable, Parsed
from coatcheck.detect.names import Grade, grade_name
from coatcheck.detect.values import is_random

_PGPASS_FIELD = r"((?:\\.|[^:\\])*+)"
_PGPASS_LINE = re.compile(":".join([_PGPASS_FIELD] * 5))
_ESCAPE = re.compile(r"\\(.)")
# The standard library's `netrc` gives no lines, and refuses a whole file for one word that it does not know.
_NETRC_PAIR = re.compile(r"""(?<!\S)(machine|login|account|password)\s+(?:"((?:\\.|[^"\\])*+)"|(\S+))""")
_NETRC_NAMES = {"machine": HOST, "login": "USER", "account": "NETRC_PASSWORD", "password": "NETRC_PASSWORD"}


def parse_pgpass(text: str) -> Parsed:
    """https://www.postgresql.org/docs/current/libpq-pgpass.html"""
    parsed = Parsed()
    for number, line in enumerate(text.split("\n"), 1):
        is_comment = line.lstrip().startswith("#")
        # A comment may hold an old entry, but also the legend of the fields.
        if (fields := _PGPASS_LINE.match(line.lstrip("# ").rstrip())) and fields[2] != "port":
            for name, written in zip((HOST, "PORT", "DATABASE", "USER", "PGPASSWORD"), fields.groups(), strict=True):
                value = _ESCAPE.sub(r"\1", written)
                parsed.variables.append(FileVariable(name, value, written, line=number, is_comment=is_comment))
        elif line.strip() and not is_comment:
            parsed.other_lines.append(number)
    return parsed


def parse_netrc(text: str) -> Parsed:
    parsed, line, counted = Parsed(), 1, 0
    # A comment may hold an old entry, but also prose about passwords.
    text = re.sub(r"(?m)^[ \t]*#(?![ \t]*(?:machine |login \S+$|password \S+$)).*", "", text)
    for pair in _NETRC_PAIR.finditer(text):
        line, counted = line + text.count("\n", counted, pair.end()), pair.end()
        keyword, quoted, bare = pair.groups()
        value = bare or _ESCAPE.sub(r"\1", quoted)
        parsed.variables.append(FileVariable(_NETRC_NAMES[keyword], value, quoted or "", line=line))
    return parsed


def parse_key_file(text: str, file_name: str) -> Parsed:
    """A file whose one line is its value, named after the file. A private key of many lines is found by its shape."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) != 1 or "-----" in text:
        return Parsed()
    (number, value), name = lines[0], PurePath(file_name).name.removesuffix(".txt").strip(".")
    is_named = grade_name(name) >= Grade.CLEAR and not name.endswith(".key")
    return Parsed([FileVariable(name, value, line=number)] if is_named or is_random(value) else [])
