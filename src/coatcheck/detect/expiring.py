"""Secrets that expire within hours, such as a URL's signature.

They come by the thousand, in listings and logs, and each is found again by its shape wherever it works. So only the
session that met one learns it, and a project does not carry them all for good.
"""

import base64
import re

from coatcheck.model import jsonio
from coatcheck.model.findings import Detection, Kind

SIGNATURE_RULES = ("signed-url", "request-signature")

_SEPARATOR, _EQUALS = rb"(?:[?&~;]|\\u0026|%26|%3F)", rb"(?:=|%3D)"
# The credential is a key's id and the day. Where `&` is escaped, what is found there runs on to the signature.
_SIGNING_PARAMETER = re.compile(
    rb"(?i)%b(?:sig|signature|hmac|x-(?:amz|goog|oss)-(?:signature|security-token|credential))%b\Z"
    % (_SEPARATOR, _EQUALS)
)
_LONGEST_PARAMETER = 32
# CDNs call their signature a token, and put the second at which it ends beside it.
_TOKEN_PARAMETER = re.compile(rb"(?i)%btoken%b\Z" % (_SEPARATOR, _EQUALS))
_EXPIRY = rb"expires%b\d{10}" % _EQUALS
_EXPIRY_BEFORE = re.compile(rb"(?i)%b(?:&amp)?%btoken%b\Z" % (_EXPIRY, _SEPARATOR, _EQUALS))
_EXPIRY_AFTER = re.compile(rb"(?i)(?:&amp)?%b%b" % (_SEPARATOR, _EXPIRY))
_LONGEST_LIFE_SECONDS = 86_400


def expires(detection: Detection, text: bytes) -> bool:
    start = detection.start
    if detection.rule in SIGNATURE_RULES or _SIGNING_PARAMETER.search(text, max(start - _LONGEST_PARAMETER, 0), start):
        return True
    if _has_expiry_beside(text, start, detection.end):
        return True
    return detection.kind == Kind.JWT and _is_short_lived(text[start : detection.end])


def _has_expiry_beside(text: bytes, start: int, end: int) -> bool:
    if not _TOKEN_PARAMETER.search(text, max(start - _LONGEST_PARAMETER, 0), start):
        return False
    return bool(
        _EXPIRY_AFTER.match(text, end) or _EXPIRY_BEFORE.search(text, max(start - 2 * _LONGEST_PARAMETER, 0), start)
    )


def _is_short_lived(token: bytes) -> bool:
    try:
        claims = jsonio.loads(base64.urlsafe_b64decode(token.split(b".")[1] + b"=="))
        return bool(claims["exp"] - claims["iat"] <= _LONGEST_LIFE_SECONDS)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
