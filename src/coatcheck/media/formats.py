"""The formats that are read. A file is known by how it starts, since its stated type is often wrong."""

import re

PDF = "application/pdf"

_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF.{4}WEBP", re.DOTALL),
    # PDF readers allow a kilobyte of anything before the header.
    PDF: re.compile(rb"(?:.{0,1024}?[\r\n]|\xef\xbb\xbf|\s*)%PDF-\d", re.DOTALL),
}


def media_type_of(data: bytes) -> str | None:
    return next((media_type for media_type, signature in _SIGNATURES.items() if signature.match(data)), None)
