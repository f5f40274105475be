"""Perl's quotes and patterns. It has no grammar with wheels for every platform, so this finds them itself."""

import re
from collections.abc import Iterator

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.holes import HOLE, Holes
from coatcheck.masking.syntax.layers import COMMENT, Layer, impossible, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.shell.stream_edits import StreamEdit
from coatcheck.masking.syntax.source.languages import PAIRS, single_quoted
from coatcheck.masking.syntax.source.literals import as_hex_bytes, escape_with, escaped_style, raw_style

_TOKEN = re.compile(
    r"""[$@%&]\#?\w+|\$[^\s\w{]|(?P<comment>\#[^\n]*|^=[a-z].*?(?:^=cut|\Z))
    |<<~?(?P<quote>["']?)(?P<document>[A-Za-z_]\w*)(?P=quote)
    |(?<![>-])\b(?P<operator>q[qrwx]?|m|s|tr|y)(?!\s*=>)(?:\s+(?=[^\#\w\s])|(?=[^\w\s]))(?![,;)}=])
    |(?P<plain>(?=["'`]))
    |(?:\A|(?<=[(,;{!~&|?:=\n])|(?<=\bif)|(?<=\bunless)|(?<=\bsplit)|(?<=\band)|(?<=\bor))
        [ \t]*(?P<slash>(?=/(?![/=]\s)))
    |\w+|.""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CONSUMERS = {r"\b(?:system|exec)[\s(]*\Z": Syntax.SHELL, r"\beval[\s(]*\Z": Syntax.PERL}
_FORMAT = re.compile(r"\bs?printf[\s(]*(?:[A-Z]+\s+)?\Z")
_GROUP = r"[$\\][0-9]|\$\{[0-9]\}|\$&"
_REPLACEMENT_PIECE = re.compile(rf"({_GROUP})|((?:(?!{_GROUP})\\?.)+)", re.DOTALL)
_AFTER_NAME = re.compile(rf"(?<!\\)[$@](?:[A-Za-z_]\w*)?({HOLE.pattern})")
_AFTER_NUMBER = re.compile(rf"[$\\][0-9]({HOLE.pattern})")
_JOINS_NAME = impossible("the name of a Perl variable", "put braces around the name before it, or escape the sign")
_JOINS_NUMBER = refusing("the number of a group", r"\A[0-9]", "write the group as ${1}")
_OUTSIDE = unknown("Perl, outside a string that coatcheck knows", "", "put quotes around the placeholder")


def read_perl(text: str, reader: TextReader, edit: StreamEdit | None = None) -> None:
    """`edit` is for a program of `perl -p`, whose substitutions change the text of a file."""
    _Perl(text, reader, edit or StreamEdit(reader, [])).read()


class _Perl:
    def __init__(self, text: str, reader: TextReader, edit: StreamEdit) -> None:
        self._text, self._reader, self._holes, self._edit, self._at = text, reader, reader.holes, edit, 0

    def read(self) -> None:
        documents: list[re.Match[str]] = []
        while token := _TOKEN.match(self._text, self._at):
            self._at = token.end()
            if token["operator"] or token["plain"] is not None or token["slash"] is not None:
                self._quoted(token["operator"] or "", self._text[max(0, token.start() - 40) : token.start()])
            elif token["document"]:
                documents.append(token)
            elif token[0] == "\n":
                while documents:
                    self._document(documents.pop(0))
            else:
                self._holes.push(token[0], COMMENT if token["comment"] else _OUTSIDE)

    def _delimited(self, opening: str) -> str | None:
        """The text up to the delimiter that closes `opening`. None if there is none."""
        closing, start, depth = PAIRS.get(opening, opening), self._at, 1
        for piece in re.compile(rf"\\.|[{re.escape(opening + closing)}]", re.DOTALL).finditer(self._text, start):
            depth += -1 if piece[0] == closing else piece[0] == opening
            if not depth:
                self._at = piece.end()
                return self._text[start : piece.start()]
        self._holes.push(self._text[start:], _OUTSIDE)
        self._at = len(self._text)
        return None

    def _opening(self) -> str:
        self._at = len(self._text) - len(self._text[self._at :].lstrip()) + 1 if self._is_at_space() else self._at + 1
        return self._holes.push(self._text[self._at - 1 : self._at], _OUTSIDE) or " "

    def _is_at_space(self) -> bool:
        return self._text[self._at : self._at + 1].isspace()

    def _quoted(self, operator: str, before: str) -> None:
        opening = self._opening()
        operator = operator or {"'": "q", '"': "qq", "`": "qx", "/": "m"}[opening]
        body = self._delimited(opening) or ""
        if operator in ("s", "tr", "y"):
            second = self._opening() if opening in PAIRS else opening
            replacement = self._delimited(second) or ""
            is_text = operator == "s" and not re.match(r"[a-z]*e", self._text[self._at : self._at + 10])
            self._edit.search(body)
            self._edit.substitute(body, list(self._pieces(replacement, second, is_text)))
        if not HOLE.search(body):
            return
        if operator in ("m", "qr", "s"):
            _read_pattern(body, opening, self._holes)
            return
        if operator == "q":
            closing = PAIRS.get(opening, opening)
            text = single_quoted("Perl", opening, closing).read(opening + body + closing, self._holes)
        else:
            text = self._interpolated(body, opening, operator in ("qq", "qx"))
        if _FORMAT.search(before):
            self._holes.push(text, patterns.PERCENT_FORMAT)
        is_only_argument = not self._text[self._at : self._at + 20].lstrip().startswith(",")
        consumer = next((syntax for sign, syntax in _CONSUMERS.items() if re.search(sign, before)), Syntax.VALUE)
        self._reader.read(Syntax.SHELL if operator == "qx" else consumer if is_only_argument else Syntax.VALUE, text)

    def _pieces(self, replacement: str, opening: str, is_known: bool) -> Iterator[str | int]:
        self._holes.push("".join(_AFTER_NUMBER.findall(replacement)), _JOINS_NUMBER)
        for group, text in _REPLACEMENT_PIECE.findall(replacement):
            yield int(re.sub(r"\D", "", group) or 0) if group else self._interpolated(text, opening, is_known)

    def _interpolated(self, body: str, opening: str, is_known: bool) -> str:
        if not is_known or opening == "'" or re.search(r"\\[QULul]", body):
            return self._holes.push(body, _OUTSIDE)
        self._holes.push("".join(_AFTER_NAME.findall(body)), _JOINS_NAME)
        closing = PAIRS.get(opening, opening)
        # After a variable, a bracket, an arrow or a colon would go on with its name.
        escape = escape_with("$@" + opening + closing, as_hex_bytes, also=r"\A[-\[{:']")
        return escaped_style("Perl", opening, closing, escape).read(opening + body + closing, self._holes)

    def _document(self, opening: re.Match[str]) -> None:
        name = opening["document"]
        end = re.compile(rf"^[ \t]*{name}$|\Z", re.MULTILINE).search(self._text, self._at)
        assert end  # At worst it matches the end.
        body, self._at = self._text[self._at : end.start()], end.end()
        escape = escape_with("$@", as_hex_bytes, also=r"\A[-\[{:' ]")
        style = (
            raw_style("Perl", "", name, rf"\n|\A\s|\A{name}\Z")
            if opening["quote"] == "'"
            else escaped_style("Perl", "", name, escape)
        )
        self._reader.value(style.read(body + name, self._holes))


def _read_pattern(pattern: str, opening: str, holes: Holes) -> None:
    delimiters = opening + PAIRS.get(opening, "")

    def written(match: re.Match[str]) -> str:
        # Perl takes the backslash off a delimiter before it reads the pattern.
        return as_hex_bytes(match[0]) if match[0] in delimiters or not match[0].isprintable() else "\\" + match[0]

    layer = Layer("a Perl pattern", lambda text: re.sub(r"[^\w\x80-\U0010ffff]", written, text))
    patterns.read_pattern(pattern, holes, _OUTSIDE if "\\Q" in pattern else layer)
