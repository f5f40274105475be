"""What `echo` and `printf` print, and the layers that they add."""

import re

from coatcheck.masking.syntax.holes import HOLE, UNKNOWN, Hole, Holes
from coatcheck.masking.syntax.layers import (
    AFTER_BACKSLASH,
    Layer,
    backslashed,
    escaped,
    escaping,
    impossible,
    refusing,
)
from coatcheck.masking.syntax.steps import Command

_ECHO_OPTION = re.compile(r"-[neE]+")
_ECHO_ESCAPE = r"\\(?:[\\abcefnrtvxuUE0-7]|\Z)"
_FORMAT_PIECE = re.compile(r"%[-+ #0-9.*]*.?|\\.?|[^%\\]+", re.DOTALL)
_CUT_ESCAPE = re.compile(rf"(?<!\\)(?:\\\\)*+\\({HOLE.pattern})")
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\\\": "\\", '\\"': '"', "\\'": "'", "%%": "%"}
_MAX_FORMAT_PIECES = 100_000

_USE_PRINTF = "use printf %s"
_WITH_ESCAPES = escaping("text whose escapes are read", backslashed("\\"))
_ECHOED = Layer("the text of echo", lambda text: text)
_ECHOED_BY_ANY_SHELL = refusing("the text of the shell's own echo", _ECHO_ESCAPE, _USE_PRINTF)
_FIRST_ECHOED = refusing("the first word of echo", r"\A-[neE]*\Z", _USE_PRINTF)
_DIRECTIVE = impossible("a directive of printf", "pass the placeholder as an argument for %s")
_FORMAT = escaping("the format of printf", {"\\": "\\\\", "%": "%%"})
_FORMAT_START = Layer(_FORMAT.name, lambda text: re.sub(r"\A-", r"\\055", escaped(text, {"\\": "\\\\", "%": "%%"})))


def printed(command: Command) -> str | None:
    """What `echo` or `printf` prints; None for any other program."""
    if command.program == "echo":
        options, operands = _echo_arguments(command.argv)
        text = " ".join(operands)
        return re.sub(r"\\.", lambda match: _ESCAPES.get(match[0], match[0]), text) if "e" in options else text
    if command.program == "printf":
        # What `%q` prints is quoted already.
        return "".join(UNKNOWN if directive == "%q" else text for directive, text in _formatted(command.argv))
    return None


def push_printing(command: Command, holes: Holes) -> None:
    if command.program == "printf":
        _push_printf(command.argv, holes)
    elif command.program == "echo":
        _push_echo(command, holes)


def _push_echo(command: Command, holes: Holes) -> None:
    options, operands = _echo_arguments(command.argv)
    text = " ".join(operands)
    if operands and HOLE.fullmatch(operands[0]):
        holes.push(operands[0], _FIRST_ECHOED)
    if "e" in options:
        _push_escapes(text, holes, _WITH_ESCAPES)
    elif "/" in command.argv[0]:
        return
    elif (word := holes.adjustment(command.argv[0])) and "builtin" not in command.wrappers:
        # The `echo` of zsh and sh reads backslashes as escapes, and that of bash does not. The program never does.
        depths = [(hole, len(hole.layers)) for hole in holes.within(text)]
        holes.push(text, _ECHOED)
        is_cut = bool(_CUT_ESCAPE.search(text))
        word.rewrite = lambda: "env echo" if _has_escapes(depths, is_cut) else "echo"
    else:
        holes.push(text, _ECHOED_BY_ANY_SHELL)


def _has_escapes(depths: list[tuple[Hole, int]], is_cut: bool) -> bool:
    texts = [text for hole, depth in depths if (text := hole.entering(depth))]
    return bool(texts) and (is_cut or any(re.search(_ECHO_ESCAPE, text) for text in texts))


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
        # The format is used again for the remaining operands, but a hole has only one stack of layers.
        pieces = [HOLE.sub(UNKNOWN, piece) for piece in pieces]


def _push_printf(argv: list[str], holes: Holes) -> None:
    template, _ = _printf_arguments(argv)
    for directive, text in _formatted(argv):
        holes.push(directive, _DIRECTIVE)
        if directive.endswith("b"):
            _push_escapes(text, holes, _WITH_ESCAPES)
    start = 1 if HOLE.match(template) else 0
    holes.push(template[:start], _FORMAT_START)
    _push_escapes(template[start:], holes, _FORMAT)


def _push_escapes(text: str, holes: Holes, layer: Layer) -> None:
    holes.push("".join(_CUT_ESCAPE.findall(text)), AFTER_BACKSLASH)
    holes.push(text, layer)
