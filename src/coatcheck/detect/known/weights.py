"""How much each byte of a secret gives away. A vendor's prefix, a format's header and plain words give nothing."""

import re

from coatcheck.detect.known.parts import shared_ends
from coatcheck.detect.letters import rare_pairs
from coatcheck.detect.values import is_gibberish, is_random, is_wordy

_RUN = re.compile(rb"[A-Za-z0-9]+")
_WORD = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
# Text rather than one token: a sentence, JSON, a connection string, a URL with a login.
_STRUCTURED = re.compile(rb"""\s.*\s|^[{\[]["{]|^\w+=.*[;&]\w+=|://.*@""", re.DOTALL)
_ORDINARY = re.compile(
    rb"""(?x)
      (?<=://)[^/@]*(?=/|$) | (?<=@)[\w.-]+\.[a-z]{2,}(?::\d+)?(?:/.*)?$    # a host
    | eyJ[\w-]{0,13}    # the start of JSON, in base64
    | ^M[IC][\w+/]{0,6}(?:[AI]BA|gEA|CAQ)[\w+/]{0,26}(?=.{16}) | ^b3BlbnNzaC1rZXkt.*    # the start of a private key
    | T3BlbkFJ    # in the middle of every key of OpenAI
    | (?P<repeated>.)(?P=repeated){3,} | 0?1234(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)? | (?i:abcdef)
    """
)
_SHORTEST_BODY = 12
_SAMPLE = 64
_LONG_WORD = 5
# One sign of this sort says more than a letter does, since ordinary words are not joined by it.
_WEIGHTS = bytes(
    3 if chr(byte) in "!#$%^&*?~|\\<>()[]{}'\"`" else int(byte < 128 and (chr(byte).isalnum() or chr(byte) in "@+"))
    for byte in range(256)
)


def weights_of(value: bytes) -> bytes:
    """One number for each byte: 0 if it is ordinary, 1 for a chosen letter or digit, more for a rare sign."""
    is_structured = _STRUCTURED.search(value) is not None
    weights = bytearray(len(value)) if is_structured else bytearray(value.translate(_WEIGHTS))
    ordinary = [match.span() for match in _ORDINARY.finditer(value)]
    # In what a machine made, letters spell short words by chance.
    is_generated = not is_structured and is_gibberish(value[:_SAMPLE].decode(errors="ignore"))
    for run in _RUN.finditer(value):
        start, end = run.span()
        if is_random(text := run[0].decode()):
            weights[start:end] = b"\1" * (end - start)
        elif is_generated:
            ordinary += [run.span()] if len(text) >= _LONG_WORD and text[1:].islower() and is_wordy(text) else []
        elif text.isalpha() and is_wordy(text):
            ordinary.append((start, end))
        else:
            words = _WORD.finditer(value, start, end)
            ordinary += [word.span() for word in words if rare_pairs(word[0].decode()) <= len(word[0]) // 8]
    start, end = shared_ends(value)
    if end - start >= _SHORTEST_BODY and is_random(value[start:end].decode(errors="ignore")):
        ordinary += [(0, start), (end, len(value))]
    for start, end in ordinary:
        weights[start:end] = bytes(end - start)
    return bytes(weights)
