"""Connection strings of keys and values: libpq's, ODBC's, JDBC's and ADO.NET's."""

import re
from collections.abc import Callable

from coatcheck.masking.syntax.holes import Holes, Spot
from coatcheck.masking.syntax.layers import Layer, Quoted, backslashed, escaped, escaping, refusing, unknown

_LIBPQ_KEY = r"(?:host|hostaddr|port|dbname|user|password|sslmode|sslpassword|application_name|connect_timeout)"
_LIBPQ_PAIR = re.compile(r"\s*([a-z_]+)\s*=\s*(?:'((?:[^'\\]|\\.)*+)'|((?:[^\s\\]|\\.)*+))")
_LIBPQ = re.compile(rf"\s*(?={_LIBPQ_KEY}\s*=)(?=.*\s{_LIBPQ_KEY}\s*=)(?:{_LIBPQ_PAIR.pattern})++\s*")
_PAIR = re.compile(r"""=[ ]*+(?:\{((?:[^}]|\}\})*+)\}|"((?:[^"]|"")*+)"|'((?:[^']|'')*+)'|([^;]*))""")
_SERVER_KEY = re.compile(
    r"(?:\A|[;=])\s*(?:server|data source|host|address|driver|dsn|provider|database|initial catalog|user id|uid)\s*=",
    re.I,
)
_ODBC_KEY = re.compile(r"(?:\A|[;=])\s*(?:driver|dsn|filedsn)\s*=", re.IGNORECASE)
_SQL_SERVER_URL = re.compile(r"(?:jdbc:)?sqlserver://[^;]*;")
_OTHER_DRIVER = re.compile(r"(?:jdbc:[^?;]*+|(?:mysql|pgsql|sqlsrv|oci):\w+=[^;]*);")
_ORACLE = re.compile(r"jdbc:oracle:\w+:[^@]+@")

_LIBPQ_ESCAPES = backslashed("\\'")
_IN_LIBPQ_QUOTES = escaping("a libpq connection string's quotes", _LIBPQ_ESCAPES)
_IN_BRACES = escaping("a connection string's braces", {"}": "}}"})
_IN_DOUBLE_QUOTES = escaping("a connection string's double quotes", {'"': '""'})
_IN_SINGLE_QUOTES = escaping("a connection string's single quotes", {"'": "''"})
_AS_ARGUMENT = "pass the password to the driver as an argument of its own"
_WITHOUT_ESCAPES = refusing("this driver's connection string", r"[;'\\\s]", _AS_ARGUMENT)


def read_connection_string(text: str, holes: Holes) -> bool:
    """False if the text is none."""
    if url := _SQL_SERVER_URL.match(text):
        _read_pairs(text[url.end() :], holes, _in_braces_if_needed, braces=True)
    elif _ORACLE.match(text):
        holes.push(text, unknown("an Oracle connection string", "#$", _AS_ARGUMENT))
    elif _OTHER_DRIVER.match(text):
        holes.push(text, _WITHOUT_ESCAPES)
    elif ";" in text and "\n" not in text.strip() and _SERVER_KEY.search(text) and re.match(r"[\w .:-]+=", text):
        is_odbc = bool(_ODBC_KEY.search(text))
        _read_pairs(text.strip(), holes, _in_braces_if_needed if is_odbc else _in_quotes_if_needed, braces=is_odbc)
    elif _LIBPQ.fullmatch(text):
        for _, quoted, bare in _LIBPQ_PAIR.findall(text):
            holes.push(quoted, _IN_LIBPQ_QUOTES)
            holes.push_each(bare, _in_libpq_word)
    else:
        return False
    return True


def _read_pairs(text: str, holes: Holes, unquoted: Callable[[Spot], Layer], *, braces: bool) -> None:
    """ODBC and JDBC quote with braces, and ADO.NET with quotes. To each, the other's are ordinary characters."""
    for pair in _PAIR.finditer(text):
        in_braces, in_double, in_single, bare = (group or "" for group in pair.groups())
        holes.push(in_braces, _IN_BRACES if braces else _WITHOUT_ESCAPES)
        holes.push(in_double, _WITHOUT_ESCAPES if braces else _IN_DOUBLE_QUOTES)
        holes.push(in_single, _WITHOUT_ESCAPES if braces else _IN_SINGLE_QUOTES)
        holes.push_each(bare.rstrip(), unquoted)


def _in_libpq_word(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if spot.is_alone and re.search(r"[\s'\\]", text):
            return Quoted(escaped(text, _LIBPQ_ESCAPES), "'", "'")
        return re.sub(r"[\s'\\]", r"\\\g<0>", text)

    return Layer("a libpq connection string", encode)


def _in_braces_if_needed(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not re.search(r"[;{}]|\A[\s=]|\s\Z", text):
            return text
        return spot.requoted(text, "", "{}", lambda piece: piece.replace("}", "}}"))

    return Layer("an ODBC or JDBC connection string", encode)


def _in_quotes_if_needed(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not re.search(r"""[;'"\x00-\x1f]|\A[\s=]|\s\Z""", text):
            return text
        return spot.requoted(text, "", '""', lambda piece: piece.replace('"', '""'))

    return Layer("an ADO.NET connection string", encode)
