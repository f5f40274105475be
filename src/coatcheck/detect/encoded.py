"""Text in base64, such as a file from GitHub's API or a PowerShell command, which may hold an unknown secret."""

import binascii
import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase, digits

from coatcheck.detect.known.blobs import around_line_numbers, blob_around
from coatcheck.detect.matching import Span, by_byte

_LETTERS = ascii_uppercase + ascii_lowercase + digits + "+/"


def _any_of(letters: str) -> str:
    return f"[{letters}{'_' * ('/' in letters)}{'-' * ('+' in letters)}]"


# Four letters hold three bytes. These are the letters that three bytes of printable ASCII or line breaks can give.
_ASCII = "".join(
    (
        "[CDI-Za-f]",
        _any_of("".join(each for at, each in enumerate(_LETTERS) if at % 16 in (0, 2, 3, 4, 5, 6, 7))),
        _any_of("".join(each for at, each in enumerate(_LETTERS) if at % 4 < 2)),
        _any_of(_LETTERS),
    )
)
_UTF_16 = r"[CDI-Za-f][AQgw][AB][\w+/-]A[A-H][\w+/-]A"
TEXT_IN_BASE64 = f"(?:{_ASCII}){{5}}|(?:{_UTF_16}){{3}}"
_NOT_A_LETTER = re.compile(rb"\\{1,2}[rn]|[^\w+/-]")
_STANDARD = bytes.maketrans(b"-_", b"+/")
_ESCAPED_LETTERS = ((b"%2B", b"+"), (b"%2F", b"/"), (b"%3D", b""), (b"\\u002B", b"+"), (b"\\u003d", b""))
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")


def encoded_texts(text: bytes) -> Iterator[tuple[list[Span], bytes]]:
    """Each blob that holds text: its pieces, which line numbers may part, and that text in UTF-8."""
    end = 0
    while end < len(text) and (sign := by_byte(TEXT_IN_BASE64).search(text, end)):
        start, end = blob_around(text, sign.start(), sign.end(), end)
        pieces = around_line_numbers(text, start, end)
        blob = b"".join(text[first:last] for first, last in pieces)
        # A path or an option may run into the blob.
        for skipped in dict.fromkeys((0, sign.start() - start) if len(pieces) == 1 else (0,)):
            if decoded := _decoded(blob[skipped:]):
                yield [(pieces[0][0] + skipped, pieces[0][1]), *pieces[1:]], decoded
                break


def _decoded(blob: bytes) -> bytes | None:
    for written, letter in _ESCAPED_LETTERS:
        blob = blob.replace(written, letter)
    letters = _NOT_A_LETTER.sub(b"", blob).translate(_STANDARD)
    data = binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
    try:
        content = data.decode("utf-16" if data[1:2] in (b"\0", b"\xfe") else "utf-8")
    except UnicodeDecodeError:
        return None
    return None if _CONTROL.search(content) else content.encode()
