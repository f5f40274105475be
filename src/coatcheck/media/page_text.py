"""The lines of a page as running text, in the ways that a person would read them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from coatcheck.detect.values import is_random, is_wordy
from coatcheck.media.reading import Box, Line

_FIRST_WORD = re.compile(r"""[^\s"'`,;]+""")
_STARTS_ANEW = re.compile(r"[$#>%/]$|---|[A-Z][A-Z_]{2,}[=:]|[a-z_]{3,}[=:]|[\d:.-]{8,}$|\w+@[\w.-]+[:$]")
# Narrow signs leave gaps that are read as spaces, and a quote or a colon is now and then read twice.
_URL = re.compile(r"\w ?:[ _]?/ ?/(?:\S|(?<=[:./@]) (?=\S)| (?=[:.@]\S))*(?: (?=[^\s:]{1,40}@[\w.-]+[:/]))?")
_STRAY = re.compile(r"""(?<=[ =(])["']["'](?=\w{4})|(?<=\w{4})["']["'](?=[,;)]|$)|:_(?=//)""")
_SHORTEST_FULL_LINE = 20
_BUCKET = 64


class Character(NamedTuple):
    line: int
    column: int


class PageText:
    """A text, and the character on the page that each of its own is."""

    def __init__(self, lines: list[Line], pieces: Iterable[int | str]) -> None:
        """A piece is the number of a line, or what stands between two."""
        self.origins: list[Character | None] = []
        texts = []
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
                self.origins += [None] * len(piece)
            else:
                line = lines[piece].text
                strays = {at for url in _URL.finditer(line) for at in range(*url.span()) if line[at] == " "}
                strays |= {match.end() - 1 for match in _STRAY.finditer(line)}
                columns = [at for at in range(len(line)) if at not in strays]
                texts += [line[at] for at in columns]
                self.origins += [Character(piece, at) for at in columns]
        self.text = "".join(texts)
        self._offsets = {character: at for at, character in enumerate(self.origins)}

    def offset_of(self, character: Character) -> int | None:
        return self._offsets.get(character)

    def characters(self, start: int, end: int) -> frozenset[Character]:
        return frozenset(filter(None, self.origins[start:end]))


class PageLayout:
    """Which line stands beside or under which."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self._buckets: dict[int, list[int]] = defaultdict(list)
        for number, line in enumerate(lines):
            self._buckets[line.box.top // _BUCKET].append(number)
        self._columns = self._find_columns()

    def running_text(self, *, unwrapped: bool) -> PageText:
        """Column by column. `unwrapped` joins the lines where the window's edge seems to have broken a word."""
        pieces: list[int | str] = []
        for column in self._columns:
            for at, (number, following) in enumerate(pairwise(column)):
                if self.lines[number].box.is_level_with(self.lines[following].box):
                    pieces += [number, "  "]
                else:
                    wraps = unwrapped and self._wraps(number, following, column[max(at - 2, 0) : at + 3])
                    pieces += [number, "" if wraps else "\n"]
            pieces += [column[-1], "\n\n"]
        return PageText(self.lines, pieces)

    def beside(self, number: int) -> int | None:
        """The next line to the right."""
        box = self.lines[number].box
        level = (each for each in self._within(box.top - box.height, box.bottom) if box.is_level_with(self._box(each)))
        return min((each for each in level if self._box(each).left >= box.right), key=self._box, default=None)

    def under(self, number: int, reach: float) -> int | None:
        """The next line below, if it is at most `reach` times this line's height away."""
        return min(self._below(number, reach), key=lambda each: self._box(each).top, default=None)

    def first_cell(self, number: int, reach: float) -> int | None:
        """What stands under a label, or under a heading that is centred over its column."""
        box = self._box(number)
        level = (self._box(each) for each in self._within(box.top - box.height, box.bottom))
        before = [each.right for each in level if each.is_level_with(box) and each.right <= box.left]
        leftmost = max(before) if before and self.beside(number) is not None else box.left - box.height * 2
        below = self._within(box.middle + 1, box.bottom + round(box.height * reach))
        cells = (each for each in below if leftmost <= self._box(each).left <= box.left + box.height * 2)
        return min(cells, key=lambda each: self._box(each).top, default=None)

    def over(self, number: int, reach: float) -> int | None:
        """The line that this one is the next under."""
        box = self._box(number)
        above = self._within(box.top - round(box.height * (reach + 2)), box.top - 1)
        return max((each for each in above if self.under(each, reach) == number), key=self._box, default=None)

    def boxes(self, characters: Iterable[Character]) -> tuple[Box, ...]:
        boxes = []
        for number, on_line in groupby(sorted(characters), lambda each: each.line):
            columns = [each.column for each in on_line]
            boxes.append(self.lines[number].box_of(columns[0], columns[-1] + 1))
        return tuple(boxes)

    def _box(self, number: int) -> Box:
        return self.lines[number].box

    def _within(self, top: int, bottom: int) -> Iterator[int]:
        """The lines that start between these rows."""
        for bucket in range(top // _BUCKET, bottom // _BUCKET + 1):
            yield from (each for each in self._buckets.get(bucket, ()) if top <= self._box(each).top <= bottom)

    def _below(self, number: int, reach: float) -> Iterator[int]:
        box = self._box(number)
        for each in self._within(box.middle + 1, box.bottom + round(box.height * reach)):
            if self._box(each).left < box.right and box.left < self._box(each).right:
                yield each

    def _find_columns(self) -> list[list[int]]:
        """Lines that follow closely under one another, so that a sidebar does not interrupt the text beside it."""
        columns = [{number} for number in range(len(self.lines))]
        for number in range(len(self.lines)):
            for other in (*self._below(number, 1.6), *self._assigned(number)):
                if columns[other] is not columns[number]:
                    small, large = sorted((columns[other], columns[number]), key=len)
                    large |= small
                    for each in small:
                        columns[each] = large
        distinct = {id(column): column for column in columns}.values()
        return sorted(map(self._in_rows, distinct), key=lambda column: self._box(column[0]).top)

    def _assigned(self, number: int) -> list[int]:
        """The value after `name =`, if the spaces around the sign have parted them."""
        other, line = self.beside(number), self.lines[number]
        if other is None or self._box(other).left - line.box.right > line.box.height * 4:
            return []
        return [other] if line.text.endswith(("=", ":")) or self.lines[other].text.startswith("=") else []

    def _in_rows(self, column: set[int]) -> list[int]:
        rows: list[list[int]] = []
        for number in sorted(column, key=lambda each: (self._box(each).middle, each)):
            if rows and self._box(rows[-1][0]).is_level_with(self._box(number)):
                rows[-1].append(number)
            else:
                rows.append([number])
        return [number for row in rows for number in sorted(row, key=self._box)]

    def _wraps(self, number: int, following: int, neighbours: list[int]) -> bool:
        line, rest = self.lines[number], self.lines[following]
        if line.text.endswith("--"):
            return False
        if len(line.text) < _SHORTEST_FULL_LINE or rest.box.left > line.box.left + line.pitch * 8:
            return False
        if rest.box.top - line.box.bottom > line.box.height * 1.1 or not 0.6 < rest.pitch / line.pitch < 1.7:
            return False
        last, first = line.text.rpartition(" ")[2], rest.text.partition(" ")[0]
        fills_a_field = (
            len(last) >= _SHORTEST_FULL_LINE and is_random(last) and line.box.right + line.pitch > rest.box.right
        )
        if (last.endswith("-") or fills_a_field) and is_random(first):
            return may_continue_word(rest.text) and first[:4] != last[:4]
        is_full = max(self._box(each).right for each in neighbours) <= line.box.right + line.pitch * 2
        return is_full and may_continue_word(rest.text)


def may_continue_word(line: str) -> bool:
    """Whether this line could start with the rest of a token."""
    word = _FIRST_WORD.match(line)
    if not word or _STARTS_ANEW.match(word[0]):
        return False
    # What is left of a token may be short enough to pass for a word, but then little else follows it.
    return not is_wordy(word[0].rstrip(":.")) or (len(word[0]) <= 3 and " " not in line)
