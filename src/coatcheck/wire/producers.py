"""What produced a tool's result, as one line for detection: `op read …/password` explains the bare word it prints."""

import re
import shlex
from collections.abc import Iterable

from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, ToolCallPart
from coatcheck.model.jsonio import Json, JsonObject

# Names of arguments are compared in lower case and without separators.
_COMMAND = re.compile(r"(?:shell|bash|terminal|full)?(?:cmd|command)(?:s|line|string)?|argv|chars")
_PATH = re.compile(r"(?:target|absolute|relative|notebook)?(?:file|path|filepath|filename)s?|uri")
_READS_FILE = re.compile(r"read|view|(?:get|open|cat).?file", re.IGNORECASE)
_SHELL_FLAG = re.compile(r"-l?c")
_SCRIPT_CALLS_TOOLS = re.compile(r"\btools[.\[]")
_COMMAND_IN_SCRIPT = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_LONGEST_WORD = 200
_LONGEST_END = 1000
_KEPT_CALLS = 500


def producer_of(tool: str, arguments: Json) -> str:
    """The command line that a call ran, or the path that it read, or else the tool's name and short arguments."""
    line = _of_object(tool, arguments) if isinstance(arguments, dict) else _of_text(tool, arguments)
    # It is looked at with each text of the result, so a long script is cut to its two ends.
    return line if len(line) <= 2 * _LONGEST_END else f"{line[:_LONGEST_END]}\n{line[-_LONGEST_END:]}"


class RecentCalls:
    """Finds the call behind each result of a transcript that is read a batch at a time."""

    def __init__(self) -> None:
        self._producers: dict[str, str] = {}

    def producers(self, entries: Iterable[Entry]) -> dict[int, str]:
        """By the `id` of each part that is a call or a result. The entries may be in either order of time."""
        parts = [part for entry in entries for part in entry.parts if isinstance(part, ToolCallPart)]
        calls = {id(part): producer_of(part.name, part.arguments) for part in parts if part.arguments is not None}
        latest = {part.id: calls[id(part)] for part in reversed(parts) if id(part) in calls} | self._producers
        producers = {}
        for part in parts:
            if id(part) in calls:
                latest.pop(part.id, None)
                latest[part.id] = calls[id(part)]
            producers[id(part)] = latest.get(part.id, "")
        self._producers = dict(list(latest.items())[-_KEPT_CALLS:])
        return producers


def _of_text(tool: str, script: Json) -> str:
    if not isinstance(script, str):
        return tool
    if not _SCRIPT_CALLS_TOOLS.search(script):
        return script
    literals = [match[2] for match in _COMMAND_IN_SCRIPT.finditer(script)]
    return "\n".join(map(_unescaped, literals)) or script


def _unescaped(literal: str) -> str:
    text = jsonio.loads_or_none(f'"{literal}"')
    return text if isinstance(text, str) else _ESCAPE.sub(lambda match: match[1].replace("n", "\n"), literal)


def _of_object(tool: str, arguments: JsonObject) -> str:
    named = {key.replace("_", "").replace("-", "").lower(): value for key, value in arguments.items() if value}
    paths = [path for name, value in named.items() if _PATH.fullmatch(name) for path in _strings(value)]
    if paths and (_READS_FILE.search(tool) or named.get("command") == "view"):
        return paths[0] if len(paths) == 1 else shlex.join(["cat", *paths])
    for name, value in named.items():
        if _COMMAND.fullmatch(name) and (words := _strings(value)):
            if isinstance(value, str):
                return " ".join([value, *map(shlex.quote, _strings(named.get("args")))])
            return "\n".join(words) if name.endswith("s") else _of_argv(words)
    words = [word for value in named.values() for word in _strings(value) if len(word) <= _LONGEST_WORD]
    return shlex.join([tool, *words])


def _of_argv(argv: list[str]) -> str:
    match argv:
        case [shell, flag, script] if shell.endswith("sh") and _SHELL_FLAG.fullmatch(flag):
            return script
    return shlex.join(argv)


def _strings(value: Json) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
