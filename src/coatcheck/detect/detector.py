"""Every way of finding a secret in a text that needs no memory of earlier texts."""

import re
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from coatcheck.detect.blobs import is_inside_blob
from coatcheck.detect.context import ContextFinder
from coatcheck.detect.keywords import Keywords
from coatcheck.detect.personal import PersonalFinder
from coatcheck.detect.shapes import ShapeFinder
from coatcheck.detect.user_patterns import UserPatterns
from coatcheck.detect.values import is_unguessable
from coatcheck.detect.views import COLOUR_CODE, View, views
from coatcheck.model.findings import OFF_BY_DEFAULT, PERSONAL_KINDS, Detection, Encoding, Kind
from coatcheck.model.grammar import Grammar
from coatcheck.model.settings import Settings
from coatcheck.model.text import to_text

DEFAULT_THRESHOLD = 0.5
# Below this, as under a bare `key`, a random value may be an id or a hash, which other sessions need to read.
_WORTH_SHARING = 0.7

# The kinds whose values may be of any length, and so fall under `min_value_length`.
_CHOSEN_BY_PEOPLE = frozenset({Kind.CONNECTION_STRING, Kind.ENV_VAR_SECRET, Kind.CONFIG_SECRET, Kind.SECRET})


class Detector:
    """Pure, and safe to share between threads. Findings may overlap and come in any order.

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
        findings = self._read(text, name, shaped_only)
        for view in views(text):
            findings += (_in_source(finding, view, text) for finding in self._read(view.data, name, shaped_only))
        return [_with_reach(each, text) for each in _distinct(findings)]

    def _read(self, text: bytes, name: str, shaped_only: bool) -> list[Detection]:
        shape_hits, context_hits = self._keywords.find(text)
        findings = _shapes().find(text, shape_hits)
        if shaped_only:
            findings = [finding for finding in findings if finding.certain]
        else:
            findings += self._context.find(text, context_hits)
            if name:
                findings += self._context.find_in_field(name, text)
            findings += self._personal.find_in_field(name, text)
        return [each for each in findings if self._is_wanted(each, text)] + self._user_patterns.find(text)

    @cached_property
    def _keywords(self) -> Keywords:
        return _keywords_with(tuple(self._context.keywords))

    def _is_wanted(self, finding: Detection, text: bytes) -> bool:
        # A placeholder is as random as the secret was. Masking deals with it as a literal.
        if finding.kind not in self._kinds or self._placeholder.fullmatch(text, finding.start, finding.end):
            return False
        if is_inside_blob(finding, text):
            return False
        length = finding.end - finding.start if finding.value is None else len(finding.value)
        if finding.kind in _CHOSEN_BY_PEOPLE and length < self._settings.min_value_length:
            return False
        return finding.confidence >= self._settings.thresholds.get(finding.kind, DEFAULT_THRESHOLD)


@cache
def _shapes() -> ShapeFinder:
    return ShapeFinder()


@lru_cache(maxsize=8)
def _keywords_with(context_keywords: tuple[bytes, ...]) -> Keywords:
    return Keywords(_shapes().keywords, context_keywords)


def _kinds_that_are_on(settings: Settings) -> frozenset[str]:
    off = OFF_BY_DEFAULT if settings.vcs_identities else OFF_BY_DEFAULT | {Kind.VCS_IDENTITY}
    return frozenset({*(set(Kind) - off), *settings.enable_types}.difference(settings.disable_types))


def _with_reach(finding: Detection, text: bytes) -> Detection:
    """A guess that is too random to be anything but a secret is as good as certain."""
    if finding.certain or finding.kind in PERSONAL_KINDS or finding.confidence < _WORTH_SHARING:
        return finding
    return replace(finding, certain=is_unguessable(finding.value or to_text(text[finding.start : finding.end])))


def _in_source(finding: Detection, view: View, text: bytes) -> Detection:
    start, end = view.source_span(finding.start, finding.end)
    read, written = view.data[finding.start : finding.end], text[start:end]
    if read == written:
        return replace(finding, start=start, end=end)
    encoding = Encoding.PART if COLOUR_CODE.search(written) else finding.encoding or Encoding.ESCAPED
    return replace(finding, start=start, end=end, value=finding.value or to_text(read), encoding=encoding)


def _distinct(findings: list[Detection]) -> list[Detection]:
    """One finding of a kind for each span: the first, which is the most specific, with the last value read for it."""
    kept: dict[tuple[int, int, str], Detection] = {}
    for finding in findings:
        key = finding.start, finding.end, finding.kind
        first = kept.setdefault(key, finding)
        if finding.value is not None and finding.value != first.value and finding.rule == first.rule:
            kept[key] = finding
    return list(kept.values())
