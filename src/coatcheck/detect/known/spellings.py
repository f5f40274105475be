"""The ways in which a character is escaped, and following a value through any mix of them."""

import json
import re
import string
from collections.abc import Iterator
from functools import lru_cache
from html.entities import codepoint2name
from typing import NamedTuple

from coatcheck.model.text import to_bytes, to_text

PLAIN = (string.ascii_letters + string.digits + "_.-").encode()
"""What usual escaping leaves alone."""

# Many backslashes in a row are taken to be escaped alike, since each by itself could end at ever more places.
_PIECE = re.compile(rb"[A-Za-z0-9]{1,64}|\r\n|[\xc0-\xff][\x80-\xbf]*|\\{4,64}|.", re.DOTALL)
_OTHER_FORMS = {
    "'": ("''", "'\\''", "'\"'\"'", "&apos;"),
    '"': ('""', '`"'),
    "$": ("$$", "`$"),
    "%": ("%%",),
    "`": ("``",),
    " ": ("+",),
    "\n": ("\\\n", "&#13;\n", "&#xD;\n"),
    "\x1b": ("\\e", "\\E"),
    "\a": ("\\a",),
    "\v": ("\\v",),
}


class Reach(NamedTuple):
    """How much of a value stands in a text: `value[first:last]` is spelled by `text[start:end]`."""

    first: int
    last: int
    start: int
    end: int


@lru_cache(maxsize=4096)
def forms_of(character: bytes) -> tuple[bytes, ...]:
    """Every spelling of a character, a line break or a run of backslashes, also inside a JSON string."""
    if character.startswith(b"\\\\"):
        return tuple(form * len(character) for form in forms_of(b"\\"))
    if character in (b"\n", b"\r\n"):
        feeds, returns = _escapes("\n"), _escapes("\r")
        once = {*feeds.values(), *(returns[style] + feeds[style] for style in feeds), *_OTHER_FORMS["\n"]}
    else:
        char = to_text(character)
        once = {*_escapes(char).values(), *_OTHER_FORMS.get(char, ())}
        if char in string.punctuation or char in " \t":
            once.add("\\" + char)
        if ord(char) in codepoint2name:
            once.add(f"&{codepoint2name[ord(char)]};")
    twice = {json.dumps(form)[1:-1] for form in once}
    twice |= {form.replace("/", "\\/").replace("&", "\\u0026") for form in twice}
    return tuple(sorted(map(to_bytes, once | twice)))


@lru_cache(maxsize=4096)
def _forms_by_byte(character: bytes, place: int) -> dict[bytes, list[bytes]]:
    """By their first or last byte, which rules out most of a character's two dozen forms at once."""
    forms: dict[bytes, list[bytes]] = {}
    for form in forms_of(character):
        forms.setdefault(bytes([form[place]]), []).append(form)
    return forms


def _escapes(char: str) -> dict[str, str]:
    code, data = ord(char), to_bytes(char)
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    percent = "".join(f"%{byte:02X}" for byte in data)
    return {
        "raw": char,
        "json": json.dumps(char)[1:-1],
        "go": "".join(f"\\u{unit}" for unit in units),
        "dotnet": "".join(f"\\u{unit.upper()}" for unit in units),
        "python": ascii(char)[1:-1],
        "bytes": "".join(f"\\x{byte:02x}" for byte in data),
        "octal": "".join(f"\\{byte:03o}" for byte in data),
        "percent": percent,
        "lower percent": percent.lower(),
        "percent twice": percent.replace("%", "%25"),
        "entity": f"&#{code};",
        "php entity": f"&#{code:03};",
        "hex entity": f"&#x{code:x};",
        "upper hex entity": f"&#x{code:X};",
    }


def beginnings(value: bytes, length: int) -> set[bytes]:
    """The first `length` bytes of every spelling of the value, or all of a shorter spelling."""
    done, growing = set[bytes](), {b""}
    for piece in _PIECE.finditer(value):
        forms = (piece[0],) if piece[0].isalnum() else forms_of(piece[0])
        grown = {(start + form)[:length] for start in growing for form in forms}
        growing = {start for start in grown if len(start) < length}
        done |= grown - growing
        if not growing:
            break
    return done | growing


def follow(value: bytes, offset: int, text: bytes, position: int) -> Reach:
    """Read outwards from `value[offset]`, whose spelling starts at `text[position]`, for as long as they agree."""
    last, end = _follow_right(value, offset, text, position)
    if last == offset:
        return Reach(offset, offset, position, position)
    first, start = _follow_left(value, offset, text, position)
    return Reach(first, last, start, end)


def _follow_right(value: bytes, offset: int, text: bytes, position: int) -> tuple[int, int]:
    # One form may begin another, as with backslashes, so every possible position is kept. That needs no backtracking.
    positions = {position}
    for match in _PIECE.finditer(value, offset):
        piece = match[0]
        forms = {piece[:1]: [piece]} if piece.isalnum() else _forms_by_byte(piece, 0)
        reached = {
            at + len(form) for at in positions for form in forms.get(text[at : at + 1], ()) if text.startswith(form, at)
        }
        if not reached:
            shared, at = max((_shared(piece, text[at : at + len(piece)]), at) for at in positions)
            return match.start() + shared, at + shared
        positions = reached
    return len(value), max(positions)


def _follow_left(value: bytes, offset: int, text: bytes, position: int) -> tuple[int, int]:
    positions = {position}
    for piece in _pieces_before(value, offset):
        forms = {piece[-1:]: [piece]} if piece.isalnum() else _forms_by_byte(piece, -1)
        reached = {
            at - len(form)
            for at in positions
            for form in forms.get(text[at - 1 : at], ())
            if text.endswith(form, 0, at)
        }
        if not reached:
            shared, at = max((_shared(piece[::-1], text[max(at - len(piece), 0) : at][::-1]), at) for at in positions)
            return offset - shared, at - shared
        positions, offset = reached, offset - len(piece)
    return 0, min(positions)


def _pieces_before(value: bytes, end: int) -> Iterator[bytes]:
    """Nearest first, and a few at a time: most false leads end at once, however long the value is."""
    while end:
        start = max(end - 64, 0)
        while start and (0x80 <= value[start] < 0xC0 or value.startswith(b"\r\n", start - 1)):
            start -= 1
        yield from reversed(_PIECE.findall(value, start, end))
        end = start


def _shared(piece: bytes, text: bytes) -> int:
    if not piece.isalnum():
        return 0
    size = min(len(piece), len(text))
    difference = int.from_bytes(piece[:size]) ^ int.from_bytes(text[:size])
    return size - (difference.bit_length() + 7) // 8
