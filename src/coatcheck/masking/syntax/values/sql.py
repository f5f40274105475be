"""SQL's literals. MySQL and its kin read backslashes in them as escapes, and the standard does not."""

import re

from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import COMMENT, Layer, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

_STATEMENT = re.compile(
    r"""\s*(?:(?:select\s(?:.*\sfrom\s|\s*(?:E?'|\w+\())|insert\s+(?:or\s+\w+\s+|ignore\s+)?into\s|update\s+\S+\s+set\s
    |delete\s+from\s|(?:alter|create)\s+(?:or\s+replace\s+)?(?:user|role|login|table|database|server|subscription|secret)\s
    |grant\s.*\sto\s|set\s+password\s|pragma\s+\w+\s*=|with\s+\w+\s+as\s*\(|do\s+\$))""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_PROGRAMS = {
    Syntax.MYSQL: re.compile(r"mysql|maria|clickhouse|snowflake|bigquery|tidb", re.IGNORECASE),
    Syntax.STANDARD_SQL: re.compile(r"sqlite|psycopg|postgre|psql|pgx|asyncpg|duckdb|mssql|\bpg\b|supabase", re.I),
}
_SIGNS = {
    Syntax.MYSQL: re.compile(r"`\w+`|'@'|\bauto_increment\b|\bengine\s*=|\bflush privileges\b|mysql", re.IGNORECASE),
    Syntax.STANDARD_SQL: re.compile(
        r"::\w|\$\w*\$|\b(?:role|user)\s+[\w\"]+\s+(?:\w+\s+){0,6}password\s+'|\bcreate (?:extension|login)\b"
        r"|\bpragma\b|\bautoincrement\b|\bon conflict\b|\bgen_salt\(|\bserial primary\b|^\\[a-z]|postgres|sqlite",
        re.IGNORECASE | re.MULTILINE,
    ),
}
_OTHER_TOKENS = (
    r"|(?P<comment>--[^\n]*|/\*.*?\*/)|(?P<tag>\$\w*\$)(?P<dollar>.*?)(?P=tag)|`(?P<backticks>[^`]*)`"
    r"|(?P<command>^[ \t]*[\\.][a-z!][^\n]*)|(?P<outside>\w+|.)"
)
_WITH_BACKSLASHES = r"'(?P<escaped>(?:[^'\\]|\\.|'')*+)'"
_STANDARD_TOKEN = re.compile(
    rf"""[Ee]{_WITH_BACKSLASHES}|'(?P<single>(?:[^']|'')*+)'|"(?P<double>(?:[^"]|"")*+)"{_OTHER_TOKENS}""",
    re.DOTALL | re.MULTILINE,
)
_MYSQL_TOKEN = re.compile(
    rf"""{_WITH_BACKSLASHES}|"(?P<escaped_double>(?:[^"\\]|\\.|"")*+)"|(?P<hash>#[^\n]*){_OTHER_TOKENS}""",
    re.DOTALL | re.MULTILINE,
)
_LINE_BREAKS = {"\n": "\\n", "\r": "\\r"}
_LAYERS = {
    "single": escaping("an SQL string", {"'": "''"}),
    "double": escaping("SQL's double quotes", {'"': '""'}),
    "escaped": escaping("an SQL string with escapes", {"'": "''", "\\": "\\\\", **_LINE_BREAKS}),
    "escaped_double": escaping("MySQL's double quotes", {'"': '""', "\\": "\\\\", **_LINE_BREAKS}),
    "backticks": escaping("an SQL name", {"`": "``"}),
    "comment": COMMENT,
    "hash": COMMENT,
    "command": unknown("a command of the database's client"),
    "outside": unknown("SQL, outside a string", "", "put single quotes around the placeholder"),
}
_IN_ANY_DIALECT = refusing(
    "SQL whose dialect is not known",
    r"\\",
    "name the database (postgres, sqlite or mysql) in a comment before the statement",
)


def is_statement(text: str) -> bool:
    """Whether a string is SQL with a quoted literal, rather than a sentence."""
    return ("'" in text or '"' in text or "$$" in text) and bool(_STATEMENT.match(text[:2000]))


def dialect_named_in(text: str) -> Syntax:
    """The dialect of the driver or the database that a program or a tool's name mentions."""
    return _only_one(_PROGRAMS, text)


def _only_one(signs: dict[Syntax, re.Pattern[str]], text: str) -> Syntax:
    found = [dialect for dialect, sign in signs.items() if sign.search(text)]
    return found[0] if len(found) == 1 else Syntax.SQL


def read_sql(text: str, reader: TextReader, dialect: Syntax = Syntax.SQL) -> None:
    holes = reader.holes
    dialect = _only_one(_SIGNS, text) if dialect is Syntax.SQL else dialect
    for token in (_MYSQL_TOKEN if dialect is Syntax.MYSQL else _STANDARD_TOKEN).finditer(text):
        kind = token.lastgroup or ""
        if not HOLE.search(body := token[kind]):
            continue
        if kind == "dollar":
            holes.push(body, _in_dollar_quotes(token["tag"]))
            reader.read(Syntax.STANDARD_SQL if "'" in body else Syntax.VALUE, body)
            continue
        holes.push(body, _LAYERS[kind])
        if kind in ("single", "double") and dialect is Syntax.SQL:
            holes.push(body, _IN_ANY_DIALECT)
        if kind in ("single", "escaped"):
            reader.value((unescape(body, holes) if kind == "escaped" else body).replace("''", "'"))


def _in_dollar_quotes(tag: str) -> Layer:
    return refusing(f"SQL's {tag} quotes", rf"{re.escape(tag)}|\$\Z|\A\$", "use another tag, such as $body$")
