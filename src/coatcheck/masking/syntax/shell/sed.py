"""sed's scripts. With `-i`, what a command writes also gets the syntax of the file that it edits."""

import re
from dataclasses import dataclass

import re2

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.holes import HOLE, RUN_TIME, UNKNOWN, Holes
from coatcheck.masking.syntax.layers import AFTER_BACKSLASH, Layer, Unwritable, backslashed, escaped, escaping, unknown
from coatcheck.masking.syntax.reader import FileChange, TextReader
from coatcheck.masking.syntax.shell.options import OPERAND, options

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
_MOST_CHANGES = 20

_UNKNOWN = unknown("this sed command", "@%=:", "use an s command")
_ADDED_TEXT = Layer(
    "the text of sed's a, i or c", lambda text: re.sub(r"\A\s", r"\\\g<0>", escaped(text, backslashed("\\\n")))
)


def read_arguments(words: list[str], reader: TextReader) -> None:
    in_place = any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in words)
    # BSD's `-i` takes a suffix that is usually empty, and GNU's an attached one.
    words = [re.sub(r"\A(-[nErsuz]*)i.*", r"\1n", word) for word in words if word]
    parsed = list(options(words, "-[ef]|--expression|--file"))
    scripts = [value for option, value in parsed if option in ("-e", "--expression")]
    files = [value for option, value in parsed if option == OPERAND and value != ".bak"]
    if not scripts and not any(option in ("-f", "--file") for option, _ in parsed):
        scripts, files = files[:1], files[1:]
    extended = any(option in ("-E", "-r", "--regexp-extended") for option, _ in parsed)
    _Script(reader, extended, files if in_place else []).read("\n".join(scripts))


@dataclass(frozen=True, slots=True, repr=False)
class _Script:
    reader: TextReader
    extended: bool
    edited: list[str]

    def read(self, script: str) -> None:
        holes, at = self.reader.holes, 0
        while HOLE.search(script, at):
            if command := _SIMPLE.match(script, at):
                pass
            elif command := _ADDRESS.match(script, at):
                self._pattern(command["pattern"] or command["other"] or "", command["delimiter"] or "/")
            elif command := _SUBSTITUTION.match(script, at):
                self._substitution(command["pattern"], command["replacement"], command["delimiter"])
            elif command := _TEXT.match(script, at):
                self._write(_unescaped(holes.push(command[1], _ADDED_TEXT), holes) + "\n")
            else:
                holes.push(script[at:], _UNKNOWN)
                return
            at = command.end()

    def _pattern(self, pattern: str, delimiter: str) -> None:
        holes = self.reader.holes
        flavour = patterns.EXTENDED if self.extended else patterns.BASIC

        def encode(text: str) -> str:
            if delimiter in text and (delimiter in "^]" or delimiter.isalnum()):
                raise Unwritable("use another delimiter")
            # After a backslash, a delimiter such as `|` would be an operator to some seds.
            written = f"[{delimiter}]" if delimiter in "|+?.*$(){}[<>'`" else "\\" + delimiter
            return written.join(flavour.apply(piece).text for piece in text.split(delimiter))

        for hole in holes.within(pattern):
            # A pattern has to match what stands in the file.
            hole.as_read = bool(self.edited)
        patterns.read_pattern(pattern, holes, Layer(f"{flavour.name} of sed", encode))

    def _substitution(self, pattern: str, replacement: str, delimiter: str) -> None:
        holes = self.reader.holes
        self._pattern(pattern, delimiter)
        unwritable = re.escape(delimiter) if delimiter == "&" or delimiter.isalnum() else ""
        table = backslashed("\\&\n" + delimiter)
        holes.push(replacement, escaping("sed's replacement", table, unwritable, "use another delimiter"))
        text = _unescaped(replacement, holes)
        if not self.edited:
            self.reader.value(text)
        for file in self.edited:
            used = holes.used(replacement) if len(self.edited) > 1 else replacement
            change = _Substitution(_as_re2(pattern, self.extended, holes), used, holes)
            self.reader.change(FileChange(file, _unescaped(used, holes), "", change.results))

    def _write(self, text: str) -> None:
        if self.edited:
            self.reader.change(FileChange(self.edited[0], text, ""))
        else:
            self.reader.value(text)


@dataclass(frozen=True, slots=True, repr=False)
class _Substitution:
    pattern: str
    replacement: str
    holes: Holes

    def results(self, text: str) -> list[str]:
        """The file's text after the substitution, for each of its first matches."""
        settings = re2.Options()
        settings.log_errors = False
        settings.never_nl = True
        try:
            matches = list(re2.finditer("(?m)" + self.pattern, text, settings))[:_MOST_CHANGES]
        except (re2.error, UnicodeError):
            return []
        return [
            text[: match.start()]
            + _unescaped(self.holes.used(self.replacement), self.holes, [match[0], *match.groups()])
            + text[match.end() :]
            for match in matches
        ]


def _unescaped(text: str, holes: Holes, groups: list[str | None] | None = None) -> str:
    def piece(match: re.Match[str]) -> str:
        character = holes.push(match[1] or "0", AFTER_BACKSLASH)
        if not character.isdigit():
            return {"n": "\n", "t": "\t"}.get(character, character)
        return (groups[int(character)] or "") if groups and int(character) < len(groups) else UNKNOWN

    return re.sub(r"\\(.)|&", piece, text, flags=re.DOTALL)


def _as_re2(pattern: str, extended: bool, holes: Holes) -> str:
    def piece(match: re.Match[str]) -> str:
        text = match[0]
        if HOLE.match(text):
            return str(re2.escape(holes[text].spelling.text))
        if RUN_TIME.match(text):
            return ".*"
        if extended or text[-1] not in "(){}|+?" or text.startswith("["):
            return text
        return text[1] if len(text) == 2 else "\\" + text

    return re.sub(rf"{_BRACKETS}|\\?.", piece, pattern)
