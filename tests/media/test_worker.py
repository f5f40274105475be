"""The places in a file where a secret can stand, through the worker's jobs in this process."""

import io

import pytest
from PIL import Image, ImageOps
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, StreamObject

from coatcheck.media.reading import Page, PaintJob, ReadJob
from coatcheck.media.worker.jobs import carry_out
from tests.support.media import edited, holds, pdf, picture, saved

pytestmark = pytest.mark.slow

WORDS = "purple monkey dishwasher"


def recognised(pages):
    return " ".join(line.text for page in pages for line in page.lines)


def hidden(data):
    return " ".join(text for _, text in carry_out(ReadJob(data)).hidden)


def dictionary(**members):
    return DictionaryObject({NameObject(f"/{key}"): member for key, member in members.items()})


def stream(writer, content, **members):
    made = StreamObject()
    made.set_data(content)
    made.update(dictionary(BBox=ArrayObject(map(NumberObject, (0, 0, 500, 400))), **members))
    return writer._add_object(made)


def test_metadata_and_attachments_that_a_later_revision_replaced_are_read():
    def fill(writer):
        writer.add_metadata({"/Title": WORDS})
        writer.add_attachment("notes.txt", b"what was attached")

    def empty(writer):
        writer.add_metadata({"/Title": "Report"})
        next(writer.attachment_list).pdf_object["/EF"]["/F"].set_data(b"")

    found = hidden(edited(edited(pdf("text"), fill), empty, incremental=True))
    assert WORDS in found and "what was attached" in found


def test_a_string_in_plain_utf8_is_read():
    assert WORDS in hidden(pdf("text", catalog_keys=f"/Note(María: {WORDS})".encode()))


def test_a_picture_that_fills_a_shape_is_read():
    def fill_with_picture(writer):
        page, steps = writer.pages[0], {"XStep": NumberObject(500), "YStep": NumberObject(400)}
        kinds = dict.fromkeys(("PatternType", "PaintType", "TilingType"), NumberObject(1))
        resources = dictionary(XObject=page["/Resources"]["/XObject"])
        pattern = stream(writer, b"150 0 0 30 40 40 cm /I0 Do", Resources=resources, **kinds, **steps)
        page["/Resources"].update(dictionary(Pattern=dictionary(P=pattern)))
        content = b"/Pattern cs /P scn 0 0 500 100 re f 0 g BT /F 12 Tf 40 380 Td (text) Tj ET"
        page.update(dictionary(Contents=stream(writer, content)))

    assert WORDS in recognised(carry_out(ReadJob(edited(pdf(picture(WORDS)), fill_with_picture))).pages)


@pytest.mark.parametrize("user", ["font", "mask", "form"])
def test_a_replaced_pages_picture_does_not_stay_through_what_shares_its_resources(user):
    def share(writer):
        page = writer.pages[1]
        shared = page.raw_get("/Resources")
        form = stream(writer, b"", Subtype=NameObject("/Form"), Resources=shared)
        if user == "font":
            font = dictionary(Subtype=NameObject("/Type3"), Resources=shared, CharProcs=dictionary())
            page["/Resources"]["/Font"].update(dictionary(Shared=font))
        elif user == "form":
            page["/Resources"]["/XObject"].update(dictionary(Shared=form))
        else:
            page["/Resources"].update(dictionary(ExtGState=dictionary(Shared=dictionary(SMask=dictionary(G=form)))))
        operator = {"font": b"9 Tf", "mask": b"gs", "form": b"Do"}[user]
        page.update(dictionary(Contents=stream(writer, b"/Shared " + operator)))

    data, pixels = edited(pdf(picture(WORDS), "text"), share), picture(WORDS).tobytes()
    painted = carry_out(PaintJob(data, [], {0: Page()}))
    assert holds(data, pixels) and not holds(painted.data, pixels)


def test_what_was_erased_to_transparency_is_read_and_does_not_stay():
    image = picture(WORDS)
    image.putalpha(0)
    assert WORDS in recognised(carry_out(ReadJob(saved(image))).attached)
    assert not any(Image.open(io.BytesIO(carry_out(PaintJob(saved(image), [])).data)).tobytes())


@pytest.mark.parametrize("colour", ["black", "grey", "dodgerblue", "white"])
def test_text_of_any_shade_on_a_transparent_background_is_read(colour):
    ink = ImageOps.invert(picture(WORDS).convert("L"))
    image = Image.new("RGB", ink.size, colour)
    image.putalpha(ink)
    assert WORDS in recognised(carry_out(ReadJob(saved(image))).pages)


@pytest.mark.parametrize("marker", [b"\xff\xfe", b"\xff\xed"])
def test_each_comment_and_caption_of_a_jpeg_is_read(marker):
    data = saved(Image.new("L", (8, 8)), "JPEG", comment="the last comment")
    assert WORDS in hidden(data[:2] + marker + (len(WORDS) + 2).to_bytes(2) + WORDS.encode() + data[2:])
