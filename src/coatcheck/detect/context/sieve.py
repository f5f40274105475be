"""Finds the cues worth a look, in native passes, so that Python sees few of the words of ordinary code."""

from collections.abc import Sequence

import re2
from ahocorasick_rs import BytesAhoCorasick, Implementation

from coatcheck.detect.names import FOREIGN_PASSWORDS

# Rare enough in code that each is worth a look. Only ASCII letters match in any case.
_RARE = (
    *("passw", "pasword", "passphrase", "passcode", "pincode", "psw", "pwd", "pword", "secret", "mnemonic"),
    *(
        "requirepass",
        "masterauth",
        "authtok",
        "access_code",
        "accesscode",
        "de passe",
        "de_passe",
        "depasse",
        "Пароль",
        "ПАРОЛЬ",
        "Şifre",
        "CONTRASEÑA",
    ),
    *sorted(FOREIGN_PASSWORDS),
)
# Worth a look only at the end of a word, on a line that the patterns below pick.
_COMMON = (
    "pass pw psk pin key keys token tokens auth authorization cred creds credential credentials salt pepper bearer "
    "jwt _pat otp session sessionid sessid hmac seed clave chave"
)
_ANY_COMMON = b"(?i:%b)" % _COMMON.replace(" ", "|").encode()
_NOT_A_WORD = (
    rb"""(?:[A-Za-z][0-9]|[0-9][A-Za-z]|[0-9]{4}|[a-z][_.][0-9]{2}|[a-z][A-Z]{2}[a-z]"""
    rb"""|["'=: ][A-Za-z]{16}|[a-z][-+][A-Za-z0-9]|[A-Za-z0-9][!@#$%&^*][A-Za-z0-9])"""
)
_PICKED = b"|".join(
    (
        rb"""(?i:(?:auth|access|private|signing|master|encryption|app|api|jwt|admin)[_. -]?(?:key|token)"""
        rb"""|pass\d?|pw|psk)"""
        rb"""\\?["'\]]* *[:=>,]|(?i:[a-z_]pass) """,
        _ANY_COMMON + rb"(?:[^a-z\n].*?)??" + _NOT_A_WORD,
        _ANY_COMMON + rb"""(?:</\w+>\s*<|["',]*\s+\W*value|" \{| ?[=:] ?[(\[|>\\-]*\s+[-"'`0-9]|:\r?\n)""",
    )
)
# Aho-Corasick holds the interpreter's lock, so it gets a long text in stretches.
_STRETCH = 262_144
_LONGEST_CUE = 200

Cue = tuple[int, int, int]
"""A start, an end, and the cue's place among the sieve's own, or a greater number for a keyword."""


class Sieve:
    def __init__(self, own_cues: Sequence[str]) -> None:
        rare = [cue.encode().lower() for cue in (*own_cues, *_RARE)]
        self._keyword = len(own_cues)
        self._rare = BytesAhoCorasick(rare, implementation=Implementation.DFA)
        self._common = BytesAhoCorasick(_COMMON.encode().split(), implementation=Implementation.DFA)
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.log_errors = False
        self._picked = re2.compile(_PICKED, options)

    def cues(self, text: bytes) -> list[Cue]:
        """In the text's order."""
        found = _search(self._rare, text, 0, len(text))
        position = 0
        while hit := self._picked.search(text, position):
            position = text.find(b"\n", hit.start()) + 1 or len(text)
            for start, end, _ in _search(self._common, text, hit.start(), position):
                if not text[end : end + 1].islower():
                    found.append((start, end, self._keyword))
        return sorted(found)


def _search(cues: BytesAhoCorasick, text: bytes, first: int, last: int) -> list[Cue]:
    found = []
    for offset in range(first, last, _STRETCH):
        stretch = text[offset : min(last, offset + _STRETCH + _LONGEST_CUE)].lower()
        for number, start, end in cues.find_matches_as_indexes(stretch, overlapping=True):
            if start < _STRETCH:
                found.append((offset + start, offset + end, number))
    return found
