"""The outline of an inline program: its calls and assignments, and where a value can get from one place in it.

One reading serves Python, JavaScript and the languages like them, since it needs only strings, brackets and `=`.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass

from coatcheck.masking.destinations.cargo import MARKER

STRING = r"""[fbr]{0,2}["'`]([^"'`\n]*)["'`]"""

_STRING_OR_COMMENT = re.compile(
    r"""(\"{3}|'{3}|`)(?:\\.|(?!\1).)*+\1|(["'])(?:\\.|(?!\2)[^\n])*+\2|(?<!\S)(?:#|//)[^\n]*""", re.DOTALL
)
_KEPT_IN_STRINGS = re.compile(rf"\{{[\w.]+\}}|{MARKER.pattern}|(.)", re.DOTALL)
_PUNCTUATION = re.compile(r"(?<![\w.])[\w.]*+\(|[()\[\]{};\n]")
_ASSIGNED = re.compile(r"\s*(?:const |let |var |my )?\$?(\w+)[^=(]*?\+?=(?![=>])")
_KEEPS_TEXT = re.compile("|dumps|stringify|format|str|join|dedent|dict|replace|replaceAll|sub|quote|b64encode|Template")
_COLLECTS = re.compile("append|push|update|set|insert|extend|setdefault")
_SEEKS = re.compile("replace|replaceAll|sub")
_STRING_ASSIGNED = re.compile(rf"\b(\w++)\s*=\s*(?:[\w.]*Path\()?(?:{STRING}|({MARKER.pattern}))(\)?\s*[/+])?")
# A method's result is the variable's text only for the methods of strings.
_USE = re.compile(r"(?<![\w.])\w++(?!\.(?!replace|format|strip|trim|encode|join|split)|\s*=(?!=))")
_MOST_USES = 50
_MOST_HOPS = 4


@dataclass(slots=True, repr=False, eq=False)
class CodeCall:
    receiver: str
    function: str
    start: int
    """Where its arguments begin."""
    outer: "CodeCall | None"


class CodeText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._outline = _STRING_OR_COMMENT.sub(_blanked, text)
        self._first_strings = {found[1]: found for found in reversed(list(_STRING_ASSIGNED.finditer(text)))}
        self._positions: dict[str, list[int]] = defaultdict(list)
        for use in _USE.finditer(self._outline):
            self._positions[use[0]].append(use.start())
        self.calls: list[CodeCall] = []
        self._statements = [0]
        self._changes = [0]
        self._innermost: list[CodeCall | None] = [None]
        """The call that is open from each of `_changes` on."""
        self._read()

    def calls_around(self, at: int) -> Iterator[CodeCall]:
        """Innermost first."""
        call = self._innermost[bisect_right(self._changes, at) - 1]
        while call:
            yield call
            call = call.outer

    def assigned_string(self, name: str) -> str | None:
        """The literal or marker that a variable's value begins with."""
        found = self._first_strings.get(name)
        return (found[2] or found[3]) if found else None

    def is_built_on(self, name: str) -> bool:
        """Whether more is joined to that literal, as in `Path("src") / name`."""
        return bool((found := self._first_strings.get(name)) and found[4])

    def uses_of_variable_at(self, at: int) -> list[int]:
        """Where the variable is used that the statement around a position assigns to."""
        statement = self._statements[bisect_right(self._statements, at) - 1]
        assigned = _ASSIGNED.match(self._outline, statement, at)
        return self._uses(assigned[1], at) if assigned else []

    def reaches(self, at: int, functions: Container[str]) -> bool:
        """Whether what stands at a position gets into one of the functions as text, directly or by variables."""
        seen, positions = {at}, [at]
        for _ in range(_MOST_HOPS):
            following = []
            for position in positions:
                if (onward := self._onward(position, functions)) is None:
                    return True
                following += [each for each in onward if each not in seen]
                seen.update(onward)
            positions = following
        return False

    def _onward(self, at: int, functions: Container[str]) -> list[int] | None:
        """Where a text goes next. None if it has arrived."""
        for call in self.calls_around(at):
            if call.function in functions:
                return None
            if _COLLECTS.fullmatch(call.function) and call.receiver:
                return self._uses(call.receiver.partition(".")[0], at)
            is_sought = _SEEKS.fullmatch(call.function) and "," not in self._outline[call.start : at]
            if is_sought or not _KEEPS_TEXT.fullmatch(call.function):
                return []
        return self.uses_of_variable_at(at)

    def _uses(self, name: str, after: int) -> list[int]:
        positions = self._positions.get(name, [])
        return positions[(start := bisect_right(positions, after)) : start + _MOST_USES]

    def _read(self) -> None:
        brackets: list[str] = []
        for found in _PUNCTUATION.finditer(self._outline):
            sign, current = found[0][-1], self._innermost[-1]
            if sign == "(":
                receiver, _, function = found[0][:-1].rpartition(".")
                self.calls.append(current := CodeCall(receiver, function, found.end(), current))
            if sign in "([{":
                # After `)`, a brace begins a block of statements.
                is_block = sign == "{" and self._outline[max(0, found.start() - 4) : found.start()].rstrip().endswith(
                    (")", "=>")
                )
                brackets.append(";" if is_block else sign)
            elif sign in ")]}" and brackets and brackets.pop() == "(" and current:
                current = current.outer
            if sign in ";\n{" and brackets[-1:] in ([], [";"]):
                self._statements.append(found.end())
            if current is not self._innermost[-1]:
                self._changes.append(found.end())
                self._innermost.append(current)


def _blanked(found: re.Match[str]) -> str:
    """A string or comment as spaces, but for its markers and the names that it interpolates."""
    return _KEPT_IN_STRINGS.sub(
        lambda piece: " " if piece[1] else piece[0].replace("{", " ").replace("}", " "), found[0]
    )
