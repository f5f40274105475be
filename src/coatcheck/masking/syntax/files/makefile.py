"""Makefiles: recipes, which a shell reads after make, and variables, which are followed into the recipes."""

import re

from coatcheck.masking.syntax.holes import HOLE, UNKNOWN
from coatcheck.masking.syntax.layers import COMMENT, Layer, Quoted, Unwritable, escaping, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

_LINE = re.compile(r"(?:\\\n|[^\n])+")
_ASSIGNMENT = re.compile(
    r"(?:[^:=#]*:(?![:=]))?\s*(?P<export>(?:override\s+)?export\s+)?(?:override\s+)?(?P<name>[\w.-]+)\s*"
    r"(?P<operator>[:?+!]{0,3})=[ \t]*(?P<value>(?:\\.|[^#\\])*+)(?P<comment>.*)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"\$(?:\((?P<round>(?:[^()]|\([^()]*\))*+)\)|\{(?P<curly>[^{}]*)\}|(?P<short>.))", re.DOTALL)
_EXPORT = re.compile(r"(?m)^(?:export(?:[ \t]+([\w. \t-]+))?|\.EXPORT_ALL_VARIABLES:)[ \t]*$")
_LONGEST_VALUE = 20_000

_OUTSIDE = unknown("this part of a Makefile", "@+/", "put the placeholder in a variable or a recipe")
_RECIPE = escaping("a Makefile's recipe", {"$": "$$"}, r"[\r\n]")


def _as_variable(text: str) -> Quoted:
    if re.search(r"[\r\n]", text):
        raise Unwritable
    # Backslashes escape each other only before a `#`. An empty reference keeps an edge from being dropped or joined.
    escaped = re.sub(r"(\\*)#", r"\1\1\\#", text.replace("$", "$$"))
    return Quoted(escaped, "$()" * text[0].isspace(), "$()" * text.endswith(("\\", " ", "\t")))


_VARIABLE = Layer("a Makefile's variable", _as_variable)


def read_makefile(text: str, reader: TextReader) -> None:
    _Makefile(reader).read(text)


class _Makefile:
    def __init__(self, reader: TextReader) -> None:
        self._reader, self._holes = reader, reader.holes
        self._values: dict[str, str] = {}

    def read(self, text: str) -> None:
        holes = self._holes
        exports = [names.split() for names in _EXPORT.findall(text)]
        recipes, assigned = [], []
        for line in _LINE.findall(text):
            if line.startswith("\t"):
                recipes.append(holes.push(line, _RECIPE).lstrip("\t @+-"))
            elif line.lstrip().startswith("#"):
                holes.push(line, COMMENT)
            elif (assignment := _ASSIGNMENT.fullmatch(line)) and not HOLE.search(line, 0, assignment.start("value")):
                holes.push(assignment["comment"], COMMENT)
                name, value = assignment["name"], self._expanded(holes.push(assignment["value"], _VARIABLE))
                if assignment["operator"] == "!":
                    self._reader.read(Syntax.SHELL, value)
                elif HOLE.search(value):
                    self._values[name] = value if len(value) <= _LONGEST_VALUE else UNKNOWN
                    assigned.append((value, assignment["export"] or any(name in each or not each for each in exports)))
            else:
                holes.push(line, _OUTSIDE)
        for recipe in recipes:
            if HOLE.search(command := self._expanded(recipe)):
                self._reader.read(Syntax.SHELL, command)
        for value, is_exported in assigned:
            if not any(hole.uses for hole in holes.within(value)):
                self._reader.value(value)
            elif is_exported:
                self._reader.value(holes.used(value))

    def _expanded(self, text: str) -> str:
        def expand(reference: re.Match[str]) -> str:
            name = reference[reference.lastgroup or ""]
            self._holes.push(name, _OUTSIDE)
            return "$" if name == "$" else self._holes.used(self._values.get(name, UNKNOWN))

        return _REFERENCE.sub(expand, text)
