"""From a call's placeholders to holes and steps, and from there to the arguments that the tool gets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from coatcheck.masking.syntax.arguments import read_arguments
from coatcheck.masking.syntax.files.changes import Originals, read_change, read_search
from coatcheck.masking.syntax.holes import Adjustment, Hole, Holes, UncertainQuoting, is_plain, without_markers
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.registry import READERS
from coatcheck.masking.syntax.steps import Step, Unread
from coatcheck.masking.syntax.values.urls import leave_urls_as_shown, wants_percent_encoding
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Encoding, Spelling
from coatcheck.model.jsonio import Json

_ROOT = "input"
_TOO_DEEP = "its arguments are nested too deeply. Send them in a flatter form."
_ADJUSTABLE = re.compile(
    r"((?:(?<![\w\\$/.-])|(?<=\\n))echo(?= )|(?:(?<![^\n])|(?<=\\n))@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)"
)
_SHORTEST_PART = 8

_Piece = str | Hole | Adjustment


@dataclass(frozen=True, slots=True, repr=False)
class Insertion:
    """A placeholder's span of characters, and what it stands for."""

    start: int
    end: int
    spelling: Spelling


@dataclass(frozen=True, slots=True, repr=False)
class Filled:
    arguments: Json
    written: list[Spelling]
    """Each form that the values took on their way out, without the quotes that were added around it."""


def read_call(call: ToolCall, find: Callable[[str], list[Insertion]]) -> "Reading":
    """Read a call in which `find` reports the placeholders. It does no I/O, and never changes the call."""
    return Reading(call, find)


def read_script(text: str, holes: Holes) -> list[Step]:
    """The steps of a shell script that holds no hole. Its expansions are added to `holes`."""
    return TextReader(holes, READERS).read(Syntax.SHELL, text)


class Reading:
    def __init__(self, call: ToolCall, find: Callable[[str], list[Insertion]]) -> None:
        self.holes = Holes()
        self._call, self._find = call, find
        self._reader = TextReader(self.holes, READERS)
        self._strings: list[list[_Piece]] = []
        """The call's strings in pieces, in the order in which `_map_strings` visits them."""
        self._refusal: UncertainQuoting | None = None
        self.steps: list[Step] = []
        try:
            self.steps = read_arguments(call.name, _map_strings(call.arguments, "", self._mark), self._reader)
        except (RecursionError, UncertainQuoting) as error:
            self._refusal = error if isinstance(error, UncertainQuoting) else UncertainQuoting(_ROOT, _TOO_DEEP)
            self.steps = [Unread("", tool=call.name, path=_ROOT)]

    def fill(self, originals: Originals) -> Filled:
        """The arguments with the values in them. Raises `UncertainQuoting`."""
        if self._refusal:
            raise self._refusal
        try:
            for search in self._reader.searches:
                read_search(search, self.holes, originals)
            while self._reader.changes:
                read_change(*self._reader.changes.pop(0), originals)
            leave_urls_as_shown(self.holes, originals.results)
            written = [piece for pieces in self._strings for piece in pieces if isinstance(piece, Hole)]
            for hole in written:
                hole.encode()
            rendered = map(_render, self._strings)
            arguments = _map_strings(self._call.arguments, "", lambda _text, _path: next(rendered))
        except RecursionError:
            raise UncertainQuoting(_ROOT, _TOO_DEEP) from None
        return Filled(arguments, list(dict.fromkeys(spelling for hole in written for spelling in _spellings(hole))))

    def _mark(self, text: str, path: str) -> str:
        insertions = sorted(self._find(text), key=lambda insertion: insertion.start)
        adjusts = any(not is_plain(each.spelling.text + each.spelling.secret.value) for each in insertions)
        pieces: list[_Piece] = []
        at = 0
        for insertion in insertions:
            pieces += _own_words(text[at : insertion.start], adjusts)
            pieces.append(hole := Hole(insertion.spelling, path, text[insertion.start : insertion.end]))
            if hole.is_percent_encoded and wants_percent_encoding(text[at : insertion.start]):
                hole.keep_percent_encoding()
            at = insertion.end
        pieces += _own_words(text[at:], adjusts)
        self._strings.append(pieces)
        return "".join(map(self._marked, pieces))

    def _marked(self, piece: _Piece) -> str:
        if isinstance(piece, str):
            return without_markers(piece)
        return self.holes.add(piece) if isinstance(piece, Hole) else self.holes.add_adjustment(piece)


def _own_words(text: str, adjusts: bool) -> list[_Piece]:
    """Strings, with an adjustment between each two."""
    pieces = _ADJUSTABLE.split(text) if adjusts else [text]
    return [Adjustment(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def _map_strings(value: Json, path: str, change: Callable[[str, str], str]) -> Json:
    if isinstance(value, str):
        return change(value, path or _ROOT)
    if isinstance(value, list):
        return [_map_strings(item, f"{path}[{index}]", change) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    changed = {}
    for key, item in value.items():
        inner = f"{path}.{key}" if path else key
        new_key = change(key, inner)
        if new_key in changed:
            raise UncertainQuoting(inner, f"the key `{inner}` would become the same as another. Leave one out.")
        changed[new_key] = _map_strings(item, inner, change)
    return changed


def _render(pieces: list[_Piece]) -> str:
    texts = [_text_of(piece) for piece in pieces]
    for at, piece in enumerate(pieces):
        if isinstance(piece, Hole) and any(replaces := piece.stages[-1].replaces):
            before, after = replaces
            if not (texts[at - 1].endswith(before) and texts[at + 1].startswith(after)):
                piece.refuse("needs other quotes than those around it: write the whole setting in one piece, unquoted")
            texts[at - 1], texts[at + 1] = texts[at - 1].removesuffix(before), texts[at + 1].removeprefix(after)
    return "".join(texts)


def _text_of(piece: _Piece) -> str:
    if isinstance(piece, Adjustment):
        return piece.rewrite() if piece.rewrite else piece.text
    return piece.stages[-1].text if isinstance(piece, Hole) else piece


def _spellings(hole: Hole) -> Iterator[Spelling]:
    for use in hole.uses if hole.kept is None else ():
        yield from _spellings(use)
    yield from (stage.spelling for stage in hole.stages)
    last = hole.stages[-1].spelling
    if "\n" in last.text and last.text not in (hole.spelling.text, last.secret.value):
        lines = map(str.strip, last.text.split("\n"))
        yield from (Spelling(line, last.secret, Encoding.PART) for line in lines if len(line) >= _SHORTEST_PART)
