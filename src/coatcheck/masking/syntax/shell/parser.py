"""Parsing a shell script: its commands, with their words unquoted, and the layers of each hole.

A syntax tree would not do: the syntaxes inside need each word as the program receives it, and backticks and
here-documents have to be read a second time after a first unescaping, as the shell does.
"""

import re
from dataclasses import dataclass, field

from coatcheck.masking.syntax.holes import HOLE, HOLE_RANGE, RUN_TIME, UNKNOWN, Hole, Holes, Unparsable
from coatcheck.masking.syntax.layers import AFTER_BACKSLASH, Layer, unknown
from coatcheck.masking.syntax.shell import quotes
from coatcheck.masking.syntax.shell.groups import MAX_NESTING, CommandList
from coatcheck.masking.syntax.shell.printing import printed
from coatcheck.masking.syntax.steps import Command, Substitution, Variable

_WORD_ENDS = " \t\n;&|<>()"
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
_REDIRECTION = re.compile(r"(\d*+|&)(<<<|<<-|<<|>>|>\||<>|[<>]&|[<>](?!\())")
_SEPARATOR = re.compile(r"&&|\|\||\|&?|;;?&?|&")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_ORDINARY = re.compile(rf"[^\s;&|<>()'\"\\$`{{}}{HOLE_RANGE}]+|.", re.DOTALL)
_IN_QUOTES = re.compile(r"[^'\"\\$`}]+|.", re.DOTALL)
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKTICKED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_VARIABLE = re.compile(r"\$([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])")
_JOINED_HOLE = re.compile(rf"(:?)({HOLE.pattern})")
_PARAMETER = re.compile(r"\$\{(?:([A-Za-z0-9_]+|[@*])(:?[-=+?])?)?")
_UNCERTAIN = (quotes.PATTERN, quotes.PARAMETER)


def parse_script(text: str, holes: Holes, *, typed: bool) -> list[Command]:
    """`typed` text goes to an interactive shell. If it raises `Unparsable`, no layer has been pushed."""
    script = _Script(holes, typed)
    _Parser(text, script, 0).commands()
    for hole, layer in script.layers:
        hole.push(layer)
    return script.commands


@dataclass(slots=True, repr=False)
class _Script:
    holes: Holes
    typed: bool
    commands: list[Command] = field(default_factory=list)
    layers: list[tuple[Hole, Layer]] = field(default_factory=list)
    """Outermost first."""

    def push(self, text: str, layer: Layer) -> str:
        self.layers += [(hole, layer) for hole in self.holes.within(text)]
        return text


@dataclass(frozen=True, slots=True, repr=False)
class _Document:
    command: Command
    delimiter: str
    expands: bool
    strips_tabs: bool


class _Parser:
    def __init__(self, text: str, script: _Script, depth: int) -> None:
        self.text, self.script, self.depth, self.at = text, script, depth, 0
        self.documents: list[_Document] = []

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def _piece(self, pattern: re.Pattern[str]) -> str:
        match = self._take(pattern)
        return match[0] if match else ""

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
            raise Unparsable

    def commands(self, *, in_parentheses: bool = False) -> list[Command]:
        self._descend()
        level = CommandList(self.script.holes, self.script.commands)
        while self._take(_BLANKS) and (character := self._next()):
            if character == "#":
                self.script.push(self._until("\n"), quotes.TYPED_COMMENT if self.script.typed else quotes.COMMENT)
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
                is_regex = level.in_test and level.command.words[-1:] == ["=~"]
                word = self._word(_WORD_ENDS)
                level.add_word(self.script.push(word, quotes.REGEX) if is_regex else word, self.text[start : self.at])
        if in_parentheses or level.groups:
            raise Unparsable
        level.end_command()
        self.depth -= 1
        return level.commands

    def _redirect(self, command: Command, stream: str, operator: str) -> None:
        self._take(_BLANKS)
        start = self.at
        word = self._word(_WORD_ENDS)
        if self.at == start:
            raise Unparsable
        if operator == "<<<":
            command.inputs.append(word)
        elif operator.startswith("<<"):
            if RUN_TIME.search(word):
                raise Unparsable
            self.documents.append(_Document(command, word, word == self.text[start : self.at], operator == "<<-"))
        elif operator == "<" and stream in ("", "0"):
            command.input_file = word
        elif operator in (">", ">>", ">|") and stream in ("", "1", "&"):
            command.file, command.appends = word, operator == ">>"
        elif operator in (">", ">>", ">|", "<>"):
            command.opened[stream] = word
        elif operator == ">&" and stream in ("", "1"):
            command.descriptor = word

    def _read_documents(self) -> None:
        documents, self.documents = self.documents, []
        for document in documents:
            body = self._document_body(document)
            for spot in self.script.holes.spots(body.replace("\\\n", "") if document.expands else body):
                lines = quotes.in_document_lines(spot, document.delimiter, strips_tabs=document.strips_tabs)
                self.script.layers.append((spot.hole, lines))
            if document.expands:
                body = _Parser(body, self.script, self.depth)._expanded("", quotes.DOCUMENT)
            document.command.inputs.append(body)

    def _document_body(self, document: _Document) -> str:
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
        return "".join(lines)

    def _word(self, ends: str, only: Layer | None = None) -> str:
        """Unquoted text up to one of `ends`. `only` overrules the layer of every hole."""
        parts: list[str] = []
        in_braces = False
        while character := self._next():
            if self._skip("<(") or self._skip(">("):
                parts.append(self._output(self.commands(in_parentheses=True), None))
            elif character in ends:
                break
            elif self._skip("'"):
                parts.append(self.script.push(self._until("'"), only or quotes.SINGLE))
                if not self._skip("'"):
                    raise Unparsable
            elif self._skip('"') or self._skip('$"'):
                parts.append(self._expanded('"', only or (quotes.TYPED_DOUBLE if self.script.typed else quotes.DOUBLE)))
            elif self.text.startswith("$'", self.at):
                parts.append(self._ansi_quoted(only))
            elif self._skip("\\"):
                escaped = self._next()
                self.at += len(escaped)
                parts.append(self.script.push(escaped.strip("\n"), only or quotes.BARE_AFTER_BACKSLASH))
            elif character in "$`":
                splits = not (parts and re.match(r"\w+=", parts[0]))
                parts.append(self._expansion(None, only or quotes.QUOTED, only, splits=splits))
            else:
                in_braces |= character == "{"
                piece = self._piece(_ORDINARY)
                # Digits before a redirection would name a stream.
                needs_quotes = in_braces or (self.text.startswith(("<", ">"), self.at) and self._is_number(piece))
                parts.append(self.script.push(piece, only or (quotes.QUOTED if needs_quotes else quotes.BARE)))
        return "".join(parts)

    def _is_number(self, piece: str) -> bool:
        return any(hole.value.isdigit() for hole in self.script.holes.within(piece))

    def _ansi_quoted(self, only: Layer | None) -> str:
        if not (match := self._take(_ANSI_QUOTED)):
            raise Unparsable

        def unescape(escape: re.Match[str]) -> str:
            self.script.push(escape[1], AFTER_BACKSLASH)
            return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1] if escape[1] in "\\'\"" else UNKNOWN)

        return re.sub(r"\\(.)", unescape, self.script.push(match[1], only or quotes.ANSI), flags=re.DOTALL)

    def _expanded(self, end: str, layer: Layer) -> str:
        """Double-quoted text up to `end`: a quote, the brace of a `${…}`, or nothing for a here-document."""
        parts: list[str] = []
        in_document = layer is quotes.DOCUMENT
        # Whatever is nested in an uncertain place is uncertain too.
        only = layer if layer in _UNCERTAIN else None
        while (character := self._next()) != end:
            if not character:
                raise Unparsable
            if self._skip("\\"):
                escaped = self._next()
                self.at += len(escaped)
                self.script.push(escaped, unknown("a ${…}", "") if end == "}" else quotes.after("\\", layer))
                parts.append("" if escaped == "\n" else escaped if escaped in "\\$`" + end else "\\" + escaped)
            elif character in "$`":
                # An empty substitution or pair of quotes ends the name of a variable before the value.
                apart = quotes.after("$(:)" if in_document else '""', layer)
                parts.append(self._expansion("" if in_document else '"', apart, only, splits=False))
            elif end == "}" and self._skip('"'):
                parts.append(self._expanded('"', only or quotes.DOUBLE))
            elif end == "}" and character == "'":
                raise Unparsable  # The shells disagree on whether it quotes.
            else:
                parts.append(self.script.push(self._piece(_IN_QUOTES), layer))
        self.at += len(end)
        return "".join(parts)

    def _expansion(self, quote: str | None, after_name: Layer, only: Layer | None, *, splits: bool) -> str:
        """What begins with `$` or a backtick. `quote` is the one around it: none, double, or "" in a here-document."""
        result = quotes.SPLIT if splits else quotes.CAPTURED
        if self._next() == "`":
            return self._output(self._backticks(quote == '"'), result)
        if self._skip("$(("):
            self._arithmetic()
            return UNKNOWN
        if self._skip("$("):
            return self._output(self.commands(in_parentheses=True), result)
        if parameter := self._take(_PARAMETER):
            return self._parameter(parameter, quote, only, splits)
        if variable := self._take(_VARIABLE):
            # To zsh, `$name:h` is the name with a modifier.
            joined = self.script.push(self._piece(_JOINED_HOLE), after_name)
            return self.script.holes.add_expansion(Variable(variable[1], splits=splits)) + joined
        self.at += 1
        self.script.push(self._next(), quotes.AS_VARIABLE)
        return "$"

    def _parameter(self, beginning: re.Match[str], quote: str | None, only: Layer | None, splits: bool) -> str:
        self._descend()
        name, has_default = beginning[1], beginning[2]
        if not has_default:
            self.script.push(self._next(), quotes.AS_VARIABLE)
            only = quotes.PATTERN
        elif quote == "":
            only = quotes.PARAMETER
        if quote is None:
            text = self._word("}", only)
            if not self._skip("}"):
                raise Unparsable
        else:
            text = self._expanded("}", only or quotes.QUOTED_DEFAULT)
        self.depth -= 1
        if name and (has_default or not text):
            modifier = "+" if has_default in ("+", ":+") else ""
            return self.script.holes.add_expansion(Variable(name, text, splits, modifier))
        if HOLE.search(text):
            return text
        return self.script.holes.add_expansion(Variable(name, "", splits, text)) if name else UNKNOWN

    def _backticks(self, in_quotes: bool) -> list[Command]:
        if not (match := self._take(_BACKTICKED)):
            raise Unparsable
        escapable = '\\`$"' if in_quotes else "\\`$"

        def unescape(escape: re.Match[str]) -> str:
            self.script.push(escape[1], AFTER_BACKSLASH)
            return escape[1] if escape[1] in escapable else escape[0]

        inner = re.sub(r"\\(.)", unescape, match[1], flags=re.DOTALL)
        self.script.push(inner, quotes.QUOTED_BACKTICKS if in_quotes else quotes.BACKTICKS)
        return _Parser(inner, self.script, self.depth).commands()

    def _arithmetic(self) -> None:
        start, unclosed = self.at, 2
        while unclosed:
            if not (piece := self._piece(_ORDINARY)):
                raise Unparsable
            unclosed += (piece == "(") - (piece == ")")
        self.script.push(self.text[start : self.at], quotes.ARITHMETIC)

    def _output(self, commands: list[Command], result: Layer | None) -> str:
        """What a substitution yields: the text itself, where it only prints text of its own."""
        command = commands[0] if len(commands) == 1 and commands[0].file is None else Command()
        text = "".join(command.inputs) if command.words == ["cat"] else printed(command)
        if not text:
            return self.script.holes.add_expansion(Substitution(commands))
        command.captured, text = True, text.rstrip("\n")
        if result:
            self.script.push(text if result is quotes.SPLIT else text[-1:], result)
        return text
