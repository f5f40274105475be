"""Following a call's steps to every destination."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from pathlib import Path

from coatcheck.masking.destinations import loosening
from coatcheck.masking.destinations.cargo import TooIntricate
from coatcheck.masking.destinations.code import follow_code
from coatcheck.masking.destinations.programs import programs_by_name
from coatcheck.masking.destinations.shell import ShellTracer
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.masking.destinations.tools import ToolFields
from coatcheck.masking.destinations.trace import Process, Trace
from coatcheck.masking.destinations.variables import variable_text
from coatcheck.masking.syntax import HOLE, UNKNOWN, Reading
from coatcheck.masking.syntax.reader import Syntax
from coatcheck.masking.syntax.steps import Code, FileWrite, Script, Step, ToolField, Unread

_QUERY_LANGUAGES = (Syntax.SQL, Syntax.STANDARD_SQL, Syntax.MYSQL)
_VARIABLE = re.compile(r"\$(?:env:|\{)?(\w+)")


def trace_call(
    reading: Reading, surroundings: Surroundings, folder: Path, last_page: Callable[[], str | None]
) -> Trace:
    """`folder` is where the call starts."""
    trace = Trace(reading.holes, surroundings, last_page)
    for (_, tool), steps in groupby(reading.steps, lambda step: (step.call, step.tool)):
        _ToolTracer(trace, tool, list(steps), folder).follow_all()
    return trace


@cache
def network_signs() -> str:
    """A pattern for what shows that a text may reach a host or publish something."""
    names = (name for name, tables in programs_by_name().items() if any(table.sends for table in tables))
    return rf"://|/dev/(?:tcp|udp)/|\b(?:{'|'.join(names)}|fetch|socket|iwr|irm|Invoke-(?:WebRequest|RestMethod))\b"


class _ToolTracer:
    """Follows the steps of one call to one tool."""

    def __init__(self, trace: Trace, tool: str, steps: list[Step], folder: Path) -> None:
        self._folder = folder
        self._trace = trace
        self._steps = steps
        self._fields = ToolFields(trace, tool, [step for step in steps if isinstance(step, ToolField)])
        self._expansions: dict[str, str] = {}

    def follow_all(self) -> None:
        trace = self._trace
        trace.step = self._steps[0]
        hosts = self._fields.hosts()
        # Beside a command or a file, a field such as `description` is for the agent itself.
        acts_here = not hosts and any(isinstance(step, Script | FileWrite) for step in self._steps)
        writes_elsewhere = self._fields.writes_elsewhere()
        for step in self._steps:
            trace.step = step
            if isinstance(step, ToolField):
                if acts_here and not writes_elsewhere:
                    trace.marked(step.text)
                else:
                    self._fields.follow(step, hosts)
            elif isinstance(step, FileWrite) and not step.file:
                self._fields.follow(ToolField("content", step.text, tool=step.tool, path=step.path), hosts)
            elif isinstance(step, FileWrite) and writes_elsewhere:
                trace.publish(step.tool, trace.marked(step.text))
            else:
                self._follow_outermost(step, hosts)

    def _follow_outermost(self, step: Step, hosts: list[str]) -> None:
        trace = self._trace
        process = Process(self._folder, self._environment(), is_elsewhere=bool(hosts))
        texts = _texts_of(step)
        if isinstance(step, Code) and self._fields.types_into_page():
            self._fields.follow(ToolField("", step.text, tool=step.tool, path=step.path), hosts)
        trace.to_hosts(hosts, *map(trace.marked, texts))
        try:
            self._follow(step, process)
        except (TooIntricate, RecursionError):
            trace.to_unknown_host(*map(trace.marked, texts))

    def _environment(self) -> dict[str, str]:
        fields = (each for each in self._fields.fields if re.search(r"(?:^|\.)env\.\w+\Z", each.path))
        return {each.path.rpartition(".")[2]: self._trace.marked(each.text) for each in fields}

    def _follow(self, step: Step, process: Process) -> str:
        trace = self._trace
        if isinstance(step, Script | FileWrite) and step.cwd:
            process = process.child()
            process.folder = trace.paths(trace.marked(step.cwd), process)[0]
        if isinstance(step, Script):
            return ShellTracer(trace, process, self._follow, self._expansions).follow(step.commands)
        if isinstance(step, FileWrite):
            self._marked(step.old or "")
            text = self._marked(step.text) + self._moved_content(step, process)
            trace.to_file(self._marked(step.file), process, text, replaces=step.old is None)
        elif isinstance(step, Code) and step.language not in _QUERY_LANGUAGES:
            return follow_code(trace, process, self._marked(step.text))
        elif isinstance(step, Unread):
            self._follow_unread(self._marked(step.text), process)
        return UNKNOWN

    def _moved_content(self, step: FileWrite, process: Process) -> str:
        """A patch that moves a file may also take its secrets out. Any that it keeps are in its new text."""
        edits = (each for each in self._steps if isinstance(each, FileWrite) and each.file == step.file)
        if not step.source or any(HOLE.search(each.old or "") for each in edits):
            return ""
        return self._trace.content(self._marked(step.source), process)

    def _follow_unread(self, text: str, process: Process) -> None:
        loosening.check_text(self._trace, text)
        if re.search(network_signs(), text):
            variables = (variable_text(self._trace, process, name) for name in _VARIABLE.findall(text))
            self._trace.to_unknown_host(text, *filter(None, variables))

    def _marked(self, text: str) -> str:
        return self._trace.marked(text, lambda marker: self._expansions.get(marker, UNKNOWN))


def _texts_of(step: Step) -> list[str]:
    if isinstance(step, Script):
        return [text for command in step.commands for text in (*command.words, *command.inputs)]
    return [step.text] if isinstance(step, FileWrite | Code | Unread) else []
