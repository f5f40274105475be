"""Every way of detection a secret in a text that needs no memory of earlier texts."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from coatcheck.detect.blobs import is_inside_blob
from coatcheck.detect.context import ContextFinder
from coatcheck.detect.context.scorer import Verdict
from coatcheck.detect.encoded import TEXT_IN_BASE64, encoded_texts
from coatcheck.detect.expiring import expires
from coatcheck.detect.keywords import Keywords
from coatcheck.detect.matching import by_byte
from coatcheck.detect.personal import PersonalFinder
from coatcheck.detect.shapes import ShapeFinder
from coatcheck.detect.source_escapes import without_source_escapes
from coatcheck.detect.user_patterns import UserPatterns
from coatcheck.detect.values import is_unguessable
from coatcheck.detect.views import COLOUR_CODE, ESCAPED_SYNTAX, WIDE_TEXT, View, decoded_views, views, with_separators
from coatcheck.detect.wrapped import wrapped_tokens
from coatcheck.model.findings import OFF_BY_DEFAULT, PERSONAL_KINDS, Detection, Encoding, Kind
from coatcheck.model.grammar import Grammar
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_text

DEFAULT_THRESHOLD = 0.5
# Below this, as under a bare `key`, a random value may be an id or a hash, which other sessions need to read.
_WORTH_SHARING = 0.7

# The kinds whose values may be of any length, and so fall under `min_value_length`.
_CHOSEN_BY_PEOPLE = frozenset({Kind.CONNECTION_STRING, Kind.ENV_VAR_SECRET, Kind.CONFIG_SECRET, Kind.SECRET})
_MOST_BASE64_LAYERS = 2
_SHORTEST_ENCODED = 16
# Most texts have none of them, which one pass tells.
_ANY_ENCODING = f"{ESCAPED_SYNTAX}|{WIDE_TEXT}|{TEXT_IN_BASE64}"


class _Query(NamedTuple):
    name: str
    shaped_only: bool
    produced_by: str
    verdicts: list[Verdict] | None = None
    """Collects the scorer's reasons, if they are asked for."""


class Detector:
    """All the rules that find secrets in a text without knowing their values.

    Pure, and safe to share between threads. Detections may overlap and come in any order.

    The user's own patterns are outside the settings for types, thresholds and length: none of those turns them off.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kinds = _kinds_that_are_on(settings)
        self._placeholder = re.compile(Grammar(settings.placeholder_prefix).source.encode())
        self._user_patterns = UserPatterns(settings)
        self._context = ContextFinder(settings)
        self._personal = PersonalFinder(settings, self._kinds)

    def scan(self, text: bytes, *, name: str = "", shaped_only: bool = False, produced_by: str = "") -> list[Detection]:
        """`name` is the JSON key whose whole value is `text`. `shaped_only` leaves out every guess.

        `produced_by` is the call whose result `text` is, as a command line: `cat PATH` for a tool that reads a file.
        """
        found = self._scan(text, _Query(name, shaped_only, produced_by))
        return [_with_reach(without_source_escapes(each, text, produced_by), text) for each in found]

    def explain(self, text: bytes, produced_by: str = "") -> list[Verdict]:
        """The scorer's verdict on each candidate that context offers, in the text's order."""
        verdicts: list[Verdict] = []
        self._scan(text, _Query("", False, produced_by, verdicts))
        return sorted({(each.start, each.end, each.rule): each for each in verdicts}.values(), key=attrgetter("start"))

    def _scan(self, text: bytes, query: _Query, layers: int = _MOST_BASE64_LAYERS) -> list[Detection]:
        found = self._read(text, query)
        for view in views(text):
            found += self._read_view(view, text, query)
        if len(text) >= _SHORTEST_ENCODED and by_byte(_ANY_ENCODING).search(text):
            for view in decoded_views(text):
                found += _not_within(found, self._read_view(view, text, query))
            found += _not_within(found, self._read_base64(text, query, layers) if layers else [])
        return _distinct(_without_hosts(found)) if len(found) > 1 else found

    def _read(self, text: bytes, query: _Query) -> list[Detection]:
        written, text = text, with_separators(text)
        shape_hits, context_hits = self._keywords.find(text)
        found = _shapes().find(text, shape_hits)
        found += wrapped_tokens(text, (hit[0] for hit in shape_hits), self._shapes_in)
        if query.shaped_only:
            found = [each for each in found if each.certain]
        else:
            found += self._context.find(text, context_hits, query.produced_by, query.verdicts)
            if query.name:
                found += self._context.find_in_field(query.name, text, query.verdicts)
            if query.produced_by:
                found += _not_within(found, self._context.find_in_output(query.produced_by, text, query.verdicts))
            found += self._personal.find_in_field(query.name, text)
        if text is not written:
            found = [_up_to_nul(each, written) for each in found]
        return [each for each in found if self._is_wanted(each, text)] + self._user_patterns.find(written)

    def _shapes_in(self, text: bytes) -> list[Detection]:
        return _shapes().find(text, self._keywords.find(text)[0])

    def _read_view(self, view: View, text: bytes, query: _Query) -> list[Detection]:
        verdicts = [] if query.verdicts is None else query.verdicts
        earlier = len(verdicts)
        found = self._read(view.data, query)
        for at in range(earlier, len(verdicts)):
            start, end = view.source_span(verdicts[at].start, verdicts[at].end)
            verdicts[at] = replace(verdicts[at], start=start, end=end)
        return [_in_source(each, view, text) for each in found]

    def _read_base64(self, text: bytes, query: _Query, layers: int) -> list[Detection]:
        """A blob that holds a credential is masked whole, since no part of it can be."""
        found: list[Detection] = []
        for pieces, content in encoded_texts(text):
            for inner in self._scan(content, _Query("", query.shaped_only, ""), layers - 1):
                if inner.kind not in PERSONAL_KINDS:
                    value = inner.value or to_text(content[inner.start : inner.end])
                    whole = replace(inner, value=value, encoding=Encoding.BASE64)
                    found += (replace(whole, start=start, end=end) for start, end in pieces)
                    break
        return found

    @cached_property
    def _keywords(self) -> Keywords:
        return _keywords_with(tuple(self._context.keywords))

    def _is_wanted(self, detection: Detection, text: bytes) -> bool:
        # A placeholder is as random as the secret was. Masking deals with it as a literal.
        if detection.kind not in self._kinds or self._placeholder.fullmatch(text, detection.start, detection.end):
            return False
        if is_inside_blob(detection, text):
            return False
        length = detection.end - detection.start if detection.value is None else len(detection.value)
        if detection.kind in _CHOSEN_BY_PEOPLE and length < self._settings.min_value_length:
            return False
        return detection.confidence >= self._settings.thresholds.get(detection.kind, DEFAULT_THRESHOLD)


@cache
def _shapes() -> ShapeFinder:
    return ShapeFinder()


@lru_cache(maxsize=8)
def _keywords_with(context_keywords: tuple[bytes, ...]) -> Keywords:
    return Keywords(_shapes().keywords, context_keywords)


def _kinds_that_are_on(settings: Settings) -> frozenset[str]:
    off = OFF_BY_DEFAULT if settings.vcs_identities else OFF_BY_DEFAULT | {Kind.VCS_IDENTITY}
    return frozenset({*(set(Kind) - off), *settings.enable_types}.difference(settings.disable_types))


def _with_reach(detection: Detection, text: bytes) -> Detection:
    """Sets whether the whole project learns it. A guess that is too random to be anything else counts as certain."""
    if not detection.certain and (detection.kind in PERSONAL_KINDS or detection.confidence < _WORTH_SHARING):
        return detection
    is_certain = detection.certain or is_unguessable(detection.value or to_text(text[detection.start : detection.end]))
    return replace(detection, certain=is_certain and not expires(detection, text))


def _in_source(detection: Detection, view: View, text: bytes) -> Detection:
    start, end = view.source_span(detection.start, detection.end)
    read, written = view.data[detection.start : detection.end], text[start:end]
    if read == written:
        return replace(detection, start=start, end=end)
    escaped = Encoding.URL if written.count(b"%") > read.count(b"%") else Encoding.ESCAPED
    encoding = Encoding.PART if COLOUR_CODE.search(written) else detection.encoding or escaped
    return replace(detection, start=start, end=end, value=detection.value or to_text(read), encoding=encoding)


def _up_to_nul(detection: Detection, text: bytes) -> Detection:
    end = text.find(0, detection.start + 1, detection.end)
    return detection if end < 0 else replace(detection, end=end, value=None, encoding=Encoding.RAW)


def _not_within(earlier: list[Detection], later: list[Detection]) -> list[Detection]:
    """Those of `later` that no credential among `earlier` covers."""
    reach = _reach_of(earlier if later else [])
    return [each for each in later if reach(each.start) < each.end]


def _without_hosts(found: list[Detection]) -> list[Detection]:
    """The end of a URL's password, its `@` and its host are spelled like an email address, but are none."""
    reach = _reach_of([each for each in found if each.kind == Kind.CONNECTION_STRING])
    return [each for each in found if each.kind != Kind.EMAIL or not each.start < reach(each.start + 2) < each.end]


def _reach_of(found: list[Detection]) -> Callable[[int], int]:
    """For a position, how far the credentials go that begin at or before it."""
    spans = sorted((each.start, each.end) for each in found if each.kind not in PERSONAL_KINDS)
    starts, ends = [start for start, _ in spans], [0, *accumulate((end for _, end in spans), max)]
    return lambda position: ends[bisect_right(starts, position)]


def _distinct(detections: list[Detection]) -> list[Detection]:
    """One detection of a kind for each span: the first, which is the most specific, with the last value read for it."""
    kept: dict[tuple[int, int, str], Detection] = {}
    for detection in detections:
        key = detection.start, detection.end, detection.kind
        first = kept.setdefault(key, detection)
        if detection.value is not None and detection.value != first.value and detection.rule == first.rule:
            kept[key] = detection
    return list(kept.values())
