"""The credentials before the `@` of a URL, whose passwords people often leave unescaped."""

import re
from collections.abc import Iterator

from coatcheck.detect.shapes import tokens
from coatcheck.detect.shapes.rule import compiled, is_password, percent_decoded
from coatcheck.model.findings import Detection, Encoding, Kind

KEYWORDS = ("://",)
BEFORE = 0
AFTER = 256

_LONGEST = 4096
_WITH_AT_SIGN = r'://[^\s"`@]*@'
_QUOTED_SCHEME = re.compile(rb"'[\w+.:-]*\Z")
# It stops where the text around a URL, its query or the next URL begins.
_REST = re.compile(rb"""(?:(?!://|(?<!\\)\\++[nrt"]|\?[\w.-]+=|</|'[,)\]}]|\]\()[^\s"`])*""")
_USER = re.compile(rb"(?:\$\{[^}]{0,64}\}|[^:/?#\[\\])*+:")
_PORT = re.compile(rb"(?:\d+|\*|\$?\{[^@]*\}|\$\w+|%[sd]|<\w+>|(?i:port))[/?]|\d+[,;|)>]")
# Only on the web do fragments follow a port, and drive letters or empty ports come before a path.
_WEB_SCHEMES = (b"http://", b"https://", b"file://", b"vscode://")
_WEB_PORT = re.compile(rb"\d*[/?#]")
_HOST = re.compile(rb"@(?!sha\d+:)(?=[\w\[$%{<(/])")
_SURE_HOST = re.compile(rb"@(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w.-]+(?=:\d))(?::\d+)?(?:[/,;]|\Z)")
_TOKEN_AS_USER = re.compile(rb"([\w.~=%+-]{20,})(?::|:x-oauth-basic|:[xX]|:api_token)?@\w")


def find(text: bytes, start: int, end: int) -> Iterator[Detection]:
    position = start if text.find(b"@", start, end) >= 0 else end
    while position < end and (candidate := compiled(_WITH_AT_SIGN).search(text, position, end)):
        position = candidate.end()
        first = text.rfind(b"://", candidate.start(), position) + 3
        rest = _rest_of_url(text, first)
        token = _TOKEN_AS_USER.match(rest)
        if token and tokens.is_generated(token[1]) and not text.endswith(b"ssh://", 0, first):
            yield _finding(first, token[1], "url-token")
        elif span := _password_span(rest, on_web=text.endswith(_WEB_SCHEMES, 0, first)):
            password = rest[span[0] : span[1]]
            if is_password(password):
                yield _finding(first + span[0], password, "url-password")


def _rest_of_url(text: bytes, first: int) -> bytes:
    match = _REST.match(text, first, first + _LONGEST)
    rest = match[0] if match else b""
    return rest.partition(b"'")[0] if _QUOTED_SCHEME.search(text, max(first - 32, 0), first - 3) else rest


def _password_span(rest: bytes, *, on_web: bool) -> tuple[int, int] | None:
    user = _USER.match(rest)
    if user is None or _PORT.match(rest, user.end()) or (on_web and _WEB_PORT.match(rest, user.end())):
        return None
    # An `@` may be in the password or in the path, so the host is the first that is surely one, or else the last.
    hosts = [host.start() for host in _HOST.finditer(rest, user.end())]
    sure = _SURE_HOST.search(rest, user.end())
    if not hosts:
        return None
    # In `git@host.com:group/app@main` the colon starts a path.
    if _SURE_HOST.search(rest, 0, user.end() - 1) and b"/" in rest[user.end() : hosts[0]]:
        return None
    return user.end(), sure.start() if sure else hosts[-1]


def _finding(start: int, secret: bytes, rule: str) -> Detection:
    value = percent_decoded(secret)
    return Detection(
        start,
        start + len(secret),
        Kind.CONNECTION_STRING,
        rule,
        rule.upper().replace("-", "_"),
        certain=True,
        value=value,
        encoding=Encoding.RAW if value is None else Encoding.URL,
    )
