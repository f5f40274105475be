"""Commands and programs that would loosen protection or reveal a value. Only the user may run those."""

import re

from coatcheck.masking.destinations.programs import ProgramCall
from coatcheck.masking.destinations.trace import Process, Trace

_OURS = re.compile(r"(?:.*/|-m)?coatcheck(?:\.cli|\[[\w,]+\]|[@=].*)?")
_LOOSENS = re.compile(r"vault (?:permit|allow|forget)\b|(?:restore|trust|uninstall|ui|audit resolve)\b|.*--reveal\b")
_STARTS_PROGRAM = ("-m", "--", "run", "exec")
_HARMLESS_OPTIONS = frozenset({"-h", "--help", "--revoke"})
_IN_CODE = re.compile(
    r"""coatcheck["',\s]+(?P<command>vault["',\s]+(?:permit|allow|forget)\b|(?:restore|trust)\b|[^\n;]*--reveal\b)"""
)
_RESTORING_IN_CODE = re.compile(r"\b(?:restore|reveal)\w*\(")
_IMPORTS_US = re.compile(r"\b(?:import|from) coatcheck\b")
_CHANGES_FILES = re.compile("(?:rm|mv|sqlite|git (?:rm|mv|checkout|restore)) ")
_SHOWS_FILES = re.compile("coatcheck|stat|file|less|more|bat|tree|du|realpath|readlink")


def check_command(trace: Trace, process: Process, invocation: ProgramCall, words: list[str]) -> None:
    """`words` are the program and its arguments, with their values filled in."""
    program, name = invocation.program, invocation.name.partition(" ")[0]
    started = (at for at, word in enumerate(words) if not at or words[at - 1] in _STARTS_PROGRAM or word[:2] == "-m")
    start = next((at for at in started if _OURS.fullmatch(words[at])), None)
    if start is not None and not (program.is_local or program.publishes):
        arguments = [word for word in words[start + 1 :] if word != "--"]
        if (found := _LOOSENS.match(" ".join(arguments))) and _HARMLESS_OPTIONS.isdisjoint(arguments):
            trace.loosens(_running(found[0]))
    runs_anything = not (program.is_local or program.publishes or _SHOWS_FILES.fullmatch(name))
    if not process.is_elsewhere and (runs_anything or _CHANGES_FILES.match(" ".join([name, *words[1:2], ""]))):
        for word in (*invocation.operands, *(value for _, value in invocation.options)):
            if word and "\n" not in word:
                _check_file(trace, process, word)


def _check_file(trace: Trace, process: Process, name: str) -> None:
    for path in filter(None, trace.paths(name, process)):
        if trace.surroundings.is_configuration(path):
            trace.loosens(f"change {trace.surroundings.name_of(path)}, which configures coatcheck")


def check_text(trace: Trace, text: str) -> None:
    """For a program that starts others, or a command that could not be read."""
    if found := _IN_CODE.search(text):
        trace.loosens(_running(" ".join(re.findall(r"[\w-]+", found["command"]))))


def check_imports(trace: Trace, code: str) -> None:
    if _IMPORTS_US.search(code) and _RESTORING_IN_CODE.search(code):
        trace.loosens("reveal values through coatcheck's library")


def _running(arguments: str) -> str:
    return "reveal values with `--reveal`" if arguments.endswith("--reveal") else f"run `coatcheck {arguments}`"
