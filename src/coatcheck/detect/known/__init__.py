"""Finds the secrets that are already known, in every spelling.

Spellings are not listed in advance. One pass finds short anchors, and the text around each is then read against the
value, with any mix of escapes. What can break an anchor itself (colour codes, a wrapped line, a percent-encoded
letter, a dump's spaces, UTF-16) is taken out in a view of the text, which gets the same pass.

A *needle* is a text that gives a secret away, an *anchor* a few bytes of it, and a *probe* the check at an anchor.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from coatcheck.detect.known.anchors import Anchors
from coatcheck.detect.known.blobs import around_line_numbers, blob_around
from coatcheck.detect.known.hex_dumps import with_text_column
from coatcheck.detect.known.index import Tier, hits, with_entries
from coatcheck.detect.known.needles import Base64Probe, ExactProbe, Needle, Probe
from coatcheck.detect.known.pieces import SHORTEST_PIECE, PieceProbe
from coatcheck.detect.known.readings import other_readings
from coatcheck.detect.matching import DeadEnds
from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.findings import Encoding, Secret, Spelling

# However it is escaped, a value of this length lies within what a dead end is known by.
_LONGEST_FOR_DEAD_END = 24
_NONE: Mapping[int, bytes] = {}
_WRAPPED = (Encoding.HEX, Encoding.PART)


@dataclass(frozen=True, slots=True, repr=False)
class KnownMatch:
    start: int
    end: int
    secret: Secret
    encoding: Encoding

    def __repr__(self) -> str:
        return f"KnownMatch({self.start}, {self.end}, {self.encoding.name})"


class KnownValues:
    """An index that finds known values in a text, in every spelling.

    Append-only. Any number of threads may search while one adds, and they never wait for it.
    """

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
                is_own = spelling.text != secret.value or spelling.encoding is Encoding.ESCAPED
                # The last row of a wrapped value may be one letter.
                is_scrap = spelling.encoding is Encoding.PART and len(spelling.text) < SHORTEST_PIECE
                if spelling.text and is_own and not is_scrap and is_new((spelling.text, secret.value), secret.weak):
                    entries += self._anchors.for_spelling(spelling, version)
            if entries:
                # The version comes last, so that whoever reads it and then searches finds all that it covers.
                self._tiers = with_entries(self._tiers, entries, version)
                self._weak |= learned
                self.version = version

    def search(self, text: bytes, since: int = 0, located: Mapping[int, bytes] = _NONE) -> list[KnownMatch]:
        """Where the values that were added after version `since` stand, in order. Matches may overlap.

        `located` has values that need no match, by where they begin: in a table, the rules have found thousands.
        """
        tiers = [tier for tier in self._tiers if tier.version > since]
        if not tiers:
            return []
        found = list(_checked(tiers, text, since, located))
        for view, encoding in other_readings(text):
            for start, end, probe, read_as in _checked(tiers, view.data, since):
                source_start, source_end = view.source_span(start, end)
                if encoding is Encoding.HEX:
                    if read_as is Encoding.HEX:
                        found.append((source_start, with_text_column(text, source_end), probe, read_as))
                elif read_as in (Encoding.BASE64, Encoding.HEX):
                    found.append((source_start, source_end, probe, read_as))
                elif source_end - source_start > end - start:
                    found.append((source_start, source_end, probe, read_as if read_as is Encoding.PART else encoding))
                elif encoding is Encoding.PART:
                    # The view may show the name before a weak value.
                    found.append((source_start, source_end, probe, read_as))
        return _matches(text, found) if found else []


_Checked = tuple[int, int, Probe, Encoding]


def _checked(
    tiers: Sequence[Tier[Probe]], text: bytes, since: int, located: Mapping[int, bytes] = _NONE
) -> Iterator[_Checked]:
    ends: dict[Probe, int] = {}
    followed: dict[Needle, int] = {}
    dead_ends = DeadEnds(text)
    for position, probe in hits(tiers, text):
        if located.get(position - probe.offset) == probe.needle.data:
            continue
        stop_if_abandoned()
        if isinstance(probe, PieceProbe):
            if probe.needle.version > since and position >= followed.get(probe.needle, 0):
                rows, followed[probe.needle] = probe.rows(text, position)
                yield from ((row.start, row.end, probe, Encoding.PART) for row in rows)
            continue
        if probe.needle.version <= since or position < ends.get(probe, 0) or dead_ends.has(probe, position):
            continue
        if found := probe.check(text, position):
            start, ends[probe], encoding = found
            yield start, ends[probe], probe, encoding
        elif isinstance(probe, ExactProbe):
            ends[probe] = len(text)
        elif len(probe.needle.data) <= _LONGEST_FOR_DEAD_END:
            dead_ends.add(probe, position)


def _matches(text: bytes, found: list[_Checked]) -> list[KnownMatch]:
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
    widened.sort(
        key=lambda item: (
            *item[:3],
            not text.startswith(item[3].data, item[0]),
            item[3].secret.weak,
            item[4] is Encoding.RAW,
        )
    )
    matches, reach = [], 0
    ends: dict[str, int] = {}
    for start, negated_end, is_part, needle, encoding in widened:
        end, secret = -negated_end, needle.secret
        if end > (reach if is_part else ends.get(secret.value, 0)):
            matches.append(KnownMatch(start, end, secret, encoding))
            ends[secret.value], reach = end, max(reach, end)
    return matches
