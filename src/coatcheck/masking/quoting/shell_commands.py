"""A command as the shell would run it, and what `echo`, `printf` and `cat` print."""

import re
from dataclasses import dataclass, field

from coatcheck.masking.quoting.holes import MARKER, MARKERS, UNKNOWN, Holes

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^]]*\])?\+?=")
_ECHO_OPTION = re.compile(r"-[neE]+")
_ECHO_ESCAPE = re.compile(r"\\(?:[\\abcefnrtvxuUE0-7]|\Z)")
_FORMAT_PIECE = re.compile(r"%[-+ #0-9.*]*.?|\\.?|[^%\\]+", re.DOTALL)
_CUT_ESCAPE = re.compile(rf"(?<!\\)(?:\\\\)*+\\({MARKER})")
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\\\": "\\", '\\"': '"', "\\'": "'", "%%": "%"}
_MAX_FORMAT_PIECES = 100_000


@dataclass(slots=True, repr=False, eq=False)
class Command:
    """Its texts are what the program receives: the shell's quotes are gone."""

    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """Here-documents and here-strings."""
    file: str | None = None
    """Where its standard output is redirected."""
    pipe: "Command | None" = None
    group: "Command | None" = None
    """The braces, parentheses or loop around it, whose redirections apply to it too."""
    captured: bool = False
    """What it prints is part of another command's word."""

    def argv(self) -> list[str]:
        start = next((at for at, word in enumerate(self.words) if not ASSIGNMENT.match(word)), len(self.words))
        return self.words[start:]


def program_name(word: str, holes: Holes) -> str:
    if MARKERS.fullmatch(word) and holes[word].spelling is None:
        return holes[word].text
    return word.rpartition("/")[2]


def printed(argv: list[str], holes: Holes) -> str | None:
    """What `echo` or `printf` prints; None for any other program."""
    name = program_name(argv[0], holes) if argv else ""
    if name == "echo":
        options, operands = _echo_arguments(argv)
        text = " ".join(operands)
        return re.sub(r"\\.", lambda match: _ESCAPES.get(match[0], match[0]), text) if "e" in options else text
    if name == "printf":
        return "".join(text for _, text in _formatted(argv))
    return None


def protect_from_printing(argv: list[str], holes: Holes) -> bool:
    """Escape the values for `echo -e` and `printf`. True if it takes an `echo` that reads no escapes."""
    name = program_name(argv[0], holes) if argv else ""
    if name == "printf":
        _protect_from_printf(argv, holes)
    elif name == "echo":
        options, operands = _echo_arguments(argv)
        text = " ".join(operands)
        if "e" in options:
            _double_backslashes(text, holes)
        elif "/" not in argv[0]:
            return bool(_CUT_ESCAPE.search(text)) or any(_ECHO_ESCAPE.search(hole.text) for hole in holes.within(text))
    return False


def _echo_arguments(argv: list[str]) -> tuple[str, list[str]]:
    start = next((at for at in range(1, len(argv)) if not _ECHO_OPTION.fullmatch(argv[at])), len(argv))
    return "".join(argv[1:start]), argv[start:]


def _printf_arguments(argv: list[str]) -> tuple[str, list[str]]:
    rest = argv[3:] if argv[1:2] == ["-v"] else argv[1:]
    rest = rest[1:] if rest[:1] == ["--"] else rest
    return (rest[0], rest[1:]) if rest else ("", [])


def _formatted(argv: list[str]) -> list[tuple[str, str]]:
    """Each piece that `printf` prints, after the directive that took it from the operands, if one did."""
    template, operands = _printf_arguments(argv)
    pieces = _FORMAT_PIECE.findall(template)
    output: list[tuple[str, str]] = []
    waiting = operands[::-1]
    while True:
        for piece in pieces:
            if piece.startswith("%") and piece != "%%":
                output.append((piece, waiting.pop() if waiting else ""))
            else:
                output.append(("", _ESCAPES.get(piece, piece)))
        if not waiting or len(waiting) == len(operands) or len(output) > _MAX_FORMAT_PIECES:
            return output + [("%s", operand) for operand in reversed(waiting)]
        # The format is used again for the remaining operands, but a hole is settled only once.
        pieces = [MARKERS.sub(UNKNOWN, piece) for piece in pieces]


def _protect_from_printf(argv: list[str], holes: Holes) -> None:
    template, _ = _printf_arguments(argv)
    for directive, text in _formatted(argv):
        for hole in holes.within(directive):
            hole.refuse("the value follows a % in printf's format; pass it as an argument for %s")
        if directive.endswith("b"):
            _double_backslashes(text, holes)
    _double_backslashes(template, holes)
    for hole in holes.within(template):
        hole.text = hole.text.replace("%", "%%")
    for hole in holes.within(template[:1]):
        if hole.text.startswith("-"):
            hole.text = "\\055" + hole.text[1:]


def _double_backslashes(text: str, holes: Holes) -> None:
    if match := _CUT_ESCAPE.search(text):
        holes[match[1]].refuse("the value follows a backslash that would be read as an escape")
    for hole in holes.within(text):
        hole.text = hole.text.replace("\\", "\\\\")
