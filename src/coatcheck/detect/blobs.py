"""Blobs: images, ciphertext and other data in base64, where any short pattern turns up by chance.

Replacing a stretch of one would corrupt it, so no rule may match inside.
"""

import re

from coatcheck.detect.letters import frequent_pairs
from coatcheck.model.findings import PERSONAL_KINDS, Detection

_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"
_REACH = 160
_AROUND_A_GUESS = 20
# A token may well follow a random id in a URL's path, and chance seldom makes one.
_AROUND_A_TOKEN = 128
_WRAP = re.compile(rb"(?<=[\w+/-]{32})(?:\r?\n|\\n)")
_SYMBOLS = b"+/-_"


def is_inside_blob(detection: Detection, text: bytes) -> bool:
    start, end = detection.start, detection.end
    opens_word = not start or text[start - 1] not in _ALPHABET
    # A secret that opens a word is the word, or the part of it that its name points to.
    if opens_word and (detection.kind not in PERSONAL_KINDS or end == len(text) or text[end] not in _ALPHABET):
        return False
    if text[start:end].translate(None, _ALPHABET + b"=\r\n"):
        return False
    return lies_in_blob(text, start, end, _AROUND_A_TOKEN if detection.certain else _AROUND_A_GUESS)


def lies_in_blob(text: bytes, start: int, end: int, fewest: int = _AROUND_A_GUESS) -> bool:
    """Whether base64 goes on around this span, for so many letters in all."""
    before, after = _WRAP.sub(b"", text[max(0, start - _REACH) : start]), _WRAP.sub(b"", text[end : end + _REACH])
    around = before[len(before.rstrip(_ALPHABET)) :] + after[: len(after) - len(after.lstrip(_ALPHABET))]
    return len(around) >= fewest and _is_encoded(around)


def _is_encoded(letters: bytes) -> bool:
    """Paths and identifiers have the same alphabet, but more words and symbols, and hashes have one case."""
    symbols = len(letters) - len(letters.translate(None, _SYMBOLS))
    has_both_cases = letters not in (letters.lower(), letters.upper())
    return has_both_cases and symbols * 5 <= len(letters) and frequent_pairs(letters) * 3 < len(letters)
