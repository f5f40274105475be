"""Views of a text without what can break an anchor."""

import re
from binascii import unhexlify
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from coatcheck.detect.known import blobs, hex_dumps
from coatcheck.detect.matching import PatternSet, Span, by_byte, line_end, line_start, windows
from coatcheck.detect.views import COLOUR_CODE, View
from coatcheck.model.findings import Encoding

# Letters, digits and `_.-`, which anchors are made of, and bytes past ASCII, whose digits may differ in case.
_ENCODED_PLAIN = re.compile(rb"%(?:2[DdEe]|3[0-9]|[46][1-9A-Fa-f]|[57][0-9Aa]|5[Ff]|[89A-Fa-f][0-9A-Fa-f])")
_ESCAPED_COLOUR_CODE = re.compile(rb"\\\\?(?:u001[bB]|x1[bB]|033|e)\[[0-9;:]{0,64}[mK]")
# A command that is quoted once more, as the argument of a shell, changes quotes in the middle of a value.
_WRAPPED_COMMAND = rb"""sh -l?c \\{0,16}["']"""
QUOTING = re.compile(rb"""["'\\]{1,64}""")
# UTF-16 that was read as UTF-8 has its zero bytes kept, replaced, escaped or shown as spaces. Our store has ␀.
_ZERO_BYTE = re.compile(rb"\x00|\xef\xbf\xbd|\xe2\x90\x80|\\u0000|\\x00|\^@")
_ZERO_AS_SPACE = re.compile(rb"  ?")
_SHORT_TEXT = 48


class _Reading(NamedTuple):
    sign: bytes
    """On every line that needs this reading. It is for RE2 and `re` alike."""
    replaced: re.Pattern[bytes]
    encoding: Encoding
    decode: Callable[[bytes], bytes] | None = None


_READINGS = (
    _Reading(COLOUR_CODE.pattern, COLOUR_CODE, Encoding.PART),
    _Reading(_ESCAPED_COLOUR_CODE.pattern, _ESCAPED_COLOUR_CODE, Encoding.PART),
    _Reading(_ENCODED_PLAIN.pattern, _ENCODED_PLAIN, Encoding.URL, lambda escape: unhexlify(escape[1:])),
    _Reading(blobs.WRAP_SIGN, blobs.WRAP, Encoding.PART),
    _Reading(_WRAPPED_COMMAND, QUOTING, Encoding.PART),
    _Reading(rb"(?:[!-~](?:%b)){4}" % _ZERO_BYTE.pattern, _ZERO_BYTE, Encoding.ESCAPED),
    _Reading(rb"(?:[!-~] ){5}[!-~]", _ZERO_AS_SPACE, Encoding.ESCAPED, lambda spaces: spaces[1:]),
    _Reading(hex_dumps.SIGN, hex_dumps.BETWEEN_BYTES, Encoding.HEX),
    _Reading(hex_dumps.ESCAPED_SIGN, hex_dumps.BETWEEN_ESCAPED_BYTES, Encoding.HEX),
)
_ANY_SIGN = re.compile(b"|".join(reading.sign for reading in _READINGS))


def other_readings(text: bytes) -> Iterator[tuple[View, Encoding]]:
    # RE2 lets go of the GIL, which costs more than `re` takes for a short text.
    if len(text) < _SHORT_TEXT and not _ANY_SIGN.search(text):
        return
    for number in _signs().occurring(text):
        sign, replaced, encoding, decode = _READINGS[number]
        yield View(text, _regions(text, sign), replaced, decode), encoding


@cache
def _signs() -> PatternSet:
    return PatternSet(reading.sign.decode() for reading in _READINGS)


def _regions(text: bytes, sign: bytes) -> list[Span]:
    """The lines with a sign, and the line after each, where a blob or a dump may end."""
    regions: list[Span] = []
    covered = 0
    for first, last in windows(by_byte(sign.decode()), text):
        if last > covered:
            start = regions.pop()[0] if regions and first <= regions[-1][1] else line_start(text, first)
            covered = line_end(text, last)
            regions.append((start, line_end(text, covered)))
    return regions
