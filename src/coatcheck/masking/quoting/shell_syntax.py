"""Reading a shell script: its commands, with their words unquoted, and the place of each hole.

A syntax tree would not do: the layers inside need each word as the program receives it, and backticks and
here-documents have to be read a second time after a first unescaping, as the shell does.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from coatcheck.masking.quoting import shell_places as places
from coatcheck.masking.quoting.holes import MARKER, MARKERS, MAX_NESTING, UNKNOWN, Holes, Unreadable
from coatcheck.masking.quoting.shell_commands import Command, printed
from coatcheck.masking.quoting.shell_places import Place

_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
_REDIRECTION = re.compile(r"(\d*+|&)(<<<|<<-|<<|>>|>\||<>|[<>]&|[<>](?!\())")
_SEPARATOR = re.compile(r"&&|\|\||\|&?|;;?&?|&")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_ORDINARY = re.compile(rf"[^\s;&|<>()'\"\\$`{{}}{MARKER[1:-1]}]+|.", re.DOTALL)
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])")
_JOINED_HOLE = re.compile(rf"(:?)({MARKER})")
_DEFAULT = re.compile(r"\$\{(?:[A-Za-z0-9_]+|[@*]):?[-=+?]")
_OPENERS = frozenset({"{", "if", "while", "until", "for", "select", "case"})
_CLOSERS = {"}": "{", "fi": "if", "done": "while until for select", "esac": "case"}
_CONNECTIVES = frozenset({"then", "else", "elif", "do", "!"})
_AS_VARIABLE = places.impossible("a placeholder is a value, not a variable's name; drop the $ before it")


@dataclass(slots=True, repr=False)
class Script:
    holes: Holes
    typed: bool
    """It is typed into an interactive shell."""
    commands: list[Command] = field(default_factory=list)
    steps: list[Callable[[], None]] = field(default_factory=list)
    """They quote the holes, innermost place first."""

    def place(self, text: str, place: Place) -> str:
        def quote() -> None:
            for hole in found:
                hole.text = place(hole)

        if found := self.holes.within(text):
            self.steps.append(quote)
        return text


def read_script(text: str, holes: Holes, depth: int, *, typed: bool) -> Script:
    script = Script(holes, typed)
    _Reader(text, script, depth).commands()
    return script


@dataclass(frozen=True, slots=True, repr=False)
class _Document:
    command: Command
    delimiter: str
    expands: bool
    strips_tabs: bool


class _Reader:
    def __init__(self, text: str, script: Script, depth: int) -> None:
        self.text, self.script, self.depth, self.at = text, script, depth, 0
        self.documents: list[_Document] = []

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def _skip(self, prefix: str) -> bool:
        found = self.text.startswith(prefix, self.at)
        self.at += len(prefix) * found
        return found

    def _next(self) -> str:
        return self.text[self.at : self.at + 1]

    def _until(self, end: str) -> str:
        """The text before `end`, or all that is left."""
        start, stop = self.at, self.text.find(end, self.at)
        self.at = len(self.text) if stop < 0 else stop
        return self.text[start : self.at]

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable

    def commands(self, *, in_parentheses: bool = False) -> list[Command]:
        self._descend()
        level = _Level()
        while self._take(_BLANKS) and (character := self._next()):
            if character == "#":
                comment = places.unsure("a typed comment") if self.script.typed else places.in_comment
                self.script.place(self._until("\n"), comment)
            elif self._skip("\n"):
                self._read_documents()
                level.end_command()
            elif redirection := self._take(_REDIRECTION):
                self._redirect(level.command, redirection[1], redirection[2])
            elif separator := self._take(_SEPARATOR):
                level.end_command(piped=separator[0] in ("|", "|&"))
            elif self._take(_EMPTY_PARENTHESES):
                level.end_command()
            elif self._skip("(("):
                self._arithmetic()
            elif self._skip("("):
                level.open_parenthesis()
            elif self._skip(")"):
                if in_parentheses and not level.groups:
                    in_parentheses = False
                    break
                level.close_parenthesis()
            else:
                start = self.at
                regex = level.in_test and level.command.words[-1:] == ["=~"]
                word = self._word(" \t\n;&|<>()")
                if regex:
                    self.script.steps.insert(0, partial(self.script.holes.allow_only, word, "@%=:,/", "a pattern"))
                level.add_word(word, self.text[start : self.at])
        if in_parentheses or level.groups:
            raise Unreadable
        level.end_command()
        self.script.commands += level.commands
        self.depth -= 1
        return level.commands

    def _redirect(self, command: Command, stream: str, operator: str) -> None:
        self._take(_BLANKS)
        start = self.at
        word = self._word(" \t\n;&|<>()")
        if self.at == start:
            raise Unreadable
        if operator == "<<<":
            command.inputs.append(word)
        elif operator.startswith("<<"):
            if MARKERS.search(word) or UNKNOWN in word:
                raise Unreadable
            self.documents.append(_Document(command, word, word == self.text[start : self.at], operator == "<<-"))
        elif operator in (">", ">>", ">|") and stream in ("", "1", "&"):
            command.file = word

    def _read_documents(self) -> None:
        documents, self.documents = self.documents, []
        for document in documents:
            lines: list[str] = []
            continued = False
            while self._next():
                line = self._until("\n")
                self._skip("\n")
                line = line.lstrip("\t") if document.strips_tabs and not continued else line
                if line == document.delimiter and not continued:
                    break
                lines.append(line + "\n")
                continued = document.expands and (len(line) - len(line.rstrip("\\"))) % 2 == 1
            body = "".join(lines)
            text = (
                _Reader(body, self.script, self.depth)._expanded("", places.in_document) if document.expands else body
            )
            document.command.inputs.append(text)
            joined = body.replace("\\\n", "") if document.expands else body
            check = partial(places.check_document, joined, document.delimiter, document.strips_tabs, self.script.holes)
            self.script.steps.append(check)

    def _word(self, ends: str, only: Place | None = None) -> str:
        """Unquoted text up to one of `ends`. `only` overrules the place of every hole."""
        parts: list[str] = []
        in_braces = False
        double = places.in_typed_double_quotes if self.script.typed else places.in_double_quotes
        while character := self._next():
            if self._skip("<(") or self._skip(">("):
                parts.append(self._output(self.commands(in_parentheses=True)))
            elif character in ends:
                break
            elif self._skip("'"):
                parts.append(self.script.place(self._until("'"), only or places.in_single_quotes))
                if not self._skip("'"):
                    raise Unreadable
            elif self._skip('"') or self._skip('$"'):
                parts.append(self._expanded('"', only or double))
            elif self.text.startswith("$'", self.at):
                parts.append(self._ansi_quoted(only))
            elif self._skip("\\"):
                escaped = self._next()
                self.at += len(escaped)
                parts.append(self.script.place(escaped.strip("\n"), only or places.bare_after_backslash))
            elif character in "$`":
                parts.append(self._expansion(None, only or places.quoted, only))
            else:
                in_braces |= character == "{"
                piece = self._ordinary()
                hole = self.script.holes[piece] if MARKERS.match(piece) else None
                as_stream = hole and hole.text.isdigit() and self.text.startswith(("<", ">"), self.at)
                parts.append(
                    self.script.place(piece, only or (places.quoted if in_braces or as_stream else places.bare))
                )
        return "".join(parts)

    def _ordinary(self) -> str:
        match = self._take(_ORDINARY)
        return match[0] if match else ""

    def _ansi_quoted(self, only: Place | None) -> str:
        if not (match := self._take(_ANSI_QUOTED)):
            raise Unreadable

        def unescape(escape: re.Match[str]) -> str:
            self.script.place(escape[1], places.impossible("the value follows a backslash in $'…'"))
            return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1] if escape[1] in "\\'\"" else UNKNOWN)

        self.script.place(match[1], only or places.in_ansi_quotes)
        return re.sub(r"\\(.)", unescape, match[1], flags=re.DOTALL)

    def _expanded(self, end: str, place: Place) -> str:
        """Double-quoted text up to `end`: a quote, the brace of a `${…}`, or nothing for a here-document."""
        parts: list[str] = []
        in_document = place is places.in_document
        while (character := self._next()) != end:
            if not character:
                raise Unreadable
            if self._skip("\\"):
                escaped = self._next()
                self.at += len(escaped)
                doubled = places.unsure("${…}", "") if end == "}" else places.after("\\", place)
                self.script.place(escaped, doubled)
                parts.append("" if escaped == "\n" else escaped if escaped in "\\$`" + end else "\\" + escaped)
            elif character in "$`":
                # An empty substitution or pair of quotes ends the name of a variable before the value.
                apart = places.after("$(:)" if in_document else '""', place)
                parts.append(self._expansion("" if in_document else '"', apart, _overruling(place)))
            elif end == "}" and self._skip('"'):
                parts.append(self._expanded('"', _overruling(place) or places.in_double_quotes))
            elif end == "}" and character == "'":
                raise Unreadable  # The shells disagree on whether it quotes.
            else:
                parts.append(self.script.place(self._ordinary(), place))
        self.at += len(end)
        return "".join(parts)

    def _expansion(self, quote: str | None, after_name: Place, only: Place | None) -> str:
        """What begins with `$` or a backtick. `quote` is the one around it: none, double, or "" in a here-document."""
        if self._next() == "`":
            return self._backticks(quote == '"')
        if self._skip("$(("):
            self._arithmetic()
            return UNKNOWN
        if self._skip("$("):
            return self._output(self.commands(in_parentheses=True))
        if self.text.startswith("${", self.at):
            return self._parameter(quote, only)
        if self._take(_VARIABLE):
            # To zsh, `$name:h` is the name with a modifier.
            joined = self._take(_JOINED_HOLE)
            return UNKNOWN + (self.script.place(joined[0], after_name) if joined else "")
        self.at += 1
        self.script.place(self._next(), _AS_VARIABLE)
        return "$"

    def _parameter(self, quote: str | None, only: Place | None) -> str:
        self._descend()
        if not self._take(_DEFAULT):
            self._skip("${")
            self.script.place(self._next(), _AS_VARIABLE)
            only = _IN_PATTERN
        elif quote == "":
            only = _IN_PARAMETER
        if quote is None:
            text = self._word("}", only)
            if not self._skip("}"):
                raise Unreadable
        else:
            text = self._expanded("}", only or places.in_quoted_default)
        self.depth -= 1
        return text if MARKERS.search(text) else UNKNOWN

    def _backticks(self, in_quotes: bool) -> str:
        if not (match := self._take(_BACKTICKED)):
            raise Unreadable
        escapable = '\\`$"' if in_quotes else "\\`$"

        def unescape(escape: re.Match[str]) -> str:
            self.script.place(escape[1], places.impossible("the value follows a backslash in backticks; use $(…)"))
            return escape[1] if escape[1] in escapable else escape[0]

        inner = re.sub(r"\\(.)", unescape, match[1], flags=re.DOTALL)
        commands = _Reader(inner, self.script, self.depth).commands()
        self.script.place(inner, places.in_quoted_backticks if in_quotes else places.in_backticks)
        return self._output(commands)

    def _arithmetic(self) -> None:
        start, unclosed = self.at, 2
        while unclosed:
            if not (piece := self._ordinary()):
                raise Unreadable
            unclosed += (piece == "(") - (piece == ")")
        self.script.place(self.text[start : self.at], places.unsure("arithmetic", ""))

    def _output(self, commands: list[Command]) -> str:
        """What a substitution yields, where it only prints text of its own."""
        if len(commands) != 1 or commands[0].file is not None:
            return UNKNOWN
        command = commands[0]
        text = "".join(command.inputs) if command.words == ["cat"] else printed(command.argv(), self.script.holes)
        command.captured = bool(text)
        return text.rstrip("\n") if text else UNKNOWN


_IN_PATTERN = places.unsure("${…}", "@=")
_IN_PARAMETER = places.unsure("${…}")


def _overruling(place: Place) -> Place | None:
    """Whatever is nested in an uncertain place is uncertain too."""
    return place if place in (_IN_PATTERN, _IN_PARAMETER) else None


class _Level:
    """The commands of a script or of one substitution, and the groups that are open in it."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.groups: list[tuple[str, Command]] = []
        self.command = Command()
        self.in_test = False

    def end_command(self, *, piped: bool = False) -> None:
        ended = self.command
        if ended.words or ended.inputs or ended.file or piped:
            self.commands.append(ended)
            self.command = Command(group=self.groups[-1][1] if self.groups else None)
            ended.pipe = self.command if piped else None

    def add_word(self, word: str, source: str) -> None:
        first = not self.command.words and not self.in_test
        if source == "{" and self.command.words[:1] == ["function"]:
            self.end_command()
            first = True
        if first and source in _OPENERS:
            self._open(source)
            if source in ("for", "select", "case"):
                self.command.words.append(word)
        elif first and source in _CLOSERS:
            self._close(_CLOSERS[source])
        elif not (first and source in _CONNECTIVES):
            self.in_test = source == "[[" if first else self.in_test and source != "]]"
            self.command.words.append(word)

    def open_parenthesis(self) -> None:
        words = self.command.words
        follows_a_word = words and not words[-1].endswith(("=", "@", "!", "+", "*", "?")) and words[-1] != "in"
        if follows_a_word and not self.in_test and words != ["time"]:
            raise Unreadable
        self._open("(")

    def close_parenthesis(self) -> None:
        if self.groups and self.groups[-1][0] == "case":
            self.end_command()
        else:
            self._close("(")

    def _open(self, opener: str) -> None:
        if len(self.groups) > MAX_NESTING:
            raise Unreadable
        self.groups.append((opener, self.command))
        self.command = Command(group=self.command)

    def _close(self, openers: str) -> None:
        self.end_command()
        if not self.groups or self.groups[-1][0] not in openers.split():
            raise Unreadable
        self.command = self.groups.pop()[1]
