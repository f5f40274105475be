"""The cookies that carry a login, among the preferences in a `Cookie` or `Set-Cookie` header."""

import re
from collections.abc import Iterator

from coatcheck.detect.shapes import tokens
from coatcheck.detect.shapes.rule import compiled
from coatcheck.detect.values import is_stand_in
from coatcheck.model.findings import Detection, Kind

KEYWORDS = ("cookie:", 'cookie"', "cookie'", "cookie\\", "cookie=", "cookie =", "--cookie ", " -b '", ' -b "')
BEFORE = 0
AFTER = 4096

_HEADER = r"""(?i)(?:cookie\\*["']?\]?\s?[:=,]>?|--cookie| -b) *\[?[bf]?\\*["'`]?[\w.$%-]+="""
_NAME = re.compile(rb"[\w.$%-]{0,128}\Z")
_PAIR = re.compile(rb"""([\w.$%\[\]-]+)(?:=(\\*"|)([!#-&(-+\--:<-\[\]-_a-~]*)\2)?(?:(?:, \d[^;\n"']{0,40})?; ?)?""")
_LOGIN = re.compile(rb"(?i)sess|sid$|token|auth|jwt|remember|login|secret|key|[cx]srf|identity|ticket")
_NO_LOGIN = re.compile(rb"(?i)(?:path|domain|expires|max-age|samesite|priority|_ga\w*|_gid|_fbp|__utm\w)$")


def find(text: bytes, start: int, end: int) -> Iterator[Detection]:
    position = start
    while header := compiled(_HEADER).search(text, position, end):
        name = _NAME.search(text, header.start(), header.end() - 1)
        position = name.start() if name else header.end()
        while pair := _PAIR.match(text, position, end):
            position = pair.end()
            if pair[3] and _is_login(pair[1], pair[3]):
                yield Detection(*pair.span(3), Kind.SECRET, "cookie", "COOKIE", certain=len(pair[3]) >= 16)
        position = max(position, header.end())


def _is_login(name: bytes, value: bytes) -> bool:
    if _NO_LOGIN.match(name) or is_stand_in(value.decode()):
        return False
    if _LOGIN.search(name):
        return len(value) >= 8 and not tokens.is_identifier(value)
    return len(value) >= 20 and tokens.is_generated(value)
