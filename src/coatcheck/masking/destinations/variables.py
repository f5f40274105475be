"""The value of a variable: from the line, the environment or a secret file."""

import re
from collections.abc import Iterator, Mapping

from coatcheck.masking.destinations.cargo import FromFile, FromVariable
from coatcheck.masking.destinations.trace import Process, Trace

_REFERENCE = re.compile(r"\$\{(\w+)\}")


def variable_text(trace: Trace, process: Process, name: str, *, only_exported: bool = False) -> str | None:
    """None if it is not set. Unless `only_exported`, a secret file counts even if the call does not load it: an
    earlier call, direnv or the program itself may."""
    if name in process.variables:
        return process.variables[name]
    if process.is_elsewhere:
        return None
    if name == "PWD":
        return str(process.folder) if process.folder else None
    for variables in _places(trace, process, only_exported):
        if name in variables:
            return trace.markers.of_value(value := _interpolated(variables[name], variables), FromVariable(name, value))
    return None


def all_variables(trace: Trace, process: Process) -> str:
    """What printing the environment shows."""
    names = [*process.variables, *trace.surroundings.variables().get(None, ())]
    values = (variable_text(trace, process, name) or "" for name in names)
    return "\n".join([trace.markers.of_unknown(map(FromFile, process.sourced)), *values])


def _places(trace: Trace, process: Process, only_exported: bool) -> Iterator[Mapping[str, str]]:
    known = trace.surroundings.variables()
    for path in (*reversed(process.sourced), None):
        yield known.get(path, {})
    if not only_exported:
        folder = process.folder or trace.surroundings.folder
        files = filter(None, known)
        for path in sorted(files, key=lambda file: (file.parent != folder, file.name != ".env", len(str(file)))):
            yield known[path]


def _interpolated(value: str, variables: Mapping[str, str]) -> str:
    return _REFERENCE.sub(lambda reference: variables.get(reference[1], reference[0]), value)
