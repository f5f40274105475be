"""URLs and IP addresses."""

import ipaddress
import re

from coatcheck.detect.personal.rules import Shape
from coatcheck.model.findings import Kind

_HARMLESS_HOST = re.compile(
    rb"(?i)(?:\w+://)?(?:(?:[\w-]+\.)*(?:example\.(?:com|org|net)|example|invalid|localhost)|127\.0\.0\.1|\[::1\])"
    rb"(?::\d+)?(?:[/?#]|\Z)"
)
_VERSION_BEFORE = re.compile(rb"(?i)(?:version\W{1,4}|[=~]=|\b(?:section|rfc ?\d+,?) |[A-Z][a-z]+/)\Z")


def _url(text: bytes, start: int, end: int) -> int | None:
    url = text[start:end]
    unopened = url.count(b")") > url.count(b"(")
    url = url.rstrip(b".,;:!?*" + (b")" if unopened else b"") + (b"" if b"[" in url else b"]"))
    return None if _HARMLESS_HOST.match(url) else start + len(url)


def _ip_address(text: bytes, start: int, end: int) -> int | None:
    try:
        address = ipaddress.ip_address(text[start:end].decode())
    except ValueError:
        return None
    if address.is_loopback or address.is_unspecified or address.is_reserved:
        return None
    if address.version == 6:
        return end if not text[end : end + 1].isalnum() and re.search(rb"\d", text[start:end]) else None
    is_version = _VERSION_BEFORE.search(text[max(0, start - 16) : start])
    is_longer = re.search(rb"\d\.\Z", text[max(0, start - 2) : start]) or re.match(rb"\.\d", text[end : end + 2])
    return None if is_version or is_longer else end


RULES = [
    Shape(
        "url",
        Kind.URL,
        r"\b(?:(?i:https?|ftps?|wss?)://|www\.)[\w\[][^\x00-\x20\x7f-\xff<>\"'`\\{}|^]+",
        _url,
        anchor=r"://|www\.",
    ),
    Shape("ipv4", Kind.IP_ADDRESS, r"\b\d{1,3}(?:\.\d{1,3}){3}\b", _ip_address, anchor=None),
    Shape(
        "ipv6",
        Kind.IP_ADDRESS,
        r"\b[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){1,6}:(?:[0-9A-Fa-f]{1,4}|:)?",
        _ip_address,
        anchor=None,
    ),
]
