"""Patterns run only on the windows around keywords and long random words."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from coatcheck.detect.keywords import Hit
from coatcheck.detect.matching import PatternSet, translated
from coatcheck.detect.shapes import cookies, private_keys, tokens, urls, vendor_names
from coatcheck.detect.shapes.rule import expanded, load_rules
from coatcheck.model.findings import Detection

_SHORTEST_TOKEN = 14
_ALNUM_AS_ONE = bytes(bytes([byte]).isalnum() for byte in range(256))
_LONG_RUN = b"\x01" * 20
_LONGEST_LEAD = 48
# Anything longer is a file in base64.
_LONGEST_WORD = 4096
# A pattern may look at the characters that end a word.
_TRAILING = 2
_CAPITALS = string.ascii_uppercase.encode()
_CAMEL_CASE = re.compile(
    rb"[a-z]{0,16}+\d{0,2}+(?:(?:[A-Z]{1,6}+[a-z]{2,16}+|[AIOTB][sfntoy])\d{0,2}+){1,12}+[A-Z]{0,4}+(?![A-Za-z0-9])"
)


@dataclass(frozen=True, slots=True)
class _Search:
    find: Callable[[bytes, int, int], Iterable[Detection]]
    before: int = 0
    after: int = 0


class ShapeFinder:
    """Making one loads the rules."""

    def __init__(self) -> None:
        # Of two rules for one token, the one with the longer prefix names its vendor.
        rules = sorted(load_rules(), key=lambda rule: -min(map(len, rule.prefixes), default=0))
        keyed = [rule for rule in rules if rule.is_keyed]
        self._searches = [_Search(rule.find, rule.before, rule.after) for rule in keyed]
        # What each keyword calls for: a search, and the prefix that must stand there in its exact case, if any.
        uses: dict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
        for number, rule in enumerate(keyed):
            for prefix in map(str.encode, rule.prefixes):
                uses[prefix.lower()].append((number, prefix))
            for keyword in rule.keywords:
                uses[keyword.encode()].append((number, b""))
        for module in (private_keys, urls, cookies, vendor_names):
            for keyword in module.KEYWORDS:
                uses[keyword.encode()].append((len(self._searches), b""))
            self._searches.append(_Search(module.find, module.BEFORE, module.AFTER))
        self._uses = list(uses.values())
        self.keywords = list(uses)
        self._unkeyed = [rule for rule in rules if not rule.is_keyed]

    @cached_property
    def _unkeyed_patterns(self) -> PatternSet:
        # Without the boundary, the matcher would have to follow a count from every character, and run out of memory.
        return PatternSet(rf"(?:^|\b|\W|_|\\[nrt])(?:{expanded(rule.source)})" for rule in self._unkeyed)

    def find(self, text: bytes, hits: list[Hit]) -> list[Detection]:
        """The findings, most specific first. `hits` are those of `keywords`."""
        findings: list[Detection] = []
        for number, windows in sorted(self._windows(text, hits).items()) if hits else ():
            for start, end in windows:
                findings += self._searches[number].find(text, start, end + _TRAILING)
        if len(text) > len(_LONG_RUN):
            for start, end in _long_words(text):
                for number in self._unkeyed_patterns.occurring(text[max(start - 1, 0) : end]):
                    findings += self._unkeyed[number].find(text, start, end)
        # A guess adds nothing where a rule was sure, and would outlast that rule's kind being turned off.
        sure = {(finding.start, finding.end) for finding in findings if finding.certain}
        return [finding for finding in findings if finding.certain or (finding.start, finding.end) not in sure]

    def _windows(self, text: bytes, hits: list[Hit]) -> dict[int, list[list[int]]]:
        """Where each search must look. Its windows never overlap, which keeps the time linear."""
        windows: dict[int, list[list[int]]] = {}
        word_start = word_end = 0
        for start, end, keyword in hits:
            for number, prefix in self._uses[keyword]:
                if prefix and not (text.startswith(prefix, start) and tokens.starts_word(text, start)):
                    continue
                search, found = self._searches[number], windows.get(number)
                reach = min(end + search.after, len(text))
                if found and reach <= found[-1][1]:
                    continue
                if not word_start <= reach <= word_end:
                    word_start, word_end = reach, tokens.word_end(text, reach)
                if prefix and word_end - start < _SHORTEST_TOKEN:
                    continue
                if found and start - search.before <= found[-1][1]:
                    found[-1][1] = word_end
                else:
                    windows.setdefault(number, []).append([max(start - search.before, 0), word_end])
        return windows


def _long_words(text: bytes) -> Iterator[tuple[int, int]]:
    """Windows on the words that hold a long run of letters and digits, with room for what leads up to the run."""
    classes = translated(text, _ALNUM_AS_ONE)
    position = end = 0
    while (run := classes.find(_LONG_RUN, position)) >= 0:
        name = _CAMEL_CASE.match(text, run)
        if name and len(name[0].translate(None, _CAPITALS)) * 4 >= len(name[0]) * 3:
            position = name.end()
        else:
            start, end = max(run - _LONGEST_LEAD, end), tokens.word_end(text, run)
            position = end
            if end - start <= _LONGEST_WORD:
                yield start, end + _TRAILING
