"""Turning a line of text into black on white. Each word may have its own colour, and part of one may be selected."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from PIL import Image

_LEAST_DEPTH = 20
_OTHER_BACKGROUND = 30
_PAPER = 215
_DARK = re.compile(rb"[\x00-\x40]+")


def black_on_white(picture: Image.Image, blots: list[tuple[int, int]]) -> Image.Image:
    """`blots` gives the left and right of each word. The background is the shade that most of its pixels have."""
    borders = [*_word_borders(blots, picture.height), picture.width]
    borders = sorted({*borders, *_background_borders(picture)})
    for left, right in pairwise(borders):
        word = picture.crop((left, 0, right, picture.height))
        darkest, paper, lightest = _shades_at(word, 0.005, 0.5, 0.995)
        is_dark = paper - darkest > lightest - paper
        depth = min(darkest - paper, -_LEAST_DEPTH) if is_dark else max(lightest - paper, _LEAST_DEPTH)
        picture.paste(word.point(_stretch(paper, depth)), (left, 0))
    _erase_rules(picture)
    return picture


def _word_borders(blots: list[tuple[int, int]], narrowest: int) -> list[int]:
    borders, end = [0], 0
    for left, right in sorted(blots):
        if left > end > borders[-1] + narrowest:
            borders.append((end + left) // 2)
        end = max(end, right)
    return borders


def _background_borders(picture: Image.Image) -> Iterator[int]:
    step = picture.height * 2
    windows = range(0, picture.width - step + 1, step)
    papers = [_shades_at(picture.crop((left, 0, left + step, picture.height)), 0.5)[0] for left in windows]
    for left, (first, second) in zip(windows, pairwise(papers), strict=False):
        if abs(first - second) > _OTHER_BACKGROUND:
            both = picture.crop((left, 0, left + 2 * step, picture.height))
            # Summed from the left, these votes peak where the first background ends.
            votes = [128 + 127 * ((abs(level - first) < 10) - (abs(level - second) < 10)) for level in range(256)]
            totals = list(accumulate(each - 128 for each in _column_means(both.point(votes))))
            yield left + 1 + totals.index(max(totals))


def _erase_rules(picture: Image.Image) -> None:
    """Underlines and the edges of boxes, which unlike letters run through the picture's whole width or height."""
    has_paper = picture.point(lambda level: 255 * (level > _PAPER)).getprojection()[0]
    for run in re.finditer(rb"\0+", bytes(has_paper)):
        picture.paste(255, (run.start(), 0, run.end(), picture.height))
    if picture.width > picture.height * 6:
        rows = picture.resize((1, picture.height), Image.Resampling.BOX).tobytes()
        for run in _DARK.finditer(rows):
            if run.start() > picture.height * 0.75 or run.end() <= 2:
                picture.paste(255, (0, run.start(), picture.width, run.end()))


def _column_means(picture: Image.Image) -> bytes:
    return picture.resize((picture.width, 1), Image.Resampling.BOX).tobytes()


def _shades_at(picture: Image.Image, *shares: float) -> list[int]:
    counts = list(accumulate(picture.histogram()))
    return [bisect(counts, counts[-1] * share) for share in shares]


@lru_cache(maxsize=512)
def _stretch(paper: int, depth: int) -> list[int]:
    """The faintest tenth is noise."""
    return [round(255 * (1 - min(max(((level - paper) / depth - 0.1) / 0.9, 0), 1))) for level in range(256)]
