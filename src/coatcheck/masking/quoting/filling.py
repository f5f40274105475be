"""From placeholders to holes, and from settled holes to the arguments that the tool gets."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from coatcheck.masking.quoting.arguments import quote_arguments
from coatcheck.masking.quoting.holes import Hole, Holes, UncertainQuoting, is_plain, without_markers
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Encoding, Spelling
from coatcheck.model.jsonio import Json

_ROOT = "input"
_JOINS_WHAT_FOLLOWS = re.compile(r"(?:\\|\$\{?\w*:?)\Z")
_LOOK_BEHIND = 80
_ADJUSTABLE = re.compile(
    r"((?:(?<![\w\\$/.-])|(?<=\\n))echo(?= )|(?:(?<![^\n])|(?<=\\n))@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@)"
)
_DELIMITER = re.compile(r"<<-?[ \t]*+([^\s;&|<>()]+)")
_SHORTEST_PART = 8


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
    """What was written in place of the placeholders, as it stands in the arguments."""


def fill(call: ToolCall, find: Callable[[str], list[Insertion]]) -> Filled:
    """Replace the placeholders that `find` reports. Raises `UncertainQuoting`, and never changes the call."""
    template = _Template(find)
    try:
        marked = _map_strings(call.arguments, "", template.mark)
        if template.holes:
            quote_arguments(call.name, marked, template.holes)
        return Filled(_map_strings(call.arguments, "", template.render), template.written())
    except RecursionError:
        raise UncertainQuoting(_ROOT, "the arguments are nested too deeply") from None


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
            raise UncertainQuoting(inner, "two keys would become the same")
        changed[new_key] = _map_strings(item, inner, change)
    return changed


class _Template:
    """The call's strings in pieces. They are rendered in the order in which they were marked."""

    def __init__(self, find: Callable[[str], list[Insertion]]) -> None:
        self.holes = Holes()
        self._find = find
        self._strings: list[list[str | Hole]] = []
        self._rendered = 0

    def mark(self, text: str, path: str) -> str:
        insertions = sorted(self._find(text), key=lambda insertion: insertion.start)
        words = _DELIMITER.findall(text) if insertions else []
        delimiters = {re.sub(r"\\n.*|[\\'\"]", "", word) for word in words}
        delicate = [it.spelling.text in delimiters or not _needs_no_care(text, it) for it in insertions]
        adjustable = any(delicate)
        pieces: list[str | Hole] = []
        marked: list[str] = []

        def keep(between: str) -> None:
            for index, piece in enumerate(_ADJUSTABLE.split(between) if adjustable else [between]):
                hole = Hole(piece, path, None) if index % 2 else None
                pieces.append(hole or piece)
                marked.append(self.holes.add(hole) if hole else without_markers(piece))

        at = 0
        for insertion, needs_care in zip(insertions, delicate, strict=True):
            keep(text[at : insertion.start])
            hole = Hole(insertion.spelling.text, path, insertion.spelling)
            pieces.append(hole)
            marked.append(self.holes.add(hole) if needs_care else hole.text)
            at = insertion.end
        keep(text[at:])
        self._strings.append(pieces)
        return "".join(marked)

    def render(self, _text: str, _path: str) -> str:
        self._rendered += 1
        return "".join(piece if isinstance(piece, str) else piece.text for piece in self._strings[self._rendered - 1])

    def written(self) -> list[Spelling]:
        found = (
            spelling
            for pieces in self._strings
            for piece in pieces
            if isinstance(piece, Hole) and piece.spelling
            for spelling in _as_written(piece.text, piece.spelling)
        )
        return list(dict.fromkeys(found))


def _needs_no_care(text: str, insertion: Insertion) -> bool:
    """Even a plain value changes its meaning after a backslash or a `$NAME`, and digits do before a redirection."""
    spelling = insertion.spelling
    return (
        is_plain(spelling.text)
        and spelling.encoding is not Encoding.ESCAPED
        and not _JOINS_WHAT_FOLLOWS.search(text, max(0, insertion.start - _LOOK_BEHIND), insertion.start)
        and not (spelling.text.isdigit() and text.startswith(("<", ">"), insertion.end))
    )


def _as_written(text: str, spelling: Spelling) -> list[Spelling]:
    secret = spelling.secret
    if text == spelling.text:
        return [spelling]
    if text == secret.value:
        return [Spelling(text, secret)]
    # An escaped spelling stands for the whole value, which a piece or an encoding of it must never do.
    encoding = Encoding.ESCAPED if spelling.encoding is Encoding.RAW else spelling.encoding
    lines = [line.strip() for line in text.split("\n")] if "\n" in text else []
    parts = [Spelling(line, secret, Encoding.PART) for line in lines if len(line) >= _SHORTEST_PART]
    return [Spelling(text, secret, encoding), *parts]
