"""Which needles a secret has, and the short anchors that lead to each of them."""

import json
import re
import string
import sys
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice

from coatcheck.detect.known.blobs import URL_SAFE, base64_core
from coatcheck.detect.known.index import ANCHOR_LENGTH, FOLD, RARE
from coatcheck.detect.known.needles import Base64Probe, ExactProbe, HexProbe, Needle, Probe
from coatcheck.detect.known.parts import end_stretches, ends_if_repetitive, random_span, secret_lines
from coatcheck.detect.known.pieces import SHORTEST_PIECE, PieceProbe, piece_anchors
from coatcheck.detect.known.readings import QUOTING
from coatcheck.detect.known.spellings import PLAIN, beginnings
from coatcheck.detect.known.weights import weights_of
from coatcheck.detect.values import is_weak
from coatcheck.model.findings import PERSONAL_KINDS, Encoding, Secret, Spelling
from coatcheck.model.text import to_bytes, to_text

_MIN_ENCODED = 6
_MIN_ANCHOR = 5
_CROWD = 4
_MAX_TRIES = 64
_LONGEST_TOKEN = 256
# About 3,000 tokens. Past this the index would grow slow to build, and values are known by their ends only.
_MOST_PIECE_ANCHORS = 40_000
_PLAIN_RUN = re.compile(rb"[%b]{%d,}" % (re.escape(PLAIN), _MIN_ANCHOR))
# The last such window, since values start with a word more often than they end with one.
_RARE_WINDOWS = [
    re.compile(rb"(?s).*([%b]{%d}[A-Za-z0-9]{%d})" % (RARE, rare, ANCHOR_LENGTH - rare)) for rare in (2, 1)
]
_CHARACTER = re.compile(rb"\r\n|[^\x80-\xbf]")
_TABLE_CELL = re.compile(rb"[\w ()+@.-]{%d,254}" % ANCHOR_LENGTH)
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_IS_SPECIAL = bytes(byte not in PLAIN for byte in range(256))


class Anchors:
    """Chooses anchors that few needles share, so that a hit leads to few checks."""

    def __init__(self) -> None:
        self._uses = Counter[bytes]()
        self._piece_uses = Counter[bytes]()
        self._piece_anchors = 0

    def for_value(self, secret: Secret, version: int) -> Iterator[tuple[bytes, Probe]]:
        data = to_bytes(secret.value)
        if secret.kind in PERSONAL_KINDS and _TABLE_CELL.fullmatch(data):
            yield from self._for_cell(Needle(data, secret, Encoding.RAW, version))
            return
        if secret.weak or secret.kind in PERSONAL_KINDS:
            yield from self._for_text(Needle(data, secret, Encoding.RAW, version))
            return
        needle = Needle(data, secret, Encoding.RAW, version, random_span(data))
        yield from self._for_text(needle)
        if b"\n" not in data:
            yield from self._for_pieces(needle, is_key=len(data) > _LONGEST_TOKEN)
        for line in secret_lines(data):
            yield from self._for_text(part := Needle(line, secret, Encoding.PART, version, random_span(line)))
            yield from self._for_pieces(part, is_key=True)
        unquoted = QUOTING.sub(b"", data)
        if b"\n" not in data and _MIN_ENCODED <= len(unquoted) < len(data) and not is_weak(to_text(unquoted)):
            yield from self._for_text(Needle(unquoted, secret, Encoding.PART, version))
        if ends := ends_if_repetitive(data):
            for end in ends:
                yield from self._for_hex(Needle(end, secret, Encoding.PART, version))
                yield from self._for_base64(Needle(end, secret, Encoding.PART, version))
        elif len(data) >= _MIN_ENCODED:
            yield from self._for_hex(needle)
            yield from self._for_base64(needle)
            if len(data) <= _LONGEST_TOKEN:
                # PowerShell encodes commands so. Without its last byte, this is found in big-endian text too.
                wide = secret.value.encode("utf-16-le", "surrogatepass")[:-1]
                yield from self._for_base64(Needle(wide, secret, Encoding.ESCAPED, version))
            # Blobs often hold JSON: a service account, a registry login.
            if (escaped := to_bytes(json.dumps(secret.value, ensure_ascii=False)[1:-1])) != data:
                yield from self._for_base64(Needle(escaped, secret, Encoding.ESCAPED, version))
        elif len(data) % 3 and len(data) > 3:
            # Inside a blob so few letters would match by chance, but not with their padding.
            yield from self._for_text(Needle(b64encode(data), secret, Encoding.BASE64, version))

    def for_spelling(self, spelling: Spelling, version: int) -> Iterator[tuple[bytes, Probe]]:
        return self._for_text(Needle(to_bytes(spelling.text), spelling.secret, spelling.encoding, version))

    def _for_text(self, needle: Needle) -> Iterator[tuple[bytes, Probe]]:
        data = needle.data
        if ends := ends_if_repetitive(data):
            yield data[:ANCHOR_LENGTH].translate(FOLD), ExactProbe(needle, 0)
            for piece in ends:
                yield from self._for_text(Needle(piece, needle.secret, Encoding.PART, needle.version))
            return
        for start, end in end_stretches(len(data), needle.random) if needle.random else [(0, len(data))]:
            offset, anchors = self._choose(data, start, end)
            if needle.random and self._uses[anchors[0]] > _CROWD:
                # Others start or end alike, and they already cover that piece.
                offset, anchors = self._choose(data, 0, len(data))
            if len(anchors) == 1 and not (window := data[offset : offset + len(anchors[0])]).isalnum():
                # Patterns escape dots and dashes, and markdown underscores.
                escaped = window.replace(b".", b"\\.").replace(b"-", b"\\-"), window.replace(b"_", b"\\_")
                anchors += [text[:ANCHOR_LENGTH].translate(FOLD) for text in escaped if text != window]
            probe = Probe(needle, offset)
            for anchor in anchors:
                yield anchor, probe

    def _for_cell(self, needle: Needle) -> Iterator[tuple[bytes, Probe]]:
        """Personal data comes by the thousand, and shares area codes and domains. So it takes its rarest window.

        A space or bracket in it would need an anchor for each of its escapes, and gets them only for the usual ones.
        """
        data, best = needle.data, (sys.maxsize, 0)
        folded, last = data.translate(FOLD), len(data) - ANCHOR_LENGTH
        # Backwards from the end of a number, or of the name in an email address.
        first = max(data.find(b"@") - ANCHOR_LENGTH, 0) if b"@" in data else last
        for offset in chain(range(first, -1, -1), range(first + 1, last + 1)):
            best = min(best, (self._uses.get(folded[offset : offset + ANCHOR_LENGTH], 0), offset))
            if not best[0]:
                break
        offset = best[1]
        self._uses[folded[offset : offset + ANCHOR_LENGTH]] = best[0] + 1
        probe, forms = Probe(needle, offset), {window := data[offset : offset + ANCHOR_LENGTH]}
        for character in set(window.translate(None, _ALPHANUMERIC)):
            forms |= {
                form.replace(bytes([character]), escape) for form in forms for escape in _usual_escapes(character)
            }
        for anchor in {form[:ANCHOR_LENGTH].translate(FOLD) for form in forms}:
            yield anchor, probe

    def _for_pieces(self, needle: Needle, *, is_key: bool) -> Iterator[tuple[bytes, Probe]]:
        data = needle.data
        room = _MOST_PIECE_ANCHORS // 2 if is_key else _MOST_PIECE_ANCHORS
        if len(data) <= SHORTEST_PIECE or self._piece_anchors > room or ends_if_repetitive(data):
            return
        weights = weights_of(data)
        for offset, window in piece_anchors(data, weights):
            # Where many values are alike, the first few cover the piece.
            if self._piece_uses[anchor := window.translate(FOLD)] < _CROWD:
                self._piece_uses[anchor] += 1
                self._piece_anchors += 1
                yield anchor, PieceProbe(needle, offset, weights, is_key)

    def _for_hex(self, needle: Needle) -> Iterator[tuple[bytes, Probe]]:
        digits = needle.data.hex().encode()
        offset, anchors = self._choose(digits, 0, len(digits))
        yield anchors[0], HexProbe(needle, offset)

    def _for_base64(self, needle: Needle) -> Iterator[tuple[bytes, Probe]]:
        for alignment in range(3):
            core = base64_core(needle.data, alignment)
            offset, anchors = self._choose(core, 0, len(core))
            probe = Base64Probe(needle, offset, alignment)
            if len(anchors) > 1:
                # There was no way round `+` and `/`, which base64url writes otherwise.
                anchors.append(core[offset : offset + _MIN_ANCHOR + 1].translate(URL_SAFE).translate(FOLD))
            for anchor in anchors:
                yield anchor, probe

    def _choose(self, data: bytes, start: int, end: int) -> tuple[int, list[bytes]]:
        """An offset in the stretch, and anchors such that every spelling has one of them there."""
        for pattern in _RARE_WINDOWS:
            if (rare := pattern.match(data, start, end)) and not self._cost(anchor := rare[1].translate(FOLD)):
                # Nearly every random value is done here.
                self._uses[anchor] = 1
                return rare.start(1), [anchor]
        best: tuple[int, int, bytes] | None = None
        for tried, (offset, window) in enumerate(_plain_windows(data, start, end)):
            anchor = window.translate(FOLD)
            cost = self._cost(anchor)
            if best is None or cost < best[0]:
                best = cost, offset, anchor
            if not cost or tried == _MAX_TRIES:
                break
        if best:
            self._uses[best[2]] = self._uses.get(best[2], 0) + 1
            return best[1], [best[2]]
        length = min(_MIN_ANCHOR + 1, end - start)
        offsets = [match.start() for match in islice(_CHARACTER.finditer(data, start, end - length + 1), _MAX_TRIES)]
        offset = min(offsets, key=lambda at: _awkwardness(data[at : at + length]), default=0)
        return offset, list({beginning.translate(FOLD) for beginning in beginnings(data[offset:], length)})

    def _cost(self, anchor: bytes) -> int:
        # Runs such as 0000 and AAAA are common in texts.
        return self._uses.get(anchor, 0) + ANCHOR_LENGTH - len(anchor) + _CROWD * (anchor[:3] == anchor[2:5])


@cache
def _usual_escapes(character: int) -> list[bytes]:
    """As in a pattern or a shell, a URL, a form, and the JSON of .NET."""
    escapes = [b"\\%c" % character]
    if character not in PLAIN:
        escapes.append(b"%%%02X" % character)
    return escapes + {ord(" "): [b"+"], ord("+"): [b"\\u002B", b"&#43;", b"&#x2B;"], ord("@"): [b"&#64;"]}.get(
        character, []
    )


def _awkwardness(window: bytes) -> tuple[int, int, bytes]:
    """Each special character multiplies the anchors, and a repeated one makes a run of it all hits."""
    special = window.translate(_IS_SPECIAL)
    return sum(special), -len(set(window)), special


def _plain_windows(data: bytes, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Pieces that no usual escaping changes. Those at the end come first: values start with a word more often."""
    for run in reversed(list(_PLAIN_RUN.finditer(data, start, end))):
        first, last = run.span()
        for offset in range(last - ANCHOR_LENGTH, first, -3):
            yield offset, data[offset : offset + ANCHOR_LENGTH]
        yield first, run[0][:ANCHOR_LENGTH]
