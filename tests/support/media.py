"""Made-up images and PDFs, and reading what is left in them."""

import base64
import io
import zlib

import pypdfium2
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfReader, PdfWriter
from pypdf.generic import IndirectObject, StreamObject

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, GOOGLE_LOGIN, RESPONSES

FONT = ImageFont.load_default(22)
_MARGIN, _LINE = 12, 34


def picture(*lines, dark=False):
    width = max(FONT.getlength(line) for line in lines)
    image = Image.new("RGB", (int(width) + 2 * _MARGIN, len(lines) * _LINE + 2 * _MARGIN), "#111" if dark else "white")
    for at, line in enumerate(lines):
        ImageDraw.Draw(image).text((_MARGIN, _MARGIN + at * _LINE), line, "#ddd" if dark else "black", FONT)
    return image


def place_of(lines, text):
    """The box of this text in `picture(*lines)`."""
    at = next(at for at, line in enumerate(lines) if text in line)
    left, top, right, bottom = FONT.getbbox(text)
    x, y = _MARGIN + round(FONT.getlength(lines[at].partition(text)[0])), _MARGIN + at * _LINE
    return x + left, y + top, x + right, y + bottom


def changed_share(before, after, box):
    """Of the pixels in the box."""
    pixels = (Image.open(io.BytesIO(each)).convert("RGB").crop(box).tobytes() for each in (before, after))
    differences = [abs(old - new) for old, new in zip(*pixels, strict=True)]
    return sum(max(differences[at : at + 3]) > 40 for at in range(0, len(differences), 3)) * 3 / len(differences)


def saved(image, file_format="PNG", **options):
    image.save(file := io.BytesIO(), file_format, **options)
    return file.getvalue()


def png(*lines):
    return saved(picture(*lines))


def png_spelling(letters):
    """In base64: a valid image whose base64 happens to hold these letters, of whole groups of four."""
    blank = saved(Image.new("L", (1, 1)))
    head, end = blank[:-12], blank[-12:]
    body = b"abCd" + bytes(-(len(head) + 8) % 3) + base64.b64decode(letters)
    chunk = (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)
    return base64.b64encode(head + chunk + end).decode()


def pdf(*pages, page_keys=b"", catalog_keys=b""):
    """A page is a text, an image, or both. As LibreOffice has it, all pages share one list of resources."""
    objects = [b"", b"", b""]

    def add(keys, data=None):
        stream = b"" if data is None else b"\nstream\n%b\nendstream" % data
        objects.append(b"<<%b%b>>%b" % (keys, b"" if data is None else b"/Length %d" % len(data), stream))
        return b"%d 0 R" % len(objects)

    kids, images = [], b""
    for number, page in enumerate(pages):
        content = b""
        for item in page if isinstance(page, tuple) else (page,):
            if isinstance(item, str):
                shown = b" ".join(b"<%b> '" % line.encode().hex().encode() for line in item.splitlines())
                content += b"BT /F 12 Tf 16 TL 40 380 Td %b ET " % shown
            else:
                keys = b"/Subtype/Image/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/FlateDecode/Width %d/Height %d"
                images += b"/I%d %b" % (number, add(keys % item.size, zlib.compress(item.tobytes())))
                content += b"q %d 0 0 %d 40 40 cm /I%d Do Q " % (item.width // 2, item.height // 2, number)
        contents = add(b"/Filter/FlateDecode", zlib.compress(content))
        box = b"/Type/Page/Parent 2 0 R/MediaBox[0 0 500 400]/Resources 3 0 R"
        kids.append(add(b"%b/Contents %b%b" % (box, contents, page_keys)))
    objects[0] = b"<</Type/Catalog/Pages 2 0 R%b>>" % catalog_keys
    objects[1] = b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(kids), b" ".join(kids))
    objects[2] = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<%b>>>>" % images
    data, table = b"%PDF-1.7\n%\xe2\xe3\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return data + table + b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(data))


def edited(data, edit, **options):
    edit(writer := PdfWriter(io.BytesIO(data), **options))
    writer.write(file := io.BytesIO())
    return file.getvalue()


def page_texts(data):
    return [page.extract_text().strip() for page in PdfReader(io.BytesIO(data)).pages]


def drawn(data, number):
    """A page as a PNG, at two pixels to a point."""
    return saved(pypdfium2.PdfDocument(data)[number].render(2).to_pil())


def holds(data, content):
    """Whether any object of a PDF holds these bytes or this text, decompressed and in any usual encoding."""
    reader = PdfReader(io.BytesIO(data))
    objects = [reader.get_object(IndirectObject(number, 0, reader)) for number in reader.xref[0]]
    everything = data + repr(objects).encode() + b"".join(o.get_data() for o in objects if isinstance(o, StreamObject))
    raw = content.encode() if isinstance(content, str) else content
    return raw in everything or raw.hex().encode() in everything


def file_part(dialect, data, media_type="image/png"):
    letters = base64.b64encode(data).decode()
    url, is_image = f"data:{media_type};base64,{letters}", media_type.startswith("image/")
    source = {"type": "base64", "media_type": media_type, "data": letters}
    return {
        ANTHROPIC: {"type": "image" if is_image else "document", "source": source},
        CHAT: {"type": "image_url", "image_url": {"url": url}}
        if is_image
        else {"type": "file", "file": {"file_data": url}},
        RESPONSES: {"type": "input_image", "image_url": url} if is_image else {"type": "input_file", "file_data": url},
        GEMINI: {"inlineData": {"mimeType": media_type, "data": letters}},
    }[dialect]


def request_with(dialect, data, media_type="image/png"):
    if dialect is GOOGLE_LOGIN:
        return dialect.request([]) | {"request": request_with(GEMINI, data, media_type)}
    part = file_part(dialect, data, media_type)
    if dialect is GEMINI:
        return dialect.request([]) | {"contents": [{"role": "user", "parts": [part]}]}
    return dialect.request([]) | {
        "input" if dialect is RESPONSES else "messages": [{"role": "user", "content": [part]}]
    }


def files_in(received):
    """The images and PDFs of a request."""
    candidates = (line.rpartition(";base64,")[2] for line in received.text.splitlines())
    return [
        base64.b64decode(each) for each in candidates if each.startswith(("iVBOR", "/9j/", "R0lG", "UklG", "JVBER"))
    ]
