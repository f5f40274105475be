"""The secrets in the lines of a page."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from coatcheck.detect.detector import Detector
from coatcheck.media.known_values import NearMatcher
from coatcheck.media.page_text import Character, PageLayout, PageText
from coatcheck.media.reading import Box, Line
from coatcheck.media.unknown_values import find_labelled, find_unknown
from coatcheck.model.findings import Kind, Secret

# A plural, such as "API keys", is a heading or an item of a menu.
_LABEL = re.compile(r"(?:^|  )\W{0,2}([A-Za-z][\w.-]*(?: [\w.-]+){0,3})(?<![^s]s)(?: \(\w+\))? ?[:=*]?(?:  |$)")
# Amid code the rules take such a value for a variable, but a screen also shows code above and below a setting.
_SETTING = re.compile(r"(?:^|  )([A-Za-z_]+): (?=[A-Za-z][\w-]*\d[\w-]*$)")
_WORDS = re.compile(r"[A-Z][A-Za-z ]+:?")
_SEPARATOR = re.compile(r"[=:|_-] +")
# In heights of a line: how far a field may stand under its label, or a cell under the one above.
_ROW_REACH = 4


@dataclass(frozen=True, slots=True, repr=False)
class Sighting:
    secret: Secret
    is_known: bool
    """The secret is a known value. Otherwise its value is only what was read, or what this is a piece of."""
    characters: frozenset[Character]


class PageSearch:
    """The rules run once, and known values are searched for again as they grow."""

    def __init__(self, lines: list[Line], detector: Detector) -> None:
        self._layout = PageLayout(lines)
        self._detector = detector
        self._text = self._layout.running_text(unwrapped=False)
        # Any other rule may match a part of a private key by chance.
        self._unknown = sorted(self._find_unknown(), key=lambda each: each.secret.kind != Kind.PRIVATE_KEY)

    def sightings(self, known: NearMatcher, is_exempt: Callable[[Secret], bool]) -> list[Sighting]:
        """From the top of the page. Those that overlap become one, which is named after the best match."""
        matches = sorted(known.find(self._text.text), key=lambda each: (each.distance, each.start - each.end))
        found = [Sighting(each.secret, each.is_whole, self._text.characters(each.start, each.end)) for each in matches]
        for each in self._unknown:
            if weak := known.weak_value(each.secret.value):
                found.append(replace(each, secret=weak, is_known=True))
            elif not is_exempt(each.secret):
                found.append(each)
        merged: list[Sighting] = []
        for sighting in found:
            overlapping = [each for each in merged if each.characters & sighting.characters]
            if not overlapping:
                merged.append(sighting)
                continue
            union = sighting.characters.union(*(each.characters for each in overlapping))
            # A known password inside a longer secret does not stand for all of it.
            is_known = overlapping[0].is_known and len(union) <= len(overlapping[0].characters) * 1.25 + 2
            merged[merged.index(overlapping[0])] = replace(overlapping[0], is_known=is_known, characters=union)
            merged = [each for each in merged if each not in overlapping[1:]]
        return sorted(merged, key=lambda each: (self.boxes(each)[0].top, min(each.characters)))

    def boxes(self, sighting: Sighting) -> tuple[Box, ...]:
        return self._layout.boxes(sighting.characters)

    def span(self, sighting: Sighting) -> tuple[int, int]:
        """In the page's running text."""
        offsets = [at for each in sighting.characters if (at := self._text.offset_of(each)) is not None]
        return min(offsets), max(offsets) + 1

    def _find_unknown(self) -> Iterator[Sighting]:
        unwrapped = self._layout.running_text(unwrapped=True)
        for page_text in (unwrapped, self._text) if unwrapped.text != self._text.text else (unwrapped,):
            for start, end, secret in find_unknown(page_text.text, self._detector):
                if characters := page_text.characters(start, end):
                    yield Sighting(secret, False, characters)
        for number, line in enumerate(self._layout.lines):
            for label in (*_LABEL.finditer(line.text), *_SETTING.finditer(line.text)):
                yield from self._labelled(label[1], Character(number, label.end()), unwrapped)

    def _labelled(self, label: str, after: Character, unwrapped: PageText) -> Iterator[Sighting]:
        """What stands after a label, or else under it, and then each cell further down that column."""
        layout = self._layout
        if after.column < len(layout.lines[after.line].text):
            yield from self._field(label, after, unwrapped)
            return
        beside = layout.beside(after.line)
        is_its_value = beside is not None and not self._has_own_label(beside, after.line)
        if beside is not None and is_its_value and (found := self._field(label, Character(beside, 0), unwrapped)):
            yield from found
            return
        number = layout.first_cell(after.line, _ROW_REACH)
        while number is not None and (found := self._field(label, Character(number, 0), unwrapped)):
            yield from found
            box = layout.lines[number].box
            number = layout.under(
                max(found[0].characters, key=lambda each: layout.lines[each.line].box.top).line, _ROW_REACH
            )
            if number is not None and abs(layout.lines[number].box.left - box.left) > box.height:
                return

    def _has_own_label(self, number: int, other_label: int) -> bool:
        """Whether this is a field of a form, which only happens to be level with something in a sidebar."""
        layout = self._layout
        above = layout.over(number, _ROW_REACH / 2)
        if above is None or not _WORDS.fullmatch(layout.lines[above].text):
            return False
        # In a table, the cell above belongs to the label above.
        other_above = layout.over(other_label, _ROW_REACH)
        return other_above is None or layout.beside(other_above) != above

    def _field(self, label: str, first: Character, unwrapped: PageText) -> list[Sighting]:
        if (start := unwrapped.offset_of(first)) is None:
            return []
        if separator := _SEPARATOR.match(unwrapped.text, start):
            start = separator.end()
        text = unwrapped.text[start : unwrapped.text.index("\n", start)]
        guess = find_labelled(label, text, self._detector) if text.strip() else None
        return [Sighting(guess.secret, False, unwrapped.characters(start, start + guess.end))] if guess else []
