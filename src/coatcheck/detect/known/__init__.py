"""Finds the secrets that are already known, in every spelling.

Spellings are not listed in advance. One pass finds short anchors, and the text around each is then read against the
value, with any mix of escapes. What can break an anchor itself (colour codes, a wrapped line, a percent-encoded
letter) is taken out in a view of the text, which gets the same pass.
"""

import re
import threading
from binascii import unhexlify
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from coatcheck.detect.known.anchors import Anchors
from coatcheck.detect.known.blobs import WRAP, around_line_numbers, blob_around, wrapped_regions
from coatcheck.detect.known.index import Tier, hits, with_entries
from coatcheck.detect.known.needles import Base64Probe, Needle, Probe
from coatcheck.detect.matching import lines_with
from coatcheck.detect.views import COLOUR_CODE, View
from coatcheck.model.findings import Encoding, Secret, Spelling

# Letters, digits and `_.-`, which anchors are made of, and bytes past ASCII, whose digits may differ in case.
_ENCODED_PLAIN = re.compile(rb"%(?:2[DdEe]|3[0-9]|[46][1-9A-Fa-f]|[57][0-9Aa]|5[Ff]|[89A-Fa-f][0-9A-Fa-f])")
_ESCAPED_COLOUR_CODE = re.compile(rb"\\\\?(?:u001[bB]|x1[bB]|033|e)\[[0-9;:]{0,64}[mK]")
_WRAPPED = (Encoding.HEX, Encoding.PART)


@dataclass(frozen=True, slots=True, repr=False)
class Match:
    start: int
    end: int
    secret: Secret
    encoding: Encoding

    def __repr__(self) -> str:
        return f"Match({self.start}, {self.end}, {self.encoding.name})"


class KnownValues:
    """Append-only. Any number of threads may search while one adds, and they never wait for it."""

    def __init__(self) -> None:
        self.version = 0
        """Grows with each `add` that brought something new."""
        self._tiers: tuple[Tier[Probe], ...] = ()
        self._weak: dict[str | tuple[str, str], bool] = {}
        self._anchors = Anchors()
        self._adding = threading.Lock()

    def add(self, spellings: Iterable[Spelling]) -> None:
        """Learn each text as it is given, and every usual spelling of its secret's value."""
        with self._adding:
            version = self.version + 1
            entries: list[tuple[bytes, Probe]] = []
            learned: dict[str | tuple[str, str], bool] = {}

            def is_new(key: str | tuple[str, str], weak: bool) -> bool:
                was_weak = learned.get(key, self._weak.get(key))
                if new := was_weak is None or (was_weak and not weak):
                    learned[key] = weak
                return new

            for spelling in spellings:
                secret = spelling.secret
                if secret.value and is_new(secret.value, secret.weak):
                    entries += self._anchors.for_value(secret, version)
                if spelling.text not in ("", secret.value) and is_new((spelling.text, secret.value), secret.weak):
                    entries += self._anchors.for_spelling(spelling, version)
            if entries:
                # The version comes last, so that whoever reads it and then searches finds all that it covers.
                self._tiers = with_entries(self._tiers, entries, version)
                self._weak |= learned
                self.version = version

    def search(self, text: bytes, since: int = 0) -> list[Match]:
        """Where the values that were added after version `since` stand, in order. Matches may overlap."""
        tiers = [tier for tier in self._tiers if tier.version > since]
        if not tiers:
            return []
        found = list(_checked(tiers, text, since))
        for view, encoding in _views(text):
            for start, end, probe, read_as in _checked(tiers, view.data, since):
                source_start, source_end = view.source_span(start, end)
                if read_as in (Encoding.BASE64, Encoding.HEX):
                    found.append((source_start, source_end, probe, read_as))
                elif source_end - source_start > end - start:
                    found.append((source_start, source_end, probe, read_as if read_as is Encoding.PART else encoding))
                elif encoding is Encoding.PART:
                    # The view may show the name before a weak value.
                    found.append((source_start, source_end, probe, read_as))
        return _matches(text, found) if found else []


_Checked = tuple[int, int, Probe, Encoding]


def _checked(tiers: Sequence[Tier[Probe]], text: bytes, since: int) -> Iterator[_Checked]:
    ends: dict[Probe, int] = {}
    for position, probe in hits(tiers, text):
        if probe.needle.version > since and position >= ends.get(probe, 0) and (found := probe.check(text, position)):
            start, ends[probe], encoding = found
            yield start, ends[probe], probe, encoding


def _views(text: bytes) -> Iterator[tuple[View, Encoding]]:
    if lines := lines_with(text, b"\x1b", COLOUR_CODE):
        yield View(text, lines, COLOUR_CODE), Encoding.PART
    if lines := lines_with(text, b"\\", _ESCAPED_COLOUR_CODE):
        yield View(text, lines, _ESCAPED_COLOUR_CODE), Encoding.PART
    if lines := lines_with(text, b"%", _ENCODED_PLAIN):
        yield View(text, lines, _ENCODED_PLAIN, lambda escape: unhexlify(escape[1:])), Encoding.URL
    if regions := wrapped_regions(text):
        yield View(text, regions, WRAP), Encoding.PART


def _matches(text: bytes, found: list[_Checked]) -> list[Match]:
    """Widen base64 to its blob, then drop what says nothing new: repeats, and parts inside another match."""
    blob, in_blob = (0, 0), set[Needle]()
    widened = []
    for start, end, probe, encoding in sorted(found, key=lambda item: item[0]):
        if isinstance(probe, Base64Probe):
            if end > blob[1]:
                blob, in_blob = blob_around(text, start, end, floor=blob[1]), set()
            if probe.needle in in_blob:
                continue
            in_blob.add(probe.needle)
            start, end = blob
        may_wrap = isinstance(probe, Base64Probe) or (encoding in _WRAPPED and b"\n" not in probe.needle.data)
        for first, last in around_line_numbers(text, start, end) if may_wrap else [(start, end)]:
            widened.append((first, -last, encoding is Encoding.PART, probe.needle, encoding))
    # Of equal spans the most literal reading wins: a learned spelling, then a value that is not weak.
    widened.sort(key=lambda item: (*item[:3], not text.startswith(item[3].data, item[0]), item[3].secret.weak))
    matches, reach = [], 0
    ends: dict[str, int] = {}
    for start, negated_end, is_part, needle, encoding in widened:
        end, secret = -negated_end, needle.secret
        if end > (reach if is_part else ends.get(secret.value, 0)):
            matches.append(Match(start, end, secret, encoding))
            ends[secret.value], reach = end, max(reach, end)
    return matches
