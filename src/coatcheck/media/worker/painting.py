"""Painting over a secret."""

from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from coatcheck.media.reading import Box

# Neither a usual background nor a usual colour of text, so a cover stands out in dark and in light themes.
_FILL, _CAPTION = (112, 26, 140), (255, 236, 130)
_SMALLEST_TYPE = 9
_font = lru_cache(maxsize=32)(ImageFont.load_default)


def paint_over(image: Image.Image, boxes: Sequence[Box], captions: Sequence[str]) -> None:
    """The widest box gets the first caption that fits in it."""
    draw = ImageDraw.Draw(image)
    for box in boxes:
        draw.rectangle((box.left, box.top, max(box.left, box.right - 1), max(box.top, box.bottom - 1)), _FILL)
    box = max(boxes, key=lambda box: box.width)
    tallest = int(box.height * 0.75)
    for caption in captions:
        for size in range(tallest, max(_SMALLEST_TYPE, tallest * 2 // 3) - 1, -1):
            font = _font(size)
            if font.getlength(caption) <= box.width - 4:
                draw.text(((box.left + box.right) // 2, box.middle), caption, _CAPTION, font, anchor="mm")
                return
