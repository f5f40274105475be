"""What to look for, and the check that tells a match from a false lead at an anchor."""

import re
from dataclasses import dataclass

from coatcheck.detect.known.blobs import URL_SAFE, base64_core
from coatcheck.detect.known.parts import gives_away
from coatcheck.detect.known.places import at_word_edges, stands_as_secret
from coatcheck.detect.known.spellings import PLAIN, follow
from coatcheck.detect.values import is_weak
from coatcheck.model.findings import PERSONAL_KINDS, Encoding, Secret

Found = tuple[int, int, Encoding]

_SHORT = 8
_ESCAPE_SIGN = re.compile(rb"[\\%&]")
_OTHERWISE_ESCAPED = re.compile(rb"""['"$`\r\n]""")
_LONGEST_ESCAPE = 16
_PERCENT = re.compile(rb"%[0-9A-Fa-f]{2}")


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
        elif not self.needle.random and not _may_be_escaped(data, text, start):
            if start < 0 or not text.startswith(data, start):
                return None
            end = start + len(data)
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
        needs_edges = len(needle.data) < _SHORT or needle.data.isdigit() or secret.kind in PERSONAL_KINDS
        return not (needs_edges or _is_word(needle.data)) or at_word_edges(text, start, end)

    def _encoding(self, spelled: bytes) -> Encoding:
        data = self.needle.data
        if spelled == data or self.needle.encoding not in (Encoding.RAW, Encoding.ESCAPED):
            return self.needle.encoding
        percents = spelled.count(b"%") > data.count(b"%") or spelled.count(b"%25") > data.count(b"%25")
        is_url = (percents and _PERCENT.search(spelled)) or spelled.count(b"+") > data.count(b"+")
        return Encoding.URL if is_url else Encoding.ESCAPED


def _may_be_escaped(data: bytes, text: bytes, start: int) -> bool:
    """Whether the value may stand there otherwise than as it is. This is many times quicker than following it."""
    if _OTHERWISE_ESCAPED.search(data) or _ESCAPE_SIGN.search(text, max(start - _LONGEST_ESCAPE, 0), start + len(data)):
        return True
    written = text[max(start, 0) : start + len(data)]
    return written != data and written.replace(b"+", b" ") == data.replace(b"+", b" ")


def _is_word(data: bytes) -> bool:
    return data.isalpha() and is_weak(data.decode())


class ExactProbe(Probe):
    """Finds the needle only as it is written, here or anywhere further on."""

    __slots__ = ()

    def check(self, text: bytes, position: int) -> Found | None:
        start = text.find(self.needle.data, position)
        return (start, start + len(self.needle.data), self.needle.encoding) if start >= 0 else None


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
