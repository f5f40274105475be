"""String literals in the quoting styles of the common languages, and the arguments of a call."""

import json
import re
from typing import NamedTuple

from coatcheck.detect.values import is_gibberish
from coatcheck.model.text import to_bytes, to_text


class Value(NamedTuple):
    start: int
    end: int
    text: str
    """What the span stands for, with its escapes undone."""
    after: int
    """Where the source goes on, past any closing quote."""

    def cut(self, start: int, end: int) -> "Value":
        """A part of the text, or all of it where escapes leave the part's place in doubt."""
        is_escaped = len(to_bytes(self.text)) != self.end - self.start
        if is_escaped and not _NEVER_ESCAPED.fullmatch(self.text[:start] + self.text[end:]):
            return self
        head, tail = len(to_bytes(self.text[:start])), len(to_bytes(self.text[end:]))
        return Value(self.start + head, self.end - tail, self.text[start:end], self.after)


_OPENING = re.compile(
    rb"""(?P<prefix>[bBrRuUfFLNE@$]{1,2}|u8|)(?P<quote>"{3}|'{3}|\#"|(?<=R)"\(|\\{0,7}["']|`|&quot;"""
    rb"""|\xe2\x80[\x9c\x98\x9e]|\xc2\xab|\xe3\x80\x8c|\[\[(?=\w[^\s,]*\]\](?:\s|$))|%[qQ][({]|qq?[({])"""
)
_CLOSING = {
    b'#"': b'"#',
    b'"(': b')"',
    b"[[": b"]]",
    **{opening + b"(": b")" for opening in (b"%q", b"%Q", b"q", b"qq")},
    **{opening + b"{": b"}" for opening in (b"%q", b"%Q", b"q", b"qq")},
    **{pair[0].encode(): pair[1].encode() for pair in ("“”", "‘’", "„“", "«»", "「」")},
}
_BODIES = {
    b'"': re.compile(rb'(?:[^"\\\r\n]++|\\.|""(?=[^\s,)])){0,400}+(?=")'),
    b"'": re.compile(rb"(?:[^'\\\r\n]++|\\.|''){0,400}+(?=')"),
    b'\\"': re.compile(rb'(?:[^"\\\r\n]++|\\\\\\[\\"]|\\[^"n]){0,400}+(?=\\")'),
}
_ESCAPES = {
    b'"': re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/$`\'nt]|""'),
    b"'": re.compile(r"\\['\\]|''"),
}
_LONGEST_OTHER = 4096
# What lies between two strings, when the quote that seemed to open one really closed one: "password=" + pw + "&".
_BETWEEN_STRINGS = re.compile(
    rb"""\s|\\?["']\s*[+.&|]|[)\]}]+(?:[\s;,.:+]|$)|[,;:]\s|[+,&].*[+,&(]$|\.\$|\.\w+\(|\+\w+[\s)(]|>.*<|/?>\s"""
)
_NEVER_ESCAPED = re.compile(r"[\w ${}@.,:%=-]*", re.ASCII)
_INTERPOLATION = re.compile(rb"\{[A-Za-z_]")
_ARGUMENT_PART = re.compile(rb"""\\"(?:[^"\\\n]|\\[^"])*+\\"|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[()\[\]{},]""")
_SPACE = re.compile(rb"\s{0,200}")
_LONGEST_CALL = 600
_DEEPEST = 5


def span_value(text: bytes, start: int, end: int) -> Value:
    return Value(start, end, to_text(text[start:end]), end)


def skip_space(text: bytes, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def opens_literal(text: bytes, position: int) -> bool:
    return _OPENING.match(text, position) is not None


def read_literal(text: bytes, position: int) -> Value | None:
    """The one-line string that opens here, unless it is a template."""
    opening = _OPENING.match(text, position)
    if not opening:
        return None
    prefix, quote, start = opening["prefix"].lower(), opening["quote"], opening.end()
    closing = _CLOSING.get(quote, quote)
    body = _BODIES[quote].match(text, start) if quote in _BODIES and b"r" not in prefix else None
    end = body.end() if body else text.find(closing, start, start + _LONGEST_OTHER)
    if end < 0:
        return None
    content, after = text[start:end], end + len(closing)
    if len(quote) == 3 and content.strip():
        start, content = start + len(content) - len(content.lstrip()), content.strip()
    content = content.removesuffix(b"\\n").removesuffix(b"\\r") if body and b"\\\\" not in content else content
    if b"\n" in content or (quote[0] == ord("\\") and not body and b"\\n" in content):
        return None
    if text[after : after + 1].isalnum():
        return None
    if prefix.strip(b"@r") in (b"f", b"$") and _INTERPOLATION.search(content):
        return None
    value = to_text(content)
    if _BETWEEN_STRINGS.match(content) and (" " in value or not is_gibberish(value)):
        return None
    if quote.startswith(b"\\"):
        value = _unescape(_unescape(value, b'"'), quote[-1:])
    elif prefix == b"@" and '""' in value:
        value = value.replace('""', '"')
    elif body:
        value = _unescape(value, quote)
    return Value(start, start + len(content), value, after)


def argument_starts(text: bytes, position: int) -> list[int]:
    """Where each argument begins, for the call or list whose bracket opened just before this position."""
    starts, depth = [skip_space(text, position)], 0
    for part in _ARGUMENT_PART.finditer(text, position, position + _LONGEST_CALL):
        mark = part[0]
        if mark in b"([{":
            depth += 1
        elif mark in b")]}":
            depth -= 1
        elif mark == b"," and not depth:
            starts.append(skip_space(text, part.end()))
        if not 0 <= depth <= _DEEPEST:
            break
    return starts


def _unescape(value: str, quote: bytes) -> str:
    return _ESCAPES[quote].sub(_escaped_character, value)


def _escaped_character(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    return str(json.loads(f'"{escape[0]}"')) if code[0] == "u" else {"n": "\n", "t": "\t"}.get(code, code)
