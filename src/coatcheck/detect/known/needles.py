"""What to look for: each secret's needles, the anchors that lead to them, and the check at an anchor."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from coatcheck.detect.known.blobs import URL_SAFE, base64_core
from coatcheck.detect.known.index import ANCHOR_LENGTH, FOLD
from coatcheck.detect.known.parts import end_stretches, gives_away, random_span, secret_lines
from coatcheck.detect.known.places import at_word_edges, stands_as_secret
from coatcheck.detect.known.spellings import PLAIN, beginnings, follow
from coatcheck.model.findings import Encoding, Kind, Secret, Spelling
from coatcheck.model.text import to_bytes

Found = tuple[int, int, Encoding]

_PERSONAL = frozenset(list(Kind)[list(Kind).index(Kind.CREDIT_CARD) :])
_SHORT = 8
_MIN_ENCODED = 6
_MIN_ANCHOR = 5
_CROWD = 4
_PLAIN_RUN = re.compile(rb"[%b]{%d,}" % (re.escape(PLAIN), _MIN_ANCHOR))
_CHARACTER = re.compile(rb"\r\n|[^\x80-\xbf]")
_PERCENT = re.compile(rb"%[0-9A-Fa-f]{2}")
_IS_SPECIAL = bytes(byte not in PLAIN for byte in range(256))


@dataclass(frozen=True, slots=True, repr=False, eq=False)
class Needle:
    """A text that gives a secret away, in any escaping."""

    data: bytes
    secret: Secret
    encoding: Encoding
    version: int
    random: tuple[int, int] | None = None
    """The span of `data` whose start or end counts even without the rest."""


@dataclass(slots=True, repr=False, eq=False)
class Probe:
    """Checks for a needle where the text has the anchor that was taken from it at `offset`."""

    needle: Needle
    offset: int

    def check(self, text: bytes, position: int) -> Found | None:
        data = self.needle.data
        start = position - self.offset
        # An escape at either end would reach further than the raw text does.
        if start >= 0 and text.startswith(data, start) and data[0] in PLAIN and data[-1] in PLAIN:
            end = start + len(data)
        elif not self.needle.random and data.isalnum():
            return None
        else:
            first, last, start, end = follow(data, self.offset, text, position)
            if last - first < len(data):
                is_part = self.needle.random and gives_away((first, last), len(data), self.needle.random)
                return (start, end, Encoding.PART) if is_part else None
        return (start, end, self._encoding(text[start:end])) if self._counts(text, start, end) else None

    def _counts(self, text: bytes, start: int, end: int) -> bool:
        needle, secret = self.needle, self.needle.secret
        if secret.weak and needle.encoding not in (Encoding.BASE64, Encoding.HEX):
            return stands_as_secret(text, start, end, secret.label)
        return (len(needle.data) >= _SHORT and secret.kind not in _PERSONAL) or at_word_edges(text, start, end)

    def _encoding(self, spelled: bytes) -> Encoding:
        data = self.needle.data
        if spelled == data or self.needle.encoding not in (Encoding.RAW, Encoding.ESCAPED):
            return self.needle.encoding
        percents = spelled.count(b"%") > data.count(b"%") or spelled.count(b"%25") > data.count(b"%25")
        is_url = (percents and _PERCENT.search(spelled)) or spelled.count(b"+") > data.count(b"+")
        return Encoding.URL if is_url else Encoding.ESCAPED


class HexProbe(Probe):
    __slots__ = ()

    def check(self, text: bytes, position: int) -> Found | None:
        start = position - self.offset
        end = start + 2 * len(self.needle.data)
        found = start >= 0 and text[start:end].lower() == self.needle.data.hex().encode()
        return (start, end, Encoding.HEX) if found else None


@dataclass(slots=True, repr=False, eq=False)
class Base64Probe(Probe):
    alignment: int
    cores: tuple[bytes, ...] = ()
    """Made at the first hit, which few probes ever have."""

    def check(self, text: bytes, position: int) -> Found | None:
        if not self.cores:
            standard = base64_core(self.needle.data, self.alignment)
            self.cores = tuple(dict.fromkeys((standard, standard.translate(URL_SAFE))))
        for core in self.cores:
            first, last, start, end = follow(core, self.offset, text, position)
            if last - first == len(core):
                return start, end, Encoding.BASE64
        return None


class Anchors:
    """Chooses anchors that few needles share, so that a hit leads to few checks."""

    def __init__(self) -> None:
        self._uses = Counter[bytes]()

    def for_value(self, secret: Secret, version: int) -> Iterator[tuple[bytes, Probe]]:
        data = to_bytes(secret.value)
        if secret.weak or secret.kind in _PERSONAL:
            yield from self._for_text(Needle(data, secret, Encoding.RAW, version))
            return
        needle = Needle(data, secret, Encoding.RAW, version, random_span(data))
        yield from self._for_text(needle)
        for line in secret_lines(data):
            yield from self._for_text(Needle(line, secret, Encoding.PART, version, random_span(line)))
        if len(data) >= _MIN_ENCODED:
            yield from self._for_hex(needle)
            yield from self._for_base64(needle)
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
        for start, end in end_stretches(len(data), needle.random) if needle.random else [(0, len(data))]:
            offset, anchors = self._choose(data, start, end)
            if needle.random and self._uses[anchors[0]] > _CROWD:
                # Others start or end alike, and they already cover that piece.
                offset, anchors = self._choose(data, 0, len(data))
            probe = Probe(needle, offset)
            for anchor in anchors:
                yield anchor, probe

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
        best: tuple[int, int, bytes] | None = None
        for offset, window in islice(_plain_windows(data, start, end), 64):
            anchor = window.translate(FOLD)
            # Runs such as 0000 and AAAA are common in texts.
            cost = self._uses.get(anchor, 0) + ANCHOR_LENGTH - len(anchor) + 4 * (anchor[:3] == anchor[2:5])
            if best is None or cost < best[0]:
                best = cost, offset, anchor
            if not cost:
                break
        if best:
            self._uses[best[2]] = self._uses.get(best[2], 0) + 1
            return best[1], [best[2]]
        length = min(_MIN_ANCHOR + 1, end - start)
        offsets = [match.start() for match in islice(_CHARACTER.finditer(data, start, end - length + 1), 64)]
        special = data.translate(_IS_SPECIAL)
        offset = min(offsets, key=lambda at: (sum(special[at : at + length]), special[at : at + length]), default=0)
        return offset, list({beginning.translate(FOLD) for beginning in beginnings(data[offset:], length)})


def _plain_windows(data: bytes, start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Pieces that no usual escaping changes. Those at the end come first: values start with a word more often."""
    for run in reversed(list(_PLAIN_RUN.finditer(data, start, end))):
        first, last = run.span()
        for offset in range(last - ANCHOR_LENGTH, first, -3):
            yield offset, data[offset : offset + ANCHOR_LENGTH]
        yield first, run[0][:ANCHOR_LENGTH]
