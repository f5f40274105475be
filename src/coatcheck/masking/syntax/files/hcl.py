"""HCL, as Terraform reads it: quoted templates and here-documents, with expressions inside them."""

import re
import unicodedata
from functools import partial

from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import HOLE, UNKNOWN, Spot, Unparsable
from coatcheck.masking.syntax.layers import COMMENT, CONTROL, Layer, Unwritable, backslashed, escaped, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader

_EXPRESSION = re.compile(
    r'(?P<quote>")|<<(?P<indented>-?)(?P<document>\w+)\n|(?P<comment>(?:#|//)[^\n]*|/\*.*?\*/)|(?P<brace>[{}])|\w+|.',
    re.DOTALL,
)
_QUOTED_TEXT = re.compile(r'(?:\$\$\{|%%\{|\\.|(?![$%]\{)[^"\\\n])*+')
_DOCUMENT_TEXT = re.compile(r"(?:\$\$\{|%%\{|(?![$%]\{)[^\n])*+\n?")
_SCRIPT = re.compile(r"\b(?:command|user_data|startup_script|metadata_startup_script)\s*=\s*\Z")
_ESCAPES = backslashed('\\"') | {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_MAX_NESTING = 24

_OUTSIDE = unknown("HCL, outside a string", "", "put double quotes around it; in an edit, include the whole line")


def read_hcl(text: str, reader: TextReader) -> None:
    try:
        _Hcl(text, reader).expression(0)
    except Unparsable:
        reader.holes.push(text, _OUTSIDE)


class _Hcl:
    def __init__(self, text: str, reader: TextReader) -> None:
        self._text, self._reader, self._holes, self._at = text, reader, reader.holes, 0

    def expression(self, depth: int) -> None:
        """Up to the brace that ends an interpolation, or at depth 0 to the end."""
        if depth > _MAX_NESTING:
            raise Unparsable
        braces = 0
        while token := _EXPRESSION.match(self._text, self._at):
            self._at = token.end()
            if token["quote"] or token["document"]:
                value = self._quoted(depth) if token["quote"] else self._document(token, depth)
                runs = _SCRIPT.search(self._text, max(0, token.start() - 60), token.start()) and " " in value
                if HOLE.search(value):
                    self._reader.read(Syntax.SHELL if runs else Syntax.VALUE, value)
            elif token["brace"]:
                braces += 1 if token[0] == "{" else -1
                if depth and braces < 0:
                    return
            else:
                self._holes.push(token[0], COMMENT if token["comment"] else _OUTSIDE)

    def _literal(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        assert match  # Both patterns match the empty text.
        self._at = match.end()
        return match[0]

    def _interpolation(self, depth: int) -> bool:
        found = self._text.startswith(("${", "%{"), self._at)
        if found:
            self._at += 2
            self.expression(depth + 1)
        return found

    def _quoted(self, depth: int) -> str:
        pieces = [self._literal(_QUOTED_TEXT)]
        while self._interpolation(depth):
            pieces.append(self._literal(_QUOTED_TEXT))
        if not self._text.startswith('"', self._at):
            raise Unparsable
        self._at += 1
        source = UNKNOWN.join(pieces)
        self._holes.push_each(source, _in_quotes)
        return unescape(source, self._holes).replace("$${", "${")

    def _document(self, opening: re.Match[str], depth: int) -> str:
        end, source = re.compile(rf"[ \t]*{opening['document']}(?:\n|\Z)"), ""
        while not (source[-1:] in ("", "\n") and (closing := end.match(self._text, self._at))):
            if self._at >= len(self._text):
                raise Unparsable
            source += UNKNOWN if self._interpolation(depth) else self._literal(_DOCUMENT_TEXT)
        self._at = closing.end()
        self._holes.push_each(source, partial(_in_document, opening["document"], bool(opening["indented"])))
        return source.replace("$${", "${")


def _check(text: str) -> None:
    if not unicodedata.is_normalized("NFC", text):
        raise Unwritable  # Terraform normalizes every string.


def _in_quotes(spot: Spot) -> Layer:
    def encode(text: str) -> str:
        _check(text)
        written = escaped(text, _ESCAPES)
        if _is_simple(text, spot):
            return re.sub(f"[{CONTROL}]", _code_point, _with_doubled_signs(written))
        return re.sub(f"[$%{{{CONTROL}]", _code_point, written)

    return Layer("an HCL string", encode)


def _in_document(name: str, is_indented: bool, spot: Spot) -> Layer:
    def encode(text: str) -> str:
        _check(text)
        loses_indentation = is_indented and ("\n" in text or text[0].isspace())
        if loses_indentation or not _is_simple(text, spot) or re.search(rf"(?m)\r|^\s*{name}\s*$", text):
            raise Unwritable("use double quotes")
        return _with_doubled_signs(text)

    return Layer("an HCL here-document", encode)


def _with_doubled_signs(text: str) -> str:
    return text.replace("${", "$${").replace("%{", "%%{")


def _is_simple(text: str, spot: Spot) -> bool:
    """Whether doubling the sign of each `${` and `%{` is enough."""
    joins_before = spot.before.endswith(("$", "%")) and text.lstrip("$%").startswith("{")
    joins_after = text.endswith(("$", "%")) and spot.after.startswith(("{", "$", "%", UNKNOWN))
    return not (joins_before or joins_after or re.search(r"[$%]{2}\{", text))


def _code_point(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"
