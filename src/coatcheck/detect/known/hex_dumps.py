"""Bytes written in hex with something between them, as xxd, `hexdump -C`, debuggers and C arrays do."""

import re

_DIGIT = "[0-9A-Fa-f]"
SIGN = rf"(?:{_DIGIT}{{2}}(?:[ :-]|,? ?0x|\\x)){{5}}{_DIGIT}{{2}}|(?:{_DIGIT}{{4}} ){{3}}".encode()
"""Six bytes of a dump."""
_NEXT_LINE = rf"\\n {{0,8}}(?:0x)?{_DIGIT}{{2,8}}[ :,]{{1,2}}(?:0x)?{_DIGIT}{{2}}"
_END_OF_LINE = rf"(?:{_DIGIT}{{2}}(?:[ :-]|, 0x)){{2}}{_DIGIT}{{2}}[ :,]?\\[rn]"
ESCAPED_SIGN = rf"{_NEXT_LINE}|{_END_OF_LINE}|\\\\x{_DIGIT}{{2}}\\\\x".encode()
"""A line break in a dump that stands in a JSON string, or its doubled backslashes."""

_LINE_NUMBER = r"(?: {0,8}[0-9]{1,7}(?:\t|\xe2\x86\x92))?"
_OFFSET = rf"[ \t]{{0,8}}(?:(?:0x)?{_DIGIT}{{4,16}}(?::| -|(?=  {_DIGIT}))|{_DIGIT}{{6,16}}(?= ))"
# In `hexdump -C` two spaces also part the halves of a line.
_BEFORE_TEXT = rf"  (?!(?:{_DIGIT}{{2}} ){{2}}|{_DIGIT}{{2}}(?:  |\r?$|\\[rn]))"
_AS_TEXT = rf"{_BEFORE_TEXT}[^\n]{{0,120}}$"
_AS_ESCAPED_TEXT = rf'{_BEFORE_TEXT}(?:[^\\"\n]|\\[^n]){{0,120}}+(?=\\n|")'
_REST_OF_BYTES = rf"(?:{_DIGIT}{{2}})?(?: {{1,2}}(?:{_DIGIT}{{2}}){{1,2}}\b){{0,32}}?"
_TEXT_COLUMN = re.compile(rf"(?m){_REST_OF_BYTES}(?:{_AS_TEXT}|{_AS_ESCAPED_TEXT})".encode())


def _between_bytes(line_start: str, as_text: str, line_end: str) -> re.Pattern[bytes]:
    margin = rf"{line_start}{_LINE_NUMBER}(?:{_OFFSET})?[ \t]{{1,16}}"
    return re.compile(rf"(?m){margin}|(?<={_DIGIT}){as_text}|0x|\\\\?x|[ :,\r-]{{1,16}}|{line_end}".encode())


BETWEEN_BYTES = _between_bytes("^", _AS_TEXT, r"\n")
BETWEEN_ESCAPED_BYTES = _between_bytes(r"(?<=\\n)", _AS_ESCAPED_TEXT, r"\\[rn]")


def with_text_column(text: bytes, end: int) -> int:
    """A dump's line ends with the same bytes as text, which would give the rest of a value away."""
    column = _TEXT_COLUMN.match(text, end)
    return column.end() - column[0].endswith(b"\r") if column else end
