"""A script that a call both writes and runs. It is followed like the same text given inline."""

import re
from pathlib import Path
from typing import NamedTuple

from coatcheck.masking.destinations.cargo import MARKER
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.syntax import read_script
from coatcheck.masking.syntax.files.names import syntax_of_file
from coatcheck.masking.syntax.reader import Syntax
from coatcheck.masking.syntax.shell.wrappers import SHELLS
from coatcheck.masking.syntax.steps import Code, Step, Substitution

_SOURCES = frozenset({".", "source"})
_INTERPRETER = re.compile(r"python[\d.]*|pypy3?|node|bun|deno|tsx|ts-node|ruby|php|perl|go")
# With these, the first operand is only checked, or is no script.
_NOT_RUN_BY_SHELL = frozenset({"-n", "-c"})
_NOT_RUN_BY_INTERPRETER = frozenset({"--check", "-l", "-m", "-c", "-e"})
_CODE = (Syntax.PYTHON, Syntax.JAVASCRIPT, Syntax.TYPESCRIPT, Syntax.RUBY, Syntax.PHP, Syntax.PERL, Syntax.GO)


class ScriptRun(NamedTuple):
    path: Path
    arguments: list[str]


def script_run_by(trace: Trace, process: Process, name: str, argv: list[str], wrappers: list[str]) -> ScriptRun | None:
    """The file that a command runs, if the call has written it."""
    if not trace.written or process.is_elsewhere:
        return None
    if name in SHELLS | _SOURCES or _INTERPRETER.fullmatch(name):
        operands = [word for word in argv[1:] if word != "run" and not word.startswith("-")]
        options = argv[1 : argv.index(operands[0], 1)] if operands else []
        not_run = _NOT_RUN_BY_SHELL if name in SHELLS else _NOT_RUN_BY_INTERPRETER
        named = operands[:1] if not_run.isdisjoint(options) else []
    else:
        # `uv run` takes a script's bare name.
        named = argv[:1] if "/" in trace.markers.expanded(argv[0]) or "uv" in wrappers else []
    written = [path for each in named for path in trace.paths(each, process) if path and path in trace.written]
    return ScriptRun(written[0], argv[argv.index(named[0]) + 1 :]) if written else None


def steps_of(trace: Trace, script: Path, program: str, expansions: dict[str, str]) -> list[Step]:
    """A step cannot hold our markers, so each becomes an expansion whose text is added to `expansions`."""

    def as_expansion(marker: re.Match[str]) -> str:
        expansion = trace.holes.add_expansion(Substitution([]))
        expansions[expansion] = marker[0]
        return expansion

    text = MARKER.sub(as_expansion, trace.written[script].lstrip("\n"))
    syntax = syntax_of_file(script.name, text)
    if program not in SHELLS | _SOURCES and (syntax in _CODE or _INTERPRETER.fullmatch(program)):
        return [Code(syntax or Syntax.OTHER_CODE, text)]
    return read_script(text, trace.holes)
