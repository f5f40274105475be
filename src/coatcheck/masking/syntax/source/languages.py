"""Each language: its grammar, the nodes that are string literals, and how a value is written in each kind of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from coatcheck.masking.syntax.escapes import as_utf16_escapes, unescape
from coatcheck.masking.syntax.holes import Holes, Spot
from coatcheck.masking.syntax.layers import AFTER_BACKSLASH, Layer, Quoted, Unwritable, backslashed, escaped
from coatcheck.masking.syntax.reader import Syntax
from coatcheck.masking.syntax.source.literals import (
    StringStyle,
    as_braced_escape,
    as_hex_bytes,
    as_long_escape,
    as_octal_bytes,
    escape_with,
    escaped_style,
    raw_style,
    unknown_style,
    verbatim,
)

PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_keeping_unknown_escapes = partial(unescape, keeps_unknown=True)


@dataclass(frozen=True, slots=True)
class SourceLanguage:
    name: str
    grammar: str
    """The module, and the function in it, that give the tree-sitter grammar."""
    literals: tuple[str, ...]
    style: Callable[[str, str], StringStyle]
    """From a literal's source, and the source before it."""


def _opening(pattern: str, literal: str) -> str:
    match = re.match(pattern, literal)
    return match[0] if match else ""


def single_quoted(language: str, opening: str, closing: str) -> StringStyle:
    """As in Ruby, PHP and Perl, where only the backslash and the quotes have escapes."""
    table = backslashed("\\" + opening[-1] + closing)

    def decode(body: str, holes: Holes) -> str:
        return re.sub(r"\\.", lambda m: m[0][1] if m[0][1] in table else _kept(m[0], holes), body, flags=re.DOTALL)

    layer = Layer(f"{language}'s {opening}…{closing} string", lambda text: _in_single_quotes(text, table))
    return StringStyle(opening, closing, lambda _: layer, decode)


def _kept(escape: str, holes: Holes) -> str:
    return holes.push(escape, AFTER_BACKSLASH)


def _in_single_quotes(text: str, table: dict[str, str]) -> str:
    if "\r" in text:
        raise Unwritable("use double quotes")
    return escaped(text, table)


def _with_braces(prefix: str, style_of: Callable[[str, str], StringStyle]) -> Callable[[str, str], StringStyle]:
    """For a language whose literals with this prefix write a brace as two."""
    return lambda literal, before: replace(style_of(literal, before), doubles_braces=bool(re.match(prefix, literal)))


def _python(literal: str, _before: str) -> StringStyle:
    opening = _opening(r"""[A-Za-z]*(?:\"{3}|'{3}|["'])""", literal)
    prefix = opening.rstrip("\"'")
    quote, flags = opening[len(prefix) :], prefix.lower()
    braces, is_bytes = "{}" * ("f" in flags or "t" in flags), "b" in flags
    code = as_hex_bytes if is_bytes else as_long_escape
    if "r" not in flags:
        escape = escape_with(quote[0], code, doubled=braces, ascii_only=is_bytes)
        return escaped_style("Python", opening, quote, escape, _keeping_unknown_escapes)
    breaks = rf"[{quote[0]}\n{braces}]|\\\Z" + r"|[^ -~]" * is_bytes
    instead = ("b" * is_bytes + '"', escape_with('"', code, ascii_only=is_bytes))
    return raw_style("Python", opening, quote, breaks, None if braces else instead)


_JAVASCRIPT_STRING = escape_with('"', as_utf16_escapes)


def _in_raw_template(spot: Spot) -> Layer:
    def encode(text: str) -> str | Quoted:
        if not re.search(r"[`\r]|\$\{|[$\\]\Z|\A\{", text) and not spot.before.endswith("\\"):
            return text
        if spot.before.endswith("\\"):
            return AFTER_BACKSLASH.apply(text) if re.search(r"[`\r$\\{]", text) else text
        return Quoted(_JAVASCRIPT_STRING(text), '${"', '"}')

    return Layer("String.raw", encode)


def _javascript(literal: str, before: str) -> StringStyle:
    quote = literal[0]
    if quote == "/":
        return escaped_style("JavaScript", "/", literal[literal.rindex("/") :], _in_slashes, verbatim)
    if quote != "`":
        return escaped_style("JavaScript", quote, quote, escape_with(quote, as_utf16_escapes))
    if before.rstrip().endswith("String.raw"):
        return StringStyle("`", "`", _in_raw_template, verbatim)
    if re.search(r"(?<![\w$])\$\Z", before):
        return unknown_style("a shell's tagged template")
    return escaped_style("JavaScript", "`", "`", escape_with("`", as_utf16_escapes, also=r"\$(?=\{|\Z)|\A\{"))


def _in_slashes(text: str) -> str:
    return re.sub("[\u2028\u2029]", lambda match: as_utf16_escapes(match[0]), text.replace("/", "\\/"))


_GO_STRING = escape_with('"', as_long_escape)


def _go(literal: str, _before: str) -> StringStyle:
    if literal.startswith("`"):
        return raw_style("Go", "`", "`", "`", ('"', _GO_STRING))
    return escaped_style("Go", '"', '"', _GO_STRING)


def _rust(literal: str, _before: str) -> StringStyle:
    opening = _opening(r'[bc]?r?#*"', literal)
    is_bytes, closing = opening.startswith("b"), '"' + "#" * opening.count("#")
    escape = escape_with('"', as_hex_bytes if is_bytes else as_braced_escape, ascii_only=is_bytes)
    if "r" not in opening:
        return escaped_style("Rust", opening, '"', escape)
    breaks = rf'{closing}|"#*\Z|\A#' + r"|[^ -~]" * is_bytes
    return raw_style("Rust", opening, closing, breaks, (opening.partition("r")[0] + '"', escape))


# Before Java 18 the compiler reads its source in the system's encoding.
_JAVA_STRING = escape_with('"', as_utf16_escapes, ascii_only=True)


def _in_text_block(text: str) -> str:
    """It drops the spaces at the edges of its lines, even those that are written as code points."""
    if re.search(r"\A[^\S \t\r\n]|[^\S \t\r\n]\Z", text):
        raise Unwritable("use an ordinary string in double quotes")
    return re.sub(r"\A | \Z", r"\\s", _JAVA_STRING(text))


def _java(literal: str, _before: str) -> StringStyle:
    if literal.startswith('"""'):
        return escaped_style("Java", '"""', '"""', _in_text_block)
    return escaped_style("Java", '"', '"', _JAVA_STRING)


_KOTLIN_STRING = escape_with('"$', as_utf16_escapes)


def _in_raw_kotlin(text: str) -> str:
    def template(match: re.Match[str]) -> str:
        return "${'" + (match[0] if match[0] in '$"' else as_utf16_escapes(match[0])) + "'}"

    return re.sub(r'[$"\x00-\x1f]', template, text)


def _kotlin(literal: str, before: str) -> StringStyle:
    if before.endswith("$") or not literal.startswith('"'):
        return unknown_style("this Kotlin string")
    if literal.startswith('"""'):
        return escaped_style("Kotlin", '"""', '"""', _in_raw_kotlin, verbatim)
    return escaped_style("Kotlin", '"', '"', _KOTLIN_STRING)


def _c(literal: str, before: str) -> StringStyle:
    if before.endswith("R"):
        return unknown_style("a raw C++ string")
    opening = _opening(r'\w*"', literal)
    code = as_octal_bytes if opening in ('"', 'u8"') else as_long_escape
    # Two question marks may begin a trigraph.
    return escaped_style("C", opening, '"', escape_with('"', code, also=r"(?<=\?)\?"))


def _csharp(literal: str, _before: str) -> StringStyle:
    opening = _opening(r'\$*"{3,}|[$@]*"', literal)
    quotes, braces = opening.lstrip("$@"), "{}" * ("$" in opening)
    closing = literal[literal.rindex('"') - len(quotes) + 1 :]
    escape = escape_with('"', as_utf16_escapes, doubled=braces)
    if "@" in opening:
        table = {character: character * 2 for character in '"' + braces}
        return escaped_style("C#", opening, closing, partial(escaped, table=table), lambda b, _: b.replace('""', '"'))
    if len(quotes) == 1:
        return escaped_style("C#", opening, closing, escape)
    instead = None if braces or "\n" in literal or closing != quotes else ('"', escape)
    return raw_style("C#", opening, closing, rf'"""|\A["\s]|"\Z|[\n{braces}]', instead)


def _ruby(literal: str, before: str) -> StringStyle:
    if literal.startswith("\n"):
        name = literal.split()[-1]
        is_raw = f"'{name}'" in before.rpartition("\n")[2]
        return _document("Ruby", "", name, is_raw, escape_with("", as_braced_escape, also=_RUBY_INTERPOLATION))
    opening = _opening(r"""%[qQxr]?\W|:?["'`/]""", literal)
    if not opening:
        return unknown_style("this Ruby string")
    end = PAIRS.get(opening[-1], opening[-1])
    if opening.endswith("'") or opening.startswith("%q"):
        return single_quoted("Ruby", opening, end)
    if opening[:2] == "%r" or opening == "/":
        closing = literal[literal.rindex(end) :]
        return escaped_style("Ruby", opening, closing, partial(escaped, table=backslashed("#/ ")), verbatim)
    return escaped_style(
        "Ruby", opening, end, escape_with(opening[-1] + end, as_braced_escape, also=_RUBY_INTERPOLATION)
    )


_RUBY_INTERPOLATION = r"#(?=[{$@]|\Z)|\A[{$@]"


def _php(literal: str, _before: str) -> StringStyle:
    opening = _opening(r"""[bB]?(?:["'`]|<<<[^\n]*\n)""", literal)
    if "<<<" in opening:
        return _document("PHP", opening, literal.split()[-1], "'" in opening, _php_escape(""))
    if opening.endswith("'"):
        return single_quoted("PHP", opening, "'")
    return escaped_style("PHP", opening, opening[-1], _php_escape(opening[-1]), _keeping_unknown_escapes)


def _php_escape(quote: str) -> Callable[[str], str]:
    """A brace at the end would begin an expression with a `$name` that follows, and takes no backslash."""
    escape = escape_with("$" + quote, as_braced_escape)
    return lambda text: re.sub(r"\{\Z", r"\\x7b", escape(text))


def _document(language: str, opening: str, name: str, is_raw: bool, escape: Callable[[str], str]) -> StringStyle:
    """A here-document, which may drop the spaces at the start of its lines."""
    if is_raw:
        return raw_style(language, opening, name, rf"\n|\A\s|\A{re.escape(name)}\b")
    return escaped_style(language, opening, name, lambda text: re.sub(r"\A ", r"\\x20", escape(text)))


_JAVASCRIPT = SourceLanguage(
    "JavaScript", "tree_sitter_javascript.language", ("string", "template_string", "regex"), _javascript
)
_PHP = SourceLanguage(
    "PHP",
    "tree_sitter_php.language_php",
    ("string", "encapsed_string", "heredoc", "nowdoc", "shell_command_expression"),
    _php,
)
LANGUAGES = {
    Syntax.PYTHON: SourceLanguage(
        "Python", "tree_sitter_python.language", ("string",), _with_braces("[rR]?[fFt]", _python)
    ),
    Syntax.JAVASCRIPT: _JAVASCRIPT,
    Syntax.TYPESCRIPT: replace(_JAVASCRIPT, grammar="tree_sitter_typescript.language_typescript"),
    Syntax.TSX: replace(_JAVASCRIPT, grammar="tree_sitter_typescript.language_tsx"),
    Syntax.GO: SourceLanguage(
        "Go", "tree_sitter_go.language", ("interpreted_string_literal", "raw_string_literal"), _go
    ),
    Syntax.RUST: SourceLanguage("Rust", "tree_sitter_rust.language", ("string_literal", "raw_string_literal"), _rust),
    Syntax.JAVA: SourceLanguage("Java", "tree_sitter_java.language", ("string_literal",), _java),
    Syntax.KOTLIN: SourceLanguage(
        "Kotlin", "tree_sitter_kotlin.language", ("string_literal", "multiline_string_literal"), _kotlin
    ),
    Syntax.C: SourceLanguage("C", "tree_sitter_c.language", ("string_literal",), _c),
    Syntax.CSHARP: SourceLanguage(
        "C#",
        "tree_sitter_c_sharp.language",
        ("string_literal", "verbatim_string_literal", "raw_string_literal", "interpolated_string_expression"),
        _with_braces(r"@?\$(?!\$)", _csharp),
    ),
    Syntax.RUBY: SourceLanguage(
        "Ruby", "tree_sitter_ruby.language", ("string", "subshell", "regex", "delimited_symbol", "heredoc_body"), _ruby
    ),
    Syntax.PHP: _PHP,
    Syntax.PHP_CODE: replace(_PHP, grammar="tree_sitter_php.language_php_only"),
}
