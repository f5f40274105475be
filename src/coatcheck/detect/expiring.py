"""Secrets that expire within hours, such as a URL's signature.

They come by the thousand, in listings and logs, and each is found again by its shape wherever it works. So only the
session that met one learns it, and a project does not carry them all for good.
"""

import base64
import re

from coatcheck.model import jsonio
from coatcheck.model.findings import Detection, Kind

SIGNATURE_RULES = ("signed-url", "request-signature")

_SIGNING_PARAMETER = re.compile(
    rb"(?i)(?:[?&~;]|\\u0026)(?:sig|signature|hmac|x-(?:amz|goog|oss)-(?:signature|security-token))=\Z"
)
_LONGEST_PARAMETER = 32
_LONGEST_LIFE_SECONDS = 86_400


def expires(detection: Detection, text: bytes) -> bool:
    start = detection.start
    if detection.rule in SIGNATURE_RULES or _SIGNING_PARAMETER.search(text, max(start - _LONGEST_PARAMETER, 0), start):
        return True
    return detection.kind == Kind.JWT and _is_short_lived(text[start : detection.end])


def _is_short_lived(token: bytes) -> bool:
    try:
        claims = jsonio.loads(base64.urlsafe_b64decode(token.split(b".")[1] + b"=="))
        return bool(claims["exp"] - claims["iat"] <= _LONGEST_LIFE_SECONDS)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
