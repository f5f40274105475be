"""INI files in their several dialects, and Java's properties."""

import re
from collections.abc import Callable
from functools import partial

from coatcheck.masking.syntax.escapes import as_utf16_escapes, unescape
from coatcheck.masking.syntax.holes import HOLE, Spot
from coatcheck.masking.syntax.layers import (
    COMMENT,
    CONTROL,
    Layer,
    Quoted,
    Unwritable,
    backslashed,
    escaped,
    escaping,
    refusing,
    unknown,
)
from coatcheck.masking.syntax.reader import TextReader

_SETTING = re.compile(r"(?P<name>[^=]*|[^:]*)[=:][ \t]*(?P<value>.*)")
_QUOTED = re.compile(r"""(["'])(.*)\1""")
_OUTSIDE = unknown("an INI file, outside a value", "@+/", "include the whole line, from its name on")
_LOST_IN_ANY = rf"[{CONTROL}\x85\u2028\u2029]|\A\s|\s\Z"
_OPTION_ESCAPES = backslashed('\\"') | {"\n": "\\n", "\t": "\\t"}

_PROPERTY_LINE = re.compile(r"(?P<comment>[ \t]*[#!][^\n]*)|(?:[^\\\n]|\\.)+", re.DOTALL)
_PROPERTY = re.compile(r"[ \t]*((?:[^\s=:\\]|\\.)*+)[ \t]*[=:]?[ \t]*(.*)", re.DOTALL)
_PROPERTY_NAME = unknown("a property's name", "@%+,/", "include the whole line, from its name on")


def read_ini(text: str, reader: TextReader, layer_for: Callable[[str, Spot], Layer]) -> None:
    """`layer_for` gets the quote around a value, and a hole in it."""
    for line in filter(HOLE.search, text.split("\n")):
        setting = _SETTING.fullmatch(line.rstrip())
        if line.lstrip().startswith(("#", ";")):
            reader.holes.push(line, COMMENT)
        elif not setting or HOLE.search(setting["name"]):
            reader.holes.push(line, _OUTSIDE)
        else:
            quoted = _QUOTED.fullmatch(setting["value"])
            quote, value = (quoted[1], quoted[2]) if quoted else ("", setting["value"])
            reader.holes.push_each(value, partial(layer_for, quote))
            reader.value(value)


def in_raw_ini(_quote: str, _spot: Spot) -> Layer:
    return refusing("an INI value", _LOST_IN_ANY)


def in_interpolated_ini(_quote: str, _spot: Spot) -> Layer:
    """As Python's configparser reads it by default."""
    return escaping("an INI value", {"%": "%%"}, _LOST_IN_ANY)


def in_any_ini(quote: str, _spot: Spot) -> Layer:
    """For a file whose reader is not known. They disagree on `%`, on comments after a value, and on quotes."""
    in_quotes = rf"|[\\{quote}]|\$\{{" if quote else r"""|\s[#;]|\A[#;"']|\\\Z"""
    return refusing(f"an INI value{f' in {quote} quotes' * bool(quote)}", f"{_LOST_IN_ANY}|%{in_quotes}")


def in_option_file(quote: str, spot: Spot) -> Layer:
    """MySQL, git and npm read the same escapes between double quotes."""

    def encode(text: str) -> str | Quoted:
        if re.search(rf"(?!\n)[{CONTROL}]|\$\{{", text):
            raise Unwritable
        if quote == '"':
            return escaped(text, _OPTION_ESCAPES)
        if not re.search(r"""[\\'\n]""" if quote else r"""[\\#;"'\n\t]|\A\s|\s\Z""", text):
            return text
        if "\\" in spot.before + spot.after:
            raise Unwritable("put double quotes around the whole value")
        return spot.requoted(text, quote * 2, '""', lambda piece: escaped(piece, _OPTION_ESCAPES))

    return Layer(f"an option's value{f' in {quote} quotes' * bool(quote)}", encode)


def read_properties(text: str, reader: TextReader) -> None:
    holes = reader.holes
    for line in _PROPERTY_LINE.finditer(text):
        if line["comment"]:
            holes.push(line[0], COMMENT)
        elif setting := _PROPERTY.match(line[0]):
            holes.push(setting[1], _PROPERTY_NAME)
            reader.value(unescape(holes.push(setting[2], _PROPERTY_VALUE), holes))


def _as_property(text: str) -> str:
    if re.search(r"\$\{.*\}", text):
        raise Unwritable  # Spring and Maven would look it up, and Java itself would not.
    # Only ASCII reads the same as Latin-1 and as UTF-8.
    text = escaped(text, {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
    return re.sub(r"\A[ =:]", r"\\\g<0>", re.sub(r"[^ -~]", lambda match: as_utf16_escapes(match[0]), text))


_PROPERTY_VALUE = Layer("a property's value", _as_property)
