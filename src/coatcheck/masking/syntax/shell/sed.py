"""sed's arguments and scripts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import HOLE, Holes
from coatcheck.masking.syntax.layers import Layer, Unwritable, backslashed, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import TextReader
from coatcheck.masking.syntax.shell.options import OPERAND, options
from coatcheck.masking.syntax.shell.stream_edits import StreamEdit
from coatcheck.masking.syntax.steps import Command

_BRACKETS = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]"
_ADDRESS = re.compile(
    rf"/(?P<pattern>(?:{_BRACKETS}|[^/\\\n]|\\.)*+)/I?|\\(?P<delimiter>.)(?P<other>(?:(?!(?P=delimiter))[^\\\n]|\\.)*+)"
    r"(?P=delimiter)I?"
)
_SUBSTITUTION = re.compile(
    rf"s(?P<delimiter>[^\\\n])(?P<pattern>(?:{_BRACKETS}|(?!(?P=delimiter))[^\\\n]|\\.)*+)(?P=delimiter)"
    r"(?P<replacement>(?:(?!(?P=delimiter))[^\\\n]|\\.)*+)(?P=delimiter)[gpiImM0-9]*(?![ew])",
    re.DOTALL,
)
_TEXT = re.compile(r"[aic][ \t]*(?:\\\n?)?((?:[^\\\n]|\\.)*+)", re.DOTALL)
_SIMPLE = re.compile(r"[\s;{}!,$~+0-9dDgGhHnNpPqQxz=]+|[:btT][ \w]*")

_UNKNOWN = unknown("this sed command", "@%=:", "use an s command")
_ADDED_TEXT = escaping("the text of sed's a, i or c", backslashed("\\\n"))
_START_OF_TEXT = refusing("the start of sed's a, i or c", r"\A[\s\\]", "use an s command")


def read_sed(command: Command, reader: TextReader) -> None:
    words = command.argv[1:]
    in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in words)
    # BSD's `-i` takes a suffix that is usually empty, and GNU's an attached one.
    words = [re.sub(r"\A(-[nErsuz]*)i.*", r"\1n", word) for word in words if word]
    parsed = list(options(words, "-[ef]|--expression|--file"))
    scripts = [value for option, value in parsed if option in ("-e", "--expression")]
    files = [value for option, value in parsed if option == OPERAND and value != ".bak"]
    if not scripts and not any(option in ("-f", "--file") for option, _ in parsed):
        scripts, files = files[:1], files[1:]
    extended = any(option in ("-E", "-r", "--regexp-extended") for option, _ in parsed)
    _Script(reader.holes, extended, StreamEdit.of(command, files, reader, in_place=in_place)).read("\n".join(scripts))


def line_edits(script: str) -> list[tuple[str, str | None]] | None:
    """Each pattern with its replacement, which is None if the line is deleted or the replacement is no fixed text.

    None for a script that does anything but `s/…/…/` and `/…/d`.
    """
    edits: list[tuple[str, str | None]] = []
    rest = script.strip()
    while rest:
        if command := _SUBSTITUTION.match(rest):
            is_fixed = not re.search(r"[&\\]", command["replacement"])
            edits.append((command["pattern"], command["replacement"] if is_fixed else None))
            rest = rest[command.end() :]
        elif (command := _ADDRESS.match(rest)) and rest[command.end() :].startswith("d"):
            edits.append((command["pattern"] or "", None))
            rest = rest[command.end() + 1 :]
        else:
            return None
        rest = rest.lstrip("; \n")
    return edits


@dataclass(frozen=True, slots=True, repr=False)
class _Script:
    holes: Holes
    extended: bool
    edit: StreamEdit

    def read(self, script: str) -> None:
        holes, at = self.holes, 0
        while HOLE.search(script, at):
            if command := _SIMPLE.match(script, at):
                pass
            elif command := _ADDRESS.match(script, at):
                self._pattern(command["pattern"] or command["other"] or "", command["delimiter"] or "/")
            elif command := _SUBSTITUTION.match(script, at):
                self._substitution(command["pattern"], command["replacement"], command["delimiter"])
            elif command := _TEXT.match(script, at):
                holes.push(holes.push(command[1], _ADDED_TEXT)[:1], _START_OF_TEXT)
                self.edit.add_line(unescape(command[1], holes))
            else:
                holes.push(script[at:], _UNKNOWN)
                return
            at = command.end()

    def _pattern(self, pattern: str, delimiter: str) -> None:
        flavour = patterns.EXTENDED if self.extended else patterns.BASIC

        def encode(text: str) -> str:
            if delimiter in text and (delimiter in "^]" or delimiter.isalnum()):
                raise Unwritable("use another delimiter")
            # After a backslash, a delimiter such as `|` would be an operator to some seds.
            written = f"[{delimiter}]" if delimiter in "|+?.*$(){}[<>'`" else "\\" + delimiter
            return written.join(flavour.apply(piece).text for piece in text.split(delimiter))

        self.edit.search(pattern)
        patterns.read_pattern(pattern, self.holes, Layer(f"{flavour.name} of sed", encode))

    def _substitution(self, pattern: str, replacement: str, delimiter: str) -> None:
        self._pattern(pattern, delimiter)
        unwritable = re.escape(delimiter) if delimiter == "&" or delimiter.isalnum() else ""
        table = backslashed("\\&\n" + delimiter)
        self.holes.push(replacement, escaping("sed's replacement", table, unwritable, "use another delimiter"))
        self.edit.substitute(pattern if self.extended else as_extended(pattern), list(self._pieces(replacement)))

    def _pieces(self, replacement: str) -> Iterator[str | int]:
        for group, text in re.findall(r"(&|\\[0-9])|((?:[^&\\]|\\[^0-9])+)", replacement):
            yield int(group[1:] or 0) if group else unescape(text.replace("\\\n", "\n"), self.holes)


def as_extended(basic: str) -> str:
    """A basic regular expression, written as an extended one."""

    def piece(match: re.Match[str]) -> str:
        text = match[0]
        if text[-1] not in "(){}|+?" or text.startswith("["):
            return text
        return text[1] if len(text) == 2 else "\\" + text

    return re.sub(rf"{_BRACKETS}|\\?.", piece, basic)
