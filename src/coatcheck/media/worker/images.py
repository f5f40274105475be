"""Reading and painting PNG, JPEG, WebP and GIF."""

import io
import re
from collections.abc import Iterator
from typing import Any

from PIL import ExifTags, Image, ImageOps, JpegImagePlugin

from coatcheck.media.limits import MAX_PAGES, MAX_PIXELS
from coatcheck.media.reading import FileReading, Page, PaintJob
from coatcheck.media.worker.errors import Unreadable
from coatcheck.media.worker.painting import paint_over
from coatcheck.media.worker.recognition import recognise

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_READABLE = re.compile(r"[^\x00-\x08\x0e-\x1f\ufffd]{6,}")
_NOT_TEXT = ("exif", "icc_profile", "transparency", "mp")
# Comments, of which Pillow's `info` has only the last, and Photoshop's captions.
_JPEG_TEXT_SEGMENTS = ("COM", "APP13")
_BACKDROPS = (128, 255, 0)
_LEAST_CONTRAST = 60

# `_open` has a limit of its own, and says what it is.
Image.MAX_IMAGE_PIXELS = None


def read_image(data: bytes) -> FileReading:
    image = _open(data)
    frames = _frame_count(image)
    if frames > MAX_PAGES:
        raise Unreadable(f"it has {frames:,} frames, over the limit of {MAX_PAGES:,}")
    reading, hidden = FileReading(), dict.fromkeys(_metadata(image))
    for number in range(frames):
        image.seek(number)
        grey, erased = _grey(image)
        hidden |= dict.fromkeys(_metadata(image))
        if number == frames - 1:
            # The pixels in colour are let go before the work that needs the most memory.
            image.close()
        reading.pages.append(Page(recognise(grey)))
        if erased:
            reading.attached.append(Page(recognise(erased)))
    reading.hidden = list(hidden)
    return reading


def paint_image(job: PaintJob) -> bytes:
    """In the same format. Of an animation only the first frame is kept, which is all that providers show a model."""
    image = _open(job.data)
    file_format, options = _encoding_of(image, job.data)
    has_palette = image.mode in ("P", "1")
    ImageOps.exif_transpose(image, in_place=True)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    canvas = image if image.mode == mode else _in_eight_bits(image).convert(mode)
    if mode == "RGBA":
        canvas.paste((0, 0, 0, 0), mask=_wholly_transparent(canvas))
    for cover in job.covers:
        paint_over(canvas, cover.boxes, cover.captions)
    canvas.info = {}
    if has_palette:
        canvas = canvas.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    painted = io.BytesIO()
    canvas.save(painted, file_format, **options)
    return painted.getvalue()


def _open(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    _check_size(image)
    return image


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Unreadable(f"it is {image.width:,} by {image.height:,} pixels, over the limit of {MAX_PIXELS:,}")


def _frame_count(image: Image.Image) -> int:
    return int(getattr(image, "n_frames", 1))


def _grey(frame: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """What it shows, and what its transparent pixels hold, if anything. That shows where transparency is dropped."""
    # A later frame may be larger than the first.
    _check_size(frame)
    if frame.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        ImageOps.exif_transpose(frame, in_place=True)
    if not frame.has_transparency_data:
        return _in_eight_bits(frame).convert("L"), None
    coloured = frame if frame.mode == "RGBA" else _in_eight_bits(frame).convert("RGBA")
    shades, transparent = coloured.convert("L"), _wholly_transparent(coloured)
    erased, unseen = None, shades.histogram(transparent)
    if sum(map(bool, unseen)) > 1:
        erased = Image.new("L", frame.size, unseen.index(max(unseen)))
        erased.paste(shades, mask=transparent)
    grey = Image.new(
        "L", frame.size, _backdrop([each - out for each, out in zip(shades.histogram(), unseen, strict=True)])
    )
    grey.paste(shades, mask=coloured)
    return grey, erased


def _wholly_transparent(coloured: Image.Image) -> Image.Image:
    return coloured.getchannel("A").point(lambda alpha: 255 * (alpha == 0))


def _backdrop(counts: list[int]) -> int:
    """The shade on which the fewest of the visible pixels vanish."""
    return min(_BACKDROPS, key=lambda shade: sum(counts[max(shade - _LEAST_CONTRAST, 0) : shade + _LEAST_CONTRAST]))


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow clips 16-bit grey instead of scaling it."""
    return image.point(lambda level: level / 257).convert("L") if image.mode.startswith("I") else image


def _metadata(image: Image.Image) -> Iterator[tuple[str, str]]:
    exif = image.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    fields = [(str(name), value) for name, value in image.info.items() if name not in _NOT_TEXT]
    fields += [(ExifTags.TAGS.get(tag, ""), value) for tag, value in tags.items() if tag != ExifTags.Base.MakerNote]
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        fields += [("comment", segment) for marker, segment in image.applist if marker in _JPEG_TEXT_SEGMENTS]
    for name, value in fields:
        # Some of Exif's comments are in UTF-16.
        text = value.replace(b"\0", b"").decode(errors="replace") if isinstance(value, bytes) else value
        if isinstance(text, str):
            yield from ((name, run) for run in _READABLE.findall(text))


def _encoding_of(image: Image.Image, data: bytes) -> tuple[str, dict[str, Any]]:
    """As the file was encoded, so that it neither blurs nor grows past a provider's limit."""
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        return "JPEG", {"qtables": image.quantization, "subsampling": JpegImagePlugin.get_sampling(image)}
    if image.format == "WEBP":
        return "WEBP", {"lossless": b"VP8L" in data[:4096], "quality": 85}
    return str(image.format), {}
