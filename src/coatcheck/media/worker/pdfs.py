"""Reading the pages of a PDF, and drawing those that have a secret, with PDFium."""

import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import reduce
from hashlib import sha256

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from coatcheck.media.limits import MAX_PAGES
from coatcheck.media.reading import Box, FileReading, Line, Page, PaintJob
from coatcheck.media.worker.errors import Unreadable
from coatcheck.media.worker.painting import paint_over
from coatcheck.media.worker.pdf_objects import hidden_contents
from coatcheck.media.worker.pdf_writing import DrawnPage, rewritten
from coatcheck.media.worker.recognition import recognise

# Pixels to a point: 150 to 300 dpi.
_LEAST_SCALE, _GREATEST_SCALE = 150 / 72, 300 / 72
_PAGE_PIXELS = 16_000_000
# Fewer segments of paths than this cannot be a secret drawn as outlines.
_OUTLINE_SEGMENTS = 200
_COLOURS = 32
_NESTING = 64
_REVISION_END = re.compile(rb"%%EOF")
# PDFium does not list a picture that fills a shape. Such a pattern is a stream, whose dictionary is never compressed.
_TILING_PATTERN = re.compile(rb"/PatternType\s+1")


def read_pdf(data: bytes) -> tuple[FileReading, list[bytes]]:
    """The reading, and the files that are attached."""
    recognised: dict[bytes, list[Line]] = {}
    has_patterns = bool(_TILING_PATTERN.search(data))
    with closing(_open(data)) as document:
        pages = [_read_page(page, recognised, has_patterns) for page in _pages(document)]
    hidden, attached = hidden_contents(data)
    current = {page.layer for page in pages}
    for revision, layers in _earlier_revisions(data):
        hidden += [("", layer) for layer in layers if layer not in current]
        # What looked like a revision to PDFium may be none, and pypdf's errors are of every kind.
        with suppress(Exception):
            texts, files = hidden_contents(revision)
            hidden += texts
            attached += files
        hidden, attached = list(dict.fromkeys(hidden)), list(dict.fromkeys(attached))
    return FileReading(pages, hidden, is_pdf=True), attached


def paint_pdf(job: PaintJob) -> bytes:
    flattened = io.BytesIO()
    with closing(_open(job.data)) as document:
        drawn = {at: _drawn(page, at, job) for at, page in enumerate(_pages(document)) if at in job.pages}
        document.save(flattened, flags=raw.FPDF_REMOVE_SECURITY)
    return rewritten(flattened.getvalue(), drawn, job.hidden_secrets)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("it needs a password") from None
        raise
    if len(document) > MAX_PAGES:
        raise Unreadable(f"it has {len(document):,} pages, over the limit of {MAX_PAGES:,}")
    document.init_forms()
    return document


def _pages(document: pdfium.PdfDocument) -> Iterator[pdfium.PdfPage]:
    """With what comments and filled-in fields show made part of the page."""
    for number in range(len(document)):
        with closing(document[number]) as page:
            if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_NOTHINGTODO:
                yield page
                continue
        # Flattening shows only in a page that is loaded again.
        with closing(document[number]) as page:
            yield page


def _layer(text: pdfium.PdfTextPage) -> str:
    """One character for each of PDFium's, so that an offset gives its box."""
    codes = (raw.FPDFText_GetUnicode(text, at) for at in range(text.count_chars()))
    # PDFium writes 2 for a hyphen at the end of a line.
    return "".join("-" if code == 2 else " " if 0xD800 <= code < 0xE000 or not code else chr(code) for code in codes)


def _read_page(page: pdfium.PdfPage, recognised: dict[bytes, list[Line]], has_patterns: bool) -> Page:
    text = page.get_textpage()
    layer = _layer(text)
    sample = range(0, len(layer), 5)
    is_garbled = sum(raw.FPDFText_HasUnicodeMapError(text, at) == 1 for at in sample) * 10 > len(sample)
    objects = list(page.get_objects(max_depth=_NESTING))
    pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    segments = sum(raw.FPDFPath_CountSegments(each) for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH)
    scale = _scale(page, pictures)
    if layer.strip() and not (is_garbled or pictures or segments >= (1 if has_patterns else _OUTLINE_SEGMENTS)):
        return Page([], layer, scale)
    if layer.strip() and not is_garbled:
        # Only what the text layer lacks is left to recognise.
        for each in objects:
            if each.type == raw.FPDF_PAGEOBJ_TEXT:
                raw.FPDFPageObj_SetIsActive(each, False)
    grey = _render(page, scale).convert("L")
    # Without their text, pages with the same letterhead are the same picture.
    key = sha256(grey.tobytes()).digest()
    if key not in recognised:
        recognised[key] = recognise(grey)
    return Page(recognised[key], layer, scale)


def _scale(page: pdfium.PdfPage, pictures: list[pdfium.PdfImage]) -> float:
    """Fine enough for the page's largest picture, which may be a screenshot that was shrunk to fit."""
    wanted = _LEAST_SCALE
    if pictures:
        largest = max(pictures, key=lambda each: math.prod(each.get_px_size()))
        left, _, right, _ = largest.get_bounds()
        wanted = min(max(largest.get_px_size()[0] / max(right - left, 1), _LEAST_SCALE), _GREATEST_SCALE)
    return min(wanted, math.sqrt(_PAGE_PIXELS / max(math.prod(page.get_size()), 1)))


def _render(page: pdfium.PdfPage, scale: float) -> Image.Image:
    image: Image.Image = page.render(scale).to_pil()
    return image


def _earlier_revisions(data: bytes) -> Iterator[tuple[bytes, list[str]]]:
    """Each with its text layers. A PDF that was edited may still hold each earlier state, up to its end marker."""
    for marker in list(_REVISION_END.finditer(data))[:-1]:
        revision, layers = data[: marker.end()], []
        try:
            document = pdfium.PdfDocument(revision)
            with closing(document):
                for number in range(min(len(document), MAX_PAGES)):
                    with closing(document[number]) as page:
                        layers.append(_layer(page.get_textpage()))
        except pdfium.PdfiumError:
            # The marker of an attached PDF, or of the first page of one that is laid out for the web.
            if not layers:
                continue
        yield revision, layers


def _drawn(page: pdfium.PdfPage, number: int, job: PaintJob) -> DrawnPage:
    replacement = job.pages[number]
    bitmap = page.render(replacement.scale)
    image, to_pixels = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page)
    text = page.get_textpage()
    for cover in job.covers:
        if cover.page == number and (boxes := cover.boxes or _boxes_of(text, range(*cover.span), to_pixels)):
            paint_over(image, boxes, cover.captions)
    if next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], _NESTING), None):
        image.save(jpeg := io.BytesIO(), "JPEG", quality=85)
        return DrawnPage(page.get_size(), image.size, jpeg.getvalue(), b"", replacement.layer)
    # Text takes a third of the room this way, which keeps a PDF with many such pages within a provider's limit.
    image = image.quantize(_COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    palette = bytes(image.getpalette() or ())
    return DrawnPage(page.get_size(), image.size, zlib.compress(image.tobytes()), palette, replacement.layer)


def _boxes_of(text: pdfium.PdfTextPage, span: range, to_pixels: pdfium.PdfPosConv) -> list[Box]:
    """One box for each line of the span."""
    lines: list[list[Box]] = [[]]
    for at in span:
        if raw.FPDFText_IsGenerated(text, at) == 1:
            continue
        corners = []
        # The loose box is the font's, and some glyphs reach out of it.
        for left, bottom, right, top in (text.get_charbox(at, loose=True), text.get_charbox(at)):
            corners += [to_pixels.to_bitmap(left, top), to_pixels.to_bitmap(right, bottom)]
        xs, ys = zip(*corners, strict=True)
        box = Box(min(xs) - 1, min(ys) - 1, max(xs) + 1, max(ys) + 1)
        if lines[-1] and not lines[-1][-1].is_level_with(box):
            lines.append([])
        lines[-1].append(box)
    return [reduce(Box.joined, line) for line in lines if line]
