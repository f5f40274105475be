"""Following a placeholder through a shell's variables to the words that use it."""

import re

from coatcheck.masking.syntax.holes import EXPANSION, HOLE, Holes
from coatcheck.masking.syntax.shell import quotes
from coatcheck.masking.syntax.shell.wrappers import ASSIGNMENT
from coatcheck.masking.syntax.steps import Command, Variable

_DECLARES = frozenset({"export", "local", "declare", "typeset", "readonly"})
# A value that doubles with each assignment is soon not worth following.
_LONGEST_VALUE = 20_000
_LONGEST_PATH = 1024


class Variables:
    """The variables of one script whose values hold holes."""

    def __init__(self, holes: Holes, *, outlive_script: bool) -> None:
        self._holes = holes
        self._outlive_script = outlive_script
        self._values: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        """The values without holes."""
        self._assigned: list[tuple[str, str]] = []
        self._exported: set[str] = set()

    def expanded(self, word: str) -> str:
        """The word with the holes that its variables and their defaults bring."""
        return EXPANSION.sub(self._expand, word)

    def file_name(self, word: str) -> str:
        """The word with the variables that the script has set to ordinary text."""

        def expand(marker: re.Match[str]) -> str:
            variable = self._holes.expansion(marker[0])
            if not isinstance(variable, Variable) or variable.modifier:
                return marker[0]
            return self._texts.get(variable.name) or variable.default or marker[0]

        return EXPANSION.sub(expand, word)

    def _expand(self, marker: re.Match[str]) -> str:
        variable = self._holes.expansion(marker[0])
        if not isinstance(variable, Variable):
            return marker[0]
        if variable.name in self._values and variable.modifier != "+":
            if variable.modifier:
                # What is cut from the value or replaced in it must be the value itself.
                self._exported.add(variable.name)
            value = self._holes.used(self._values[variable.name])
            return self._holes.push(value, quotes.SPLIT) if variable.splits else value
        default = self.expanded(variable.default)
        return default if HOLE.search(default) else marker[0]

    def declared_by(self, command: Command) -> bool:
        """Take note of a command that only sets variables. False for any other."""
        if command.program == "set" and re.search(r"-\w*a|allexport", " ".join(command.argv[1:])):
            self._outlive_script = True
        if command.argv and command.program not in _DECLARES:
            return False
        for word in command.words:
            assignment = ASSIGNMENT.match(word)
            name, value = (assignment[1], word[assignment.end() :]) if assignment else (word, "")
            if command.program == "export" or "-x" in command.argv:
                self._exported.add(name)
            if assignment:
                self._values.pop(name, None)
                self._texts[name] = "" if HOLE.search(value) else self.file_name(value)[-_LONGEST_PATH:]
            if HOLE.search(value):
                self._assigned.append((name, value))
                if len(value) <= _LONGEST_VALUE:
                    self._values[name] = value
        return True

    def values_read_elsewhere(self) -> list[str]:
        """The values that nothing in the script uses, and a further use of those that others can read."""
        values = []
        for name, value in self._assigned:
            if not any(hole.uses for hole in self._holes.within(value)):
                values.append(value)
            elif self._outlive_script or name in self._exported:
                values.append(self._holes.used(value))
        return values
