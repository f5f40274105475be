"""Bytes written in hex with something between them, as xxd, `hexdump -C`, debuggers and C arrays do."""

import re

_DIGIT = "[0-9A-Fa-f]"
SIGN = rf"(?:{_DIGIT}{{2}}(?:[ :-]|,? ?0x|\\x)){{5}}{_DIGIT}{{2}}|(?:{_DIGIT}{{4}} ){{3}}".encode()
"""Six bytes of a dump."""

_LINE_NUMBER = r"(?: {0,8}[0-9]{1,7}(?:\t|\xe2\x86\x92))?"
_OFFSET = rf"[ \t]{{0,8}}(?:(?:0x)?{_DIGIT}{{4,16}}(?::| -|(?=  {_DIGIT}))|{_DIGIT}{{6,16}}(?= ))"
# In `hexdump -C` two spaces also part the halves of a line.
_AS_TEXT = rf"  (?!(?:{_DIGIT}{{2}} ){{2}}|{_DIGIT}{{2}}(?:  |\r?$))[^\n]{{0,120}}$"
_TEXT_COLUMN = re.compile(rf"(?m)(?:{_DIGIT}{{2}})?(?: {{1,2}}(?:{_DIGIT}{{2}}){{1,2}}\b){{0,32}}?{_AS_TEXT}".encode())
BETWEEN_BYTES = re.compile(
    rf"(?m)^{_LINE_NUMBER}(?:{_OFFSET})?[ \t]{{1,16}}|(?<={_DIGIT}){_AS_TEXT}|0x|\\x|[ :,\r-]{{1,16}}|\n".encode()
)


def with_text_column(text: bytes, end: int) -> int:
    """A dump's line ends with the same bytes as text, which would give the rest of a value away."""
    column = _TEXT_COLUMN.match(text, end)
    return column.end() - column[0].endswith(b"\r") if column else end
