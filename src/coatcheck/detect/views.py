"""Other readings of a text, in which a secret may show that escapes, colour codes or an encoding hide."""

import html
import json
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache

from coatcheck.detect.matching import Span, by_byte, first_match, line_end, line_start, short_matches
from coatcheck.model.text import to_bytes

COLOUR_CODE = re.compile(rb"\x1b(?:\[[0-9;:?]{0,64}[A-Za-z]|\(B)")
_JSON_ESCAPE = re.compile(
    rb'\\(?:["\\/bfnrt]|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4})'
)
# The quote that opens a member with lines in it reads as a line break, so that a table's header begins its line.
_JSON_ESCAPE_OR_OPENING = re.compile(
    _JSON_ESCAPE.pattern + rb'|"(?:(?<=":")|(?<=": "))(?=(?:[^"\\\n]{1,200}+|\\[^n]){0,40}+\\n)'
)
_ESCAPE_IN_MEMBER = re.compile(rb'": ?"[^"\\\n]{0,8000}+\\["\\/nrtu]')
# An escaped member, or more escaped lines than a string in a program has: JSON whose start was cut off.
_ESCAPED_DOCUMENT = re.compile(rb'\\(?:": ?(?:\\"|[\[{0-9])|u001[bB]\[|n(?>[^\n]{8,200}?\\n){3})')
_JSON_START = re.compile(rb'\s{0,64}(?:\[\s{0,64}){0,8}(?:\{\s{0,64})?"(?!"")')
# A quote or a separator as URLs, web servers' logs, HTML and CSV write it.
ESCAPED_SYNTAX = (
    r"%(?:25)?(?:3[ADad]|2[27])|\\(?:x|u00)(?:2[27]|3[Cc]/|3[ADad][\w\\]|00--?[a-z])"
    r'|&(?:quot;|apos;|#0?3[49];|#x2[27];|lt;/)|"": ?""'
)
_OTHER_ESCAPE = re.compile(
    rb'(?:%|\\x|\\u00)[0-7][0-9A-Fa-f]|&(?:[a-z]{2,4}|#\d\d\d?|#x\w\w);|""(?:(?=[^\s,)\]}])|(?<=[^\s:=,(\[]""))'
)
# UTF-16 that was read as UTF-8, with its zero bytes kept, replaced or shown as spaces.
WIDE_TEXT = r"(?:[ -~]\x00){12}|(?:[ -~]\xef\xbf\xbd){12}|(?:[A-Za-z] ){5}(?:[ -~] ){12}"
_ZERO_BYTE = re.compile(rb"\0|\xef\xbf\xbd|(?<=\S) |(?<=  ) (?=\S)|^ ", re.MULTILINE)
_NUL_BEFORE_VARIABLE = re.compile(rb"\0(?=[A-Za-z_]\w{0,200}=)|\^@(?=[A-Z_]{3,200}=)")
_BACKSLASH, _ESCAPE = b"\\\x1b"
_MAX_NESTING = 3
_NEAR = 1024
_LONGEST_ENVIRONMENT = 16 * 1024


class View:
    """Some regions of a text, with each match of a pattern replaced, and the way back to the text's offsets."""

    __slots__ = ("_ends", "_parent", "_source_ends", "_starts", "data")

    def __init__(
        self,
        source: "bytes | View",
        regions: Iterable[Span],
        pattern: re.Pattern[bytes],
        decode: Callable[[bytes], bytes] | None = None,
    ) -> None:
        """Regions come in order and do not overlap. Without `decode`, matches are dropped."""
        self._parent: View | None = source if isinstance(source, View) else None
        text: bytes = source.data if isinstance(source, View) else source
        # For each edit: where it starts and ends in the view, and where it ends in the text.
        self._starts, self._ends, self._source_ends = starts, ends, source_ends = array("I"), array("I"), array("I")
        data = bytearray()
        for position, region_end in regions:
            starts.append(len(data))
            ends.append(len(data))
            source_ends.append(position)
            for match in short_matches(pattern, text, position, region_end):
                data += text[position : match.start()]
                starts.append(len(data))
                if decode:
                    data += decode(match[0])
                position = match.end()
                ends.append(len(data))
                source_ends.append(position)
            data += text[position:region_end]
        self.data: bytes = bytes(data)

    def source_span(self, start: int, end: int) -> Span:
        """The narrowest span of the original text that reads as `data[start:end]`."""
        before = bisect_right(self._ends, start) - 1
        last = max(bisect_left(self._starts, end) - 1, 0)
        start = self._source_ends[before] + start - self._ends[before]
        end = max(start, self._source_ends[last] + max(end - self._ends[last], 0))
        return self._parent.source_span(start, end) if self._parent else (start, end)


def views(text: bytes) -> list[View]:
    """The text without its colour codes, its JSON-escaped lines unescaped, and so on for what that uncovers."""
    if _BACKSLASH not in text and _ESCAPE not in text:
        return []
    found: list[View] = []
    source: bytes | View = text
    for _ in range(_MAX_NESTING):
        if _ESCAPE in text and COLOUR_CODE.search(text):
            found.append(source := View(source, [(0, len(text))], COLOUR_CODE))
            text = source.data
        if not (lines := _escaped_lines(text)):
            break
        found.append(source := View(source, lines, _JSON_ESCAPE_OR_OPENING, _unescape))
        text = source.data
    return found


def decoded_views(text: bytes) -> list[View]:
    """The lines that are percent-encoded, escaped in other ways than JSON's, or in UTF-16.

    These are less sure than `views`, since a password may well have `%22` in it.
    """
    found: list[View] = []
    if lines := _lines_matching(WIDE_TEXT, text):
        found.append(View(text, lines, _ZERO_BYTE))
    source: bytes | View = text
    for _ in range(_MAX_NESTING - 1):
        if not (lines := _lines_matching(ESCAPED_SYNTAX, text)):
            break
        found.append(source := View(source, lines, _OTHER_ESCAPE, _decode))
        text = source.data
    return found


def with_separators(text: bytes) -> bytes:
    """The text with a line break for each NUL before a variable and a space for any other, as `/proc` needs.

    `cat -v` shows a NUL as `^@`. Every offset stays as it is.
    """
    if 0 not in text and (len(text) > _LONGEST_ENVIRONMENT or b"^@" not in text):
        return text
    return _NUL_BEFORE_VARIABLE.sub(lambda nul: b"\n" * len(nul[0]), text).replace(b"\0", b" ")


def _lines_matching(sign: str, text: bytes) -> list[Span]:
    lines, end = [], 0
    while end < len(text) and (match := by_byte(sign).search(text, end)):
        end = line_end(text, match.start())
        lines.append((line_start(text, match.start()), end))
    return lines


@lru_cache(maxsize=1024)
def _decode(escape: bytes) -> bytes:
    if escape == b'""':
        return b'"'
    return to_bytes(html.unescape(escape.decode())) if escape[0] == ord("&") else bytes([int(escape[-2:], 16)])


def _lines_with(text: bytes, *signs: re.Pattern[bytes]) -> list[Span]:
    """The lines, each with its line break, in which one of the patterns matches. All matches hold a backslash.

    One byte is found some twenty times faster than a pattern, so only the lines near it are searched.
    """
    lines, end = set(), 0
    while (at := text.find(_BACKSLASH, end)) >= 0:
        start, end = line_start(text, at), line_end(text, at + _NEAR)
        for sign in signs:
            position = start
            while match := first_match(sign, text, position, end):
                position = line_end(text, match.start())
                lines.add((line_start(text, match.start()), position))
    return sorted(lines)


def _escaped_lines(text: bytes) -> list[Span]:
    if _BACKSLASH not in text:
        return []
    if _JSON_START.match(text) and text[-64:].rstrip().endswith((b'"', b"]", b"}")):
        return _lines_with(text, _JSON_ESCAPE)
    return _lines_with(text, _ESCAPE_IN_MEMBER, _ESCAPED_DOCUMENT)


@lru_cache(maxsize=4096)
def _unescape(escape: bytes) -> bytes:
    return b"\n" if escape == b'"' else to_bytes(json.loads(b'"%b"' % escape))
