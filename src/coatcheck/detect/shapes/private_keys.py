"""Private keys in base64, whole or in the clothing of a tool's output.

A clean key is one finding. Of any other, each line of the body is one, so that what surrounds the lines stays:
numbers, file names, a diff's signs, quotes. A body is known by the marker before it, by the marker after it or by how
it begins, so either end may be missing.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from coatcheck.detect.matching import Span
from coatcheck.detect.shapes import key_lines, tokens
from coatcheck.detect.shapes.rule import compiled
from coatcheck.model.findings import Detection, Encoding, Kind
from coatcheck.model.text import to_text

# What the first line of a key holds, and no certificate or public key does.
_OPENINGS = (
    "IBADANBgkqhkiG9w0BAQEFAAS",  # PKCS #8: RSA, P-256, other curves, Ed25519 and X25519
    "AgEAMBMGByqGSM49",
    "AgEAMBAGByqGSM49",
    "MC4CAQAwBQYDK2V",
    "IBAAKCAQEA",  # PKCS #1, by size
    "IBAAKCAYEA",
    "IBAAKCAgEA",
    "IBAAKBgQ",
    "MHcCAQEEI",  # SEC 1, by curve
    "MHQCAQEEI",
    "MIGkAgEBBD",
    "MIHcAgEBBE",
    "b3BlbnNzaC1rZXktdjE",  # OpenSSH
    "UFJJVkFURSBLRVktLS0t",  # A marker that is itself in base64, at each alignment, and PGP's
    "BSSVZBVEUgS0VZLS0t",
    "QUklWQVRFIEtFWS0tLS",
    "UFJJVkFURSBLRVkgQkxPQ0s",
)
KEYWORDS = (
    *("private key-", "private key -", "private key block-", "static key v1-", "private-lines:", "private-mac:"),
    *(opening.lower() for opening in _OPENINGS),
)
BEFORE = AFTER = 1 << 15

_MARKER = (
    r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,32}(?:PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}"
    r"|Private-(Lines: \d+|MAC:)"
)
_OPENING = "|".join(_OPENINGS)
_CLEAN = re.compile(
    rb"\s*+(?:[A-Z][\w-]+: [^\n]*\n\s*+)*+(?P<lines>(?:[A-Za-z0-9+/=]++[ \r]*+\n\s*+)++)"
    rb"|(?P<joined>(?: *+[A-Za-z0-9+/=]{16,}+)++(?: [A-Za-z0-9+/=]++)? *+)"
)
_ESCAPE = re.compile(rb"(?<!\\)\\++([nr/])")
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"/": b"/"}
_SHORTEST_BODY = 6


def find(text: bytes, start: int, end: int) -> Iterator[Detection]:
    for before, after in pairwise([None, *compiled(_MARKER).finditer(text, start, end), None]):
        first, last = before.end() if before else start, after.start() if after else end
        opened = before is not None and before[before.lastindex].startswith((b"BEGIN", b"Lines"))
        closed = after is not None and after[after.lastindex].startswith((b"END", b"MAC"))
        if before and after and opened and closed and before[1] and _is_clean(text[first:last]):
            yield _whole_key(text, before.start(), after.end())
        elif opened or closed or compiled(_OPENING).search(text, first, last):
            for line_start, line_end in _body(text[first:last], opened, closed):
                yield Detection(first + line_start, first + line_end, Kind.PRIVATE_KEY, "private-key", certain=True)


def _unescaped(written: bytes) -> bytes:
    return _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], written)


def _is_clean(inside: bytes) -> bool:
    match = _CLEAN.fullmatch(_unescaped(inside))
    body = b"".join((match["lines"] or match["joined"]).split()) if match else b""
    return len(body) >= _SHORTEST_BODY and not (len(body) < 200 and _stands_in(body))


def _stands_in(body: bytes) -> bool:
    return (tokens.is_blanked(body) and not compiled("MII|" + _OPENING).search(body)) or tokens.is_identifier(body)


def _whole_key(text: bytes, start: int, end: int) -> Detection:
    if b"\\" not in text[start:end]:
        return Detection(start, end, Kind.PRIVATE_KEY, "private-key", certain=True)
    value = to_text(_unescaped(text[start:end]))
    return Detection(start, end, Kind.PRIVATE_KEY, "private-key", certain=True, value=value, encoding=Encoding.ESCAPED)


def _body(stretch: bytes, opened: bool, closed: bool) -> Iterator[Span]:
    """The lines of keys in a stretch of text that holds no marker, but may follow one and be followed by one."""
    plain = key_lines.without_escapes(stretch)
    blocks = key_lines.blocks(plain)
    if not blocks:
        return
    follows = opened and key_lines.adjoins(plain[: blocks[0][0][0]], blocks[0], key_lines.MOST_HEADER_LINES)
    precedes = closed and key_lines.adjoins(plain[blocks[-1][-1][1] :], blocks[-1], key_lines.MOST_LINES_BETWEEN)
    enclosed = follows and precedes and not key_lines.OTHER_BLOCK.search(plain)
    for block in blocks:
        begins, ends = follows and block is blocks[0], precedes and block is blocks[-1]
        if begins or ends or enclosed:
            yield from key_lines.with_short_lines(plain, block, cut_above=not follows)
        elif opening := compiled(_OPENING).search(plain, block[0][0], block[-1][1]):
            rest = [line for line in block if line[1] > opening.start()]
            if sum(end - start for start, end in rest) >= key_lines.FULL_LINE:
                yield from key_lines.with_short_lines(plain, rest, cut_above=False)
