"""Finding the lines of text in an image, whatever their colours.

Tesseract's own layout analysis expects a printed page. On a screen it loses text in dark panels and beside borders,
and it runs the lines of a sidebar into those next to it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from statistics import median

from PIL import Image, ImageChops

from coatcheck.media.reading import Box

# In pixels: a stroke, or a gap within a word, is narrower than this.
_WINDOW = 11
_LEAST_CONTRAST = 20
_MARK_CONTRAST = 45
_SHORTEST_BORDER = 17
_SHORTEST_SHADOW = 70
_WIDEST_BORDER = 4
_LOWEST_LETTER = 5
_TALLEST_LETTER = 160
_BUCKET = 32
_RUN = re.compile(rb"\xff+")

_Run = tuple[int, int, int]
"""A row, and where ink starts and ends in it."""


@dataclass(slots=True)
class Strip:
    """Where one line of text stands, and the blots of ink that it is made of: words, mostly."""

    box: Box
    blots: list[Box] = field(default_factory=list)


def find_strips(grey: Image.Image) -> list[Strip]:
    ink = _ink(grey)
    heights = [box.height for box in map(_around, _blots(ink)) if box.width > box.height >= _LOWEST_LETTER]
    usual = median(heights) if heights else _TALLEST_LETTER
    # The sides of fields and cells, and then the shadows of windows.
    ink = _without_uprights(ink, max(round(usual * 1.6), _SHORTEST_BORDER), _WIDEST_BORDER)
    blots = _blots(_without_uprights(ink, max(round(usual * 4), _SHORTEST_SHADOW), _WINDOW + 1))
    boxes = [_around(piece) for blot in blots for piece in _parted(blot, usual)]
    return _strips([box for box in boxes if box.height <= _TALLEST_LETTER and not _is_border(box, usual)])


def with_bars(grey: Image.Image, box: Box) -> Box:
    """With the underscores below a strip, and the `=` or `-` after it. The search takes wide bars for rules."""
    below = _marked_rows(
        grey.crop((box.left, box.bottom, box.right, min(box.bottom + box.height // 2 + 1, grey.height)))
    )
    if (band := re.match(rb"\0*(\x01+)\0", below)) and len(band[1]) <= box.height // 5 + 1:
        box = box._replace(bottom=box.bottom + band.end(1))
    after = grey.crop((box.right, box.top, min(box.right + box.height * 5 // 2, grey.width), box.bottom))
    # A gap must follow, or it is the first letter of another strip.
    pattern = rb"(?:\0{0,%d}\x01++)+(?=\0{%d})" % (box.height, box.height * 2 // 5)
    bars = re.match(pattern, _marked_rows(after.transpose(Image.Transpose.TRANSPOSE)))
    return box._replace(right=box.right + bars.end()) if bars else box


def _marked_rows(grey: Image.Image) -> bytes:
    """One for each row that has ink in it, else zero."""
    pixels, width = grey.tobytes(), max(grey.width, 1)
    rows = (pixels[start : start + width] for start in range(0, len(pixels), width))
    return bytes(max(row) - min(row) > _MARK_CONTRAST for row in rows)


def _ink(grey: Image.Image) -> Image.Image:
    """White where light and dark alternate along a row: in words, but not on rules or at the edges of panels."""
    lighter, darker = ImageChops.lighter, ImageChops.darker
    contrast = ImageChops.subtract(_filter(grey, lighter, darker, _WINDOW), _filter(grey, darker, lighter, _WINDOW))
    # JPEG leaves a halo around letters, which is faint only when compared with them.
    nearby = _spread(_spread(contrast, lighter, 13, down=True), lighter, 25)
    floor = nearby.point(lambda level: max(_LEAST_CONTRAST, level * 0.27))
    return ImageChops.subtract(contrast, floor).point(lambda level: 255 * (level > 0))


def _without_uprights(ink: Image.Image, least_height: int, most_width: int) -> Image.Image:
    lighter, darker = ImageChops.lighter, ImageChops.darker
    tall = _filter(ink, darker, lighter, least_height | 1, down=True)
    if not tall.getbbox():
        return ink
    return ImageChops.subtract(ink, ImageChops.subtract(tall, _filter(tall, darker, lighter, most_width + 1)))


_Choice = Callable[[Image.Image, Image.Image], Image.Image]


def _filter(image: Image.Image, first: _Choice, second: _Choice, size: int, *, down: bool = False) -> Image.Image:
    """A morphological opening or closing along one axis."""
    return _spread(_spread(image, first, size, down=down), second, size, down=down)


def _spread(image: Image.Image, choose: _Choice, size: int, *, down: bool = False) -> Image.Image:
    """The lightest or darkest pixel in a window around each. Pillow's rank filters take a hundred times as long."""
    width, height = image.size
    x, y = (0, 1) if down else (1, 0)
    blank = 0 if choose is ImageChops.lighter else 255
    spread = Image.new("L", (width + x * (size - 1), height + y * (size - 1)), blank)
    spread.paste(image, (x * (size // 2), y * (size // 2)))
    covered = 1
    while covered < size:
        step = min(covered, size - covered)
        spread = choose(spread, spread.crop((x * step, y * step, *spread.size)))
        covered += step
    return spread


def _blots(ink: Image.Image) -> Iterator[list[_Run]]:
    """The connected components."""
    pixels, width = ink.tobytes(), ink.width
    runs: list[_Run] = []
    parents: list[int] = []

    def root(number: int) -> int:
        while parents[number] != number:
            parents[number] = number = parents[parents[number]]
        return number

    above = first = 0
    for row in range(ink.height):
        above, first, offset = first, len(runs), row * width
        for match in _RUN.finditer(pixels, offset, offset + width):
            left, right, number = match.start() - offset, match.end() - offset, len(runs)
            runs.append((row, left, right))
            parents.append(number)
            while above < first and runs[above][2] < left:
                above += 1
            touching = above
            while touching < first and runs[touching][1] <= right:
                parents[root(number)] = root(touching)
                touching += 1
    blots = defaultdict(list)
    for number, run in enumerate(runs):
        blots[root(number)].append(run)
    yield from blots.values()


def _around(runs: list[_Run]) -> Box:
    return Box(min(run[1] for run in runs), runs[0][0], max(run[2] for run in runs), runs[-1][0] + 1)


def _parted(runs: list[_Run], usual: float) -> list[list[_Run]]:
    """Words of neighbouring lines that touch are parted at the row with the least ink."""
    top, height, margin = runs[0][0], runs[-1][0] + 1 - runs[0][0], max(round(usual * 0.55), _LOWEST_LETTER)
    if height < usual * 1.5 or height <= 2 * margin:
        return [runs]
    widths = [0] * height
    for row, left, right in runs:
        widths[row - top] += right - left
    cut = min(range(margin, height - margin), key=widths.__getitem__)
    if widths[cut] * 2 > min(max(widths[:cut]), max(widths[cut:])):
        return [runs]
    halves = [run for run in runs if run[0] < top + cut], [run for run in runs if run[0] >= top + cut]
    return [piece for half in halves for piece in _parted(half, usual)]


def _is_border(box: Box, usual: float) -> bool:
    return box.height > usual * 1.6 and box.width * 3 < box.height


def _strips(boxes: list[Box]) -> list[Strip]:
    """Tall blots go first and start the strips, which dots, quotes and underscores can only join."""
    buckets: dict[int, list[Strip]] = defaultdict(list)
    strips = []
    for box in sorted(boxes, key=lambda box: -box.height):
        near = [each for each in buckets[box.middle // _BUCKET] if each.blots and _continues(each.box, box)]
        if near:
            strip = min(near, key=lambda each: abs(each.box.middle - box.middle))
        elif box.height >= _LOWEST_LETTER:
            strips.append(strip := Strip(box))
            for bucket in range((box.top - box.height) // _BUCKET, (box.bottom + box.height) // _BUCKET + 1):
                buckets[bucket].append(strip)
        else:
            continue
        strip.blots.append(box)
        strip.box = strip.box.joined(box)
        for other in near:
            if other is not strip and other.box.is_level_with(strip.box):
                strip.box, strip.blots, other.blots = strip.box.joined(other.box), strip.blots + other.blots, []
    return [strip for strip in strips if strip.blots and strip.box.width > strip.box.height]


def _continues(line: Box, blot: Box) -> bool:
    if max(blot.left - line.right, line.left - blot.right) > line.height * 1.5:
        return False
    if blot.height * 2.4 > line.height:
        return line.is_level_with(blot)
    # What is much lower than the line is punctuation, unless it is a word beside an icon.
    is_word = blot.height >= _LOWEST_LETTER + 2 and blot.width > blot.height * 2.5
    return not is_word and line.top - line.height * 0.15 <= blot.middle <= line.bottom + line.height * 0.3
