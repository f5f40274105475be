"""Which pieces of a secret are worth masking by themselves."""

import re

from coatcheck.detect.matching import Span
from coatcheck.detect.values import is_random, is_weak
from coatcheck.model.text import to_bytes, to_text

_MIN_PART = 16
# A prefix may be chance, so a piece that has it needs fewer random characters.
_MIN_PART_AT_AN_END = 10
_MIN_LINE = 8
_CHUNK, _MOST_REPEATED_CHUNKS = 64, 16
_END_CHARACTERS = 128
# `-----BEGIN` in base64, and how much of such a value is armour at either end.
_ENCODED_PEM, _ENCODED_ARMOUR = b"LS0tLS1CRUdJT", 64

_WORD = rb"(?:[a-z]{2,20}|[A-Z]{2,12}|[A-Z][a-z]{2,20})"
# PyPI, TestPyPI, Atlassian, Google and AWS start every token with the same encoded bytes.
_ENCODED_HEADERS = rb"AgEIcHlwaS5vcmc|AgENdGVzdC5weXBpLm9yZw|ATATT3xFfGF0|AIzaSy|IQoJb3JpZ2lu(?:X2Vj)?|FwoGZXIvYXdz"
# What many values share: a URL's host, a JWT's header, and words such as a vendor's prefix.
_SHARED_START = re.compile(
    rb"(?:[a-z+]{2,20}://[^/@]*/|eyJ[\w-]*\.)?(?:%b[0-9]{0,2}[-_./:=]+)*(?:%b)?" % (_WORD, _ENCODED_HEADERS)
)
_SHARED_END_REVERSED = re.compile(rb"(?:[a-z]{3,20}[-_./])*")
_URL_WITH_LOGIN = re.compile(rb"://[^/]*@")
_CHANGE = re.compile(rb"[0-9][A-Za-z]|[a-z][A-Z]{2}|[^\w./-][A-Za-z0-9]")
_LINE_BREAK = re.compile(rb"[\r\n]+|(?:\\r)?\\n")
_STRUCTURE = re.compile(rb"""-----|["']?[\w .-]{1,64}["']?\s*[:=]\s|["'][\w-]+["']:""")
_NOT_LETTERS = bytes(byte for byte in range(256) if not bytes([byte]).isalpha())


def random_span(value: bytes) -> Span | None:
    """Where the value is random, if it is long enough to be recognised when cut short."""
    if len(value) <= _MIN_PART or _URL_WITH_LOGIN.search(value):
        return None
    if len(words := value.split()) > 1:
        return None if b"\n" in value else _random_end(value, words[0], words[-1])
    start, end = shared_ends(value)
    return (start, end) if end - start >= _MIN_PART and _is_random(value[start:end][:64]) else None


def shared_ends(value: bytes) -> Span:
    """Where the start that the value may share with many others ends, and where such an end starts."""
    end = len(value) - _matched(_SHARED_END_REVERSED, value[::-1])
    if value.startswith(_ENCODED_PEM):
        return _ENCODED_ARMOUR, len(value) - _ENCODED_ARMOUR
    return _matched(_SHARED_START, value), end


def _random_end(value: bytes, first: bytes, last: bytes) -> Span | None:
    """Words may stand in any text, so of a value with spaces only a random first or last word counts."""
    for word, offset in ((first, value.find(first)), (last, value.rfind(last))):
        if (span := random_span(word)) and is_random(to_text(word)):
            return offset + span[0], offset + span[1]
    return None


def end_stretches(size: int, random: Span) -> list[Span]:
    """What the shortest piece from the start of a value holds of its random span, and likewise from its end."""
    start, end = random
    return [
        (start, max(start + _MIN_PART_AT_AN_END, _MIN_PART)),
        (min(end - _MIN_PART_AT_AN_END, size - _MIN_PART), end),
    ]


def gives_away(piece: Span, size: int, random: Span) -> bool:
    first, last = piece
    needed = _MIN_PART_AT_AN_END if first == 0 or last == size else _MIN_PART
    return last - first >= _MIN_PART and min(last, random[1]) - max(first, random[0]) >= needed


def ends_if_repetitive(value: bytes) -> list[bytes]:
    """A long value that repeats itself has a long false lead at every repeat, so only its ends are followed."""
    if len(value) <= _CHUNK * _MOST_REPEATED_CHUNKS:
        return []
    chunks = [value[at : at + _CHUNK] for at in range(0, len(value), _CHUNK)]
    if len(chunks) - len(set(chunks)) <= _MOST_REPEATED_CHUNKS:
        return []
    text = to_text(value)
    return [to_bytes(text[:_END_CHARACTERS]), to_bytes(text[-_END_CHARACTERS:])]


def secret_lines(value: bytes) -> list[bytes]:
    """The lines of a multi-line secret, but for its armour, headers and other ordinary ones."""
    if len(lines := _LINE_BREAK.split(value)) == 1:
        return []
    stripped = dict.fromkeys(line.strip() for line in lines)
    return [line for line in stripped if len(line) >= _MIN_LINE and not _is_ordinary(line)]


def _is_ordinary(line: bytes) -> bool:
    return bool(_STRUCTURE.match(line)) or (not random_span(line) and is_weak(to_text(line)))


def _matched(pattern: re.Pattern[bytes], value: bytes) -> int:
    match = pattern.match(value)
    return match.end() if match else 0


def _is_random(body: bytes) -> bool:
    if len(set(body)) < 8:
        return False
    if len(_CHANGE.findall(body)) >= 2:
        return True
    # Words have a vowel in every three or four letters, random letters one in five.
    letters = body.translate(None, _NOT_LETTERS)
    return len(letters.translate(None, b"aeiouAEIOU")) >= 0.72 * len(letters)
