"""Scanning with a memory. An agent resends its whole conversation, and only what is new should cost anything."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from enum import IntEnum
from typing import NamedTuple

from coatcheck.detect.detector import Detector
from coatcheck.detect.known import KnownValues
from coatcheck.detect.known.weak import WeakValues
from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.findings import PERSONAL_KINDS, Detection, Secret, Spelling
from coatcheck.model.grammar import Grammar
from coatcheck.model.limits import MIB
from coatcheck.model.text import to_bytes, to_text

_CACHE_BYTES = 16 * MIB
_MOST_CACHE_BYTES = 256 * MIB
_KEPT_REQUESTS = 256
# What these hold is not let go for its size, or a large table would be scanned anew in every turn.
_LATEST_REQUESTS = 8
_ENTRY_BYTES = 400
_OCCURRENCE_BYTES = 400
_SHORT = 64
_UNCACHED = -1


class Depth(IntEnum):
    """How far a text is searched: for known values, for vendors' tokens too, or by every rule."""

    KNOWN = 0
    SHAPED = 1
    ALL = 2


class Occurrence(NamedTuple):
    """A spelling at its place in a text. Offsets count characters."""

    start: int
    end: int
    spelling: Spelling
    certain: bool = True


class Replacement(NamedTuple):
    """A text with its secrets masked. It holds for as long as what it was made from is the same."""

    made_from: tuple[object, ...]
    known: list[Occurrence]
    text: str
    placeholders: dict[str, Placeholder]


class Scan:
    """What one text holds. Rules ran once and for all; known values are searched again as they grow."""

    __slots__ = ("findings", "known", "last_request", "located", "lookalikes", "replacement", "size")

    def __init__(self, findings: list[Occurrence], lookalikes: bool, size: int = 0) -> None:
        self.findings = findings
        self.lookalikes = lookalikes
        """Whether anything in it may look like a placeholder."""
        self.known: tuple[int, list[Occurrence]] = (0, [])
        """The version of the known values that was searched for, and its matches: one field, for other threads."""
        self.located: dict[int, bytes] = {}
        """Until the first such search, the personal data among the findings, by its offset in bytes."""
        self.replacement: Replacement | None = None
        self.size = size
        self.last_request = 0


class Scanner:
    """Runs the rules and the search for known values, and remembers the result for each text."""

    def __init__(self, detector: Detector, grammar: Grammar, known: KnownValues, weak_values: WeakValues) -> None:
        self._weak_values = weak_values
        self._detector = detector
        self._grammar = grammar
        self.known = known
        self._cache: OrderedDict[Hashable, Scan] = OrderedDict()
        self._size = self._requests = 0
        self._lock = threading.Lock()

    def begin_request(self) -> None:
        """Lets go of what no request has held for long: its conversation has ended, or was compacted."""
        with self._lock:
            self._requests += 1
            while self._cache and self._oldest().last_request < self._requests - _KEPT_REQUESTS:
                self._evict()

    def clear(self) -> None:
        with self._lock:
            while self._cache:
                self._evict()

    def by_rules(
        self, text: str, name: str, depth: Depth, extra: Callable[[bytes], list[Detection]] | None, producer: str = ""
    ) -> Scan:
        if depth is Depth.KNOWN and len(text) <= _SHORT:
            # Stored ids and names are many, and are seen once.
            return Scan([], self._grammar.may_occur_in(to_bytes(text)), size=_UNCACHED)
        # A long text is known by its length and its randomly keyed SipHash, so the cache does not keep it alive.
        key = (depth, name, hash(producer), extra is None, text if len(text) <= _SHORT else (len(text), hash(text)))
        with self._lock:
            if scan := self._cache.get(key):
                self._cache.move_to_end(key)
                scan.last_request = self._requests
                return scan
        stop_if_abandoned()
        data = to_bytes(text)
        shaped_only = depth is Depth.SHAPED
        findings = self._detector.scan(data, name=name, shaped_only=shaped_only, produced_by=producer) if depth else []
        if extra:
            findings = [*findings, *extra(data)]
        hits = _in_characters(text, data, [_as_occurrence(finding, data, self._weak_values) for finding in findings])
        scan = Scan(hits, self._grammar.may_occur_in(data))
        if not scan.lookalikes:
            plain = (each for each in findings if each.kind in PERSONAL_KINDS and each.value is None)
            scan.located = {each.start: data[each.start : each.end] for each in plain}
        with self._lock:
            scan = self._cache.setdefault(key, scan)
            scan.last_request = self._requests
            self._charge(scan, hits, _ENTRY_BYTES)
        return scan

    def known_in(self, text: str, scan: Scan) -> list[Occurrence]:
        searched, hits = scan.known
        version = self.known.version
        if searched == version:
            return hits
        data = to_bytes(text)
        new = [
            Occurrence(
                match.start, match.end, Spelling(to_text(data[match.start : match.end]), match.secret, match.encoding)
            )
            for match in self.known.search(data, searched, scan.located)
        ]
        hits = list(dict.fromkeys([*hits, *_in_characters(text, data, new)])) if new else hits
        scan.known, scan.located = (version, hits), {}
        if new:
            with self._lock:
                self._charge(scan, new, 0)
        return hits

    def _charge(self, scan: Scan, hits: Iterable[Occurrence], overhead: int) -> None:
        if scan.size == _UNCACHED:
            return
        cost = overhead + sum(_OCCURRENCE_BYTES + hit.end - hit.start for hit in hits)
        scan.size += cost
        self._size += cost
        while self._size > _CACHE_BYTES:
            is_in_use = self._requests and self._oldest().last_request > self._requests - _LATEST_REQUESTS
            if is_in_use and self._size <= _MOST_CACHE_BYTES:
                break
            self._evict()

    def _oldest(self) -> Scan:
        return next(iter(self._cache.values()))

    def _evict(self) -> None:
        evicted = self._cache.popitem(last=False)[1]
        self._size -= evicted.size
        evicted.size = _UNCACHED


def _as_occurrence(finding: Detection, data: bytes, weak_values: WeakValues) -> Occurrence:
    text = to_text(data[finding.start : finding.end])
    value = finding.value or text
    secret = Secret(
        value, finding.label or finding.kind, str(finding.kind), finding.rule, weak_values.is_weak_guess(value)
    )
    return Occurrence(finding.start, finding.end, Spelling(text, secret, finding.encoding), finding.certain)


def _in_characters(text: str, data: bytes, hits: list[Occurrence]) -> list[Occurrence]:
    if not hits or len(text) == len(data):
        return hits
    characters, previous = {0: 0}, 0
    for offset in sorted({edge for hit in hits for edge in (hit.start, hit.end)}):
        characters[offset] = characters[previous] + len(to_text(data[previous:offset]))
        previous = offset
    return [hit._replace(start=characters[hit.start], end=characters[hit.end]) for hit in hits]
