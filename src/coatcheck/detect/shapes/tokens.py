"""Tells a token that a machine made from an identifier or a stand-in of the same shape."""

import re
from collections import Counter

from coatcheck.detect.letters import frequent_pairs
from coatcheck.detect.matching import PIECE

_SEPARATORS = b"_-./+=:~| "
_SAMPLE = 96
_BLANKED = re.compile(rb"(?i)x{6}|example|placeholder|redacted|changeme|(?<![a-z0-9])your[_-]|[_-]here$")
_WORD = re.compile(rb"[\w+/=.~:%!|$@*-]*")
# An escape or a colour code ends in a letter or digit that is no part of the next word.
_WORD_START = re.compile(
    rb"""(?<![A-Za-z0-9]) | (?![A-Za-z0-9]) | (?<=\\[nrtbf0]) | (?<=%[0-9A-Fa-f]{2}) | (?<=\\x[0-9A-Fa-f]{2})
       | (?<=\\u[0-9A-Fa-f]{4}) | (?<=\[[mK]) | (?<=[\[;]\dm) | (?<=[\[;]\d\dm)""",
    re.VERBOSE,
)
_INSIDE_WORD = re.compile(rb"(?<=[A-Za-z0-9])[A-Za-z0-9]")
_BLOB_BEFORE = re.compile(rb"(?<=[\w+/-]{32})")
_LONG_BLOB_BEFORE = re.compile(rb"(?<=[\w+/-]{128})")
_BLOB_AFTER = re.compile(rb"[+/][A-Za-z0-9+/]{16}")


def starts_word(text: bytes, start: int) -> bool:
    return _WORD_START.match(text, start) is not None


def ends_word(text: bytes, end: int) -> bool:
    return _INSIDE_WORD.match(text, end) is None


def is_deep_in_blob(text: bytes, start: int) -> bool:
    """Whether this is far inside a file's base64, where any prefix turns up by chance."""
    return _LONG_BLOB_BEFORE.match(text, start) is not None and not spells_words(text[start - _SAMPLE : start])


def touches_blob(text: bytes, start: int, end: int) -> bool:
    """Whether base64 goes on at either end of this span."""
    if _BLOB_BEFORE.match(text, start) and not spells_words(text[start - 32 : start]):
        return True
    after = _BLOB_AFTER.match(text, end)
    return after is not None and not spells_words(after[0])


def word_end(text: bytes, position: int) -> int:
    """Where the characters that tokens are made of stop. It goes in steps, so that other threads can run."""
    while (match := _WORD.match(text, position, position + PIECE)) and match.end() == position + PIECE:
        position += PIECE
    return match.end() if match else position


def is_blanked(token: bytes) -> bool:
    """Whether a writer has put `xxxx`, `EXAMPLE` or one repeated character where the random part belongs."""
    tail = token[-_SAMPLE:]
    if _BLANKED.search(tail):
        return True
    tail = tail.translate(None, _SEPARATORS)
    return len(set(tail)) < 3 or (len(set(tail)) < 12 and max(Counter(tail).values()) * 4 > len(tail) * 3)


def spells_words(token: bytes) -> bool:
    """Whether most neighbouring characters are letters that go together in English."""
    sample = token[-_SAMPLE:]
    pairs = len(sample) - 1 - 2 * (len(sample) - len(sample.translate(None, _SEPARATORS)))
    return frequent_pairs(sample) >= 0.55 * pairs


def is_identifier(token: bytes) -> bool:
    """Whether this is a name such as `config_global_prefix`. A few words beside digits may be a made-up token."""
    separators = len(token) - len(token.translate(None, _SEPARATORS))
    return (separators > 1 or not any(map(b"0123456789".__contains__, token))) and spells_words(token)


def is_generated(token: bytes) -> bool:
    return not (is_blanked(token) or spells_words(token) or token.translate(None, _SEPARATORS).isdigit())
