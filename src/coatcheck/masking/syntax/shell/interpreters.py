"""Programs that take code in their arguments or their input: interpreters, and the clients of databases."""

import re
from dataclasses import dataclass

from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.shell.options import OPERAND, options
from coatcheck.masking.syntax.shell.stream_edits import StreamEdit
from coatcheck.masking.syntax.source.perl import read_perl
from coatcheck.masking.syntax.steps import Code, Command, Step

_SCRIPT_FILE = re.compile(r"[\w./-]+\.(?:py|[cm]?[jt]s|rb|pl|php|lua)|-m")


@dataclass(frozen=True, slots=True)
class _Interpreter:
    language: Syntax
    code: str
    """A pattern for the options that take code."""
    valued: str = "(?!)"
    """A pattern for its other options that take a value."""
    runs_scripts: bool = True
    """What follows its first operand belongs to that script."""

    def is_code(self, option: str) -> bool:
        return bool(re.fullmatch(self.code, option))


_POSTGRES = _Interpreter(Syntax.STANDARD_SQL, "-c|--command", "-[dfFhLoOpPRTUv]", False)
_MYSQL = _Interpreter(Syntax.MYSQL, "-e|--execute|-q|--query", "-[DhPSu]", False)
_EMBEDDED_SQL = _Interpreter(Syntax.STANDARD_SQL, "(?!)", runs_scripts=False)
_NODE = _Interpreter(Syntax.JAVASCRIPT, "-e|--eval|--print", "-r|--require|--import|--input-type")
INTERPRETERS = {
    **dict.fromkeys(["python", "pypy", "ipython"], _Interpreter(Syntax.PYTHON, "-c", "-[WX]")),
    **dict.fromkeys(["node", "nodejs"], _NODE),
    **dict.fromkeys(["bun", "tsx", "ts-node", "deno"], _Interpreter(Syntax.TYPESCRIPT, "-e|--eval|--print")),
    **dict.fromkeys(["mongo", "mongosh"], _Interpreter(Syntax.JAVASCRIPT, "--eval", "-[pu]", False)),
    **dict.fromkeys(["psql", "pgcli"], _POSTGRES),
    **dict.fromkeys(["mysql", "mariadb", "clickhouse-client"], _MYSQL),
    **dict.fromkeys(["cqlsh", "cockroach"], _Interpreter(Syntax.STANDARD_SQL, "-e|--execute", "-[pu]", False)),
    "sqlcmd": _Interpreter(Syntax.STANDARD_SQL, "-[qQ]", "-[SUPdio]", False),
    **dict.fromkeys(["sqlite", "duckdb"], _EMBEDDED_SQL),
    "ruby": _Interpreter(Syntax.RUBY, "-e", "-[rI]"),
    "perl": _Interpreter(Syntax.PERL, "-[eE]", "-[MmI]"),
    "php": _Interpreter(Syntax.PHP_CODE, "-r|--execute", "-[dc]"),
    **dict.fromkeys(["lua", "Rscript", "osascript", "julia", "elixir"], _Interpreter(Syntax.OTHER_CODE, "-e|--eval")),
    "expect": _Interpreter(Syntax.OTHER_CODE, "-c"),
}
_DATA = (Syntax.VALUE, Syntax.YAML, Syntax.COMPOSE)


def read_code(syntax: Syntax, text: str, reader: TextReader) -> list[Step]:
    steps = reader.read(syntax, text)
    return steps if syntax in (Syntax.SHELL, *_DATA) else [Code(syntax, text)]


def takes_code(name: str, words: list[str]) -> bool:
    """Whether the arguments have an option such as Python's `-c`."""
    interpreter = INTERPRETERS.get(name)
    return interpreter is not None and any(interpreter.is_code(option) for option, _ in _parsed(interpreter, words))


def language_of_input(name: str, words: list[str]) -> Syntax:
    has_script = "-" not in words and "shell" not in words and any(map(_SCRIPT_FILE.fullmatch, words))
    if has_script or takes_code(name, words):
        return Syntax.VALUE
    return Syntax.PHP if name == "php" else INTERPRETERS[name].language


def read_interpreter(command: Command, words: list[str], reader: TextReader) -> list[Step]:
    interpreter = INTERPRETERS[command.program]
    parsed = _parsed(interpreter, words)
    if interpreter.language is Syntax.PERL and ("-p", "") in parsed:
        return _read_perl_filter(command, parsed, reader)
    code = []
    for option, value in parsed:
        # SQLite and DuckDB take a file, and then statements.
        if interpreter.is_code(option) or (interpreter is _EMBEDDED_SQL and " " in value):
            code.append(value)
        else:
            reader.value(value)
    return read_code(interpreter.language, "\n".join(code), reader) if code else []


def _parsed(interpreter: _Interpreter, words: list[str]) -> list[tuple[str, str]]:
    # What follows MySQL's `-p` in the same word is a password, and what follows Perl's `-i` a suffix.
    attached = r"-p.+" if interpreter is _MYSQL else "(?!)"
    if interpreter.language is Syntax.PERL:
        words = [re.sub(r"\A(-\w*i)[.~].*", r"\1", word) for word in words]
    words = ["--" if word == "-m" and interpreter.runs_scripts else word for word in words]
    data = [(OPERAND, word) for word in words if re.fullmatch(attached, word)]
    rest = [word for word in words if not re.fullmatch(attached, word)]
    return [*options(rest, f"{interpreter.code}|{interpreter.valued}", until_operand=interpreter.runs_scripts), *data]


def _read_perl_filter(command: Command, parsed: list[tuple[str, str]], reader: TextReader) -> list[Step]:
    code = "\n".join(value for option, value in parsed if option in ("-e", "-E"))
    files = [value for option, value in parsed if option == OPERAND]
    in_place = ("-i", "") in parsed
    read_perl(code, reader, StreamEdit.of(command, files, reader, in_place=in_place))
    return [Code(Syntax.PERL, code)]
