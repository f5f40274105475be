"""Images and PDFs through one project's masking, with the real worker."""

import base64
import io
import zlib
from dataclasses import dataclass

import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo
from pypdf import PdfReader
from pypdf.annotations import FreeText
from pypdf.generic import ContentStream

from coatcheck.masking.masker import Passage, Use
from coatcheck.media.process import MediaWorker
from coatcheck.project.media.attachments import RequestMedia
from coatcheck.project.workspace import open_workspace
from coatcheck.vault import media_rows
from coatcheck.vault.contents import Contents
from coatcheck.wire.attachments import Attachment, PartPlace
from tests.support.media import changed_share, drawn, edited, holds, page_texts, pdf, picture, place_of, png, saved
from tests.support.provider import PLACEHOLDER
from tests.support.secrets import PLAIN, github_token, random_text

pytestmark = pytest.mark.slow

TOKEN = github_token("media")
LINES = ("deploying with " + PLAIN + " today", "remote said " + TOKEN + " expired", "3 files changed")


@dataclass
class Sent:
    data: bytes | None
    note: str


class Project:
    def __init__(self, folder, worker):
        self.folder, self.worker, self.notices = folder, worker, []
        (folder / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
        self.start()

    def start(self):
        self.workspace = open_workspace(self.folder, self.notices.append, watch=False)
        self.protection = self.workspace.protection
        self.protection.media._worker = self.worker

    def stop(self):
        self.protection.media._worker = MediaWorker()
        self.workspace.close()

    def send(self, data, media_type="image/png"):
        parts = [part := {"data": base64.b64encode(data).decode()}]
        attachment = Attachment(media_type, part, "data", "", PartPlace(parts, part, lambda text: {"text": text}))
        protection = self.protection
        RequestMedia(
            [attachment], protection.media, protection.knowledge, protection.masker("s"), protection.notify
        ).mask()
        return Sent(attachment.read() if "data" in part else None, parts[-1].get("text", ""))

    def restored(self, text):
        return [each.placeholder.spelling.text for each in self.protection.knowledge.scope("s").issued.find(text)]

    def learn(self, value):
        self.protection.masker("s").mask([Passage(f"SESSION_SECRET={value}")])

    def readings(self):
        with self.protection.vault.database.reading() as connection:
            return [row[0] for row in connection.execute("SELECT sealed FROM readings")]


class CountingWorker(MediaWorker):
    reads = paints = 0

    def read(self, data):
        self.reads += 1
        return super().read(data)

    def paint(self, job):
        self.paints += 1
        return super().paint(job)


@pytest.fixture(scope="module")
def worker():
    yield (worker := CountingWorker())
    worker.close()


@pytest.fixture
def project(tmp_path, worker):
    worker.reads = worker.paints = 0
    yield (project := Project(tmp_path, worker))
    project.stop()


@pytest.mark.parametrize(("file_format", "dark"), [("PNG", True), ("JPEG", False), ("WEBP", True), ("GIF", False)])
def test_only_the_values_are_painted_over_and_the_format_stays(project, file_format, dark):
    data = saved(picture(*LINES, dark=dark), file_format)
    sent = project.send(data)
    assert Image.open(io.BytesIO(sent.data)).format == file_format
    for secret in (PLAIN, TOKEN):
        assert changed_share(data, sent.data, place_of(LINES, secret)) > 0.85
    for words in ("deploying with", "today", "remote said", "expired", LINES[2]):
        assert changed_share(data, sent.data, place_of(LINES, words)) < 0.02


def test_a_known_value_restores_and_one_that_was_only_seen_is_neither_restored_nor_learned(project):
    note = project.send(png(*LINES)).note
    known, seen = PLACEHOLDER.findall(note)
    assert known.startswith("MASKED_DB_PASSWORD_") and seen.startswith("MASKED_GITHUB_TOKEN_")
    assert f"{seen} (seen only)" in note and f"{known} (seen only)" not in note
    assert project.restored(note) == [PLAIN]
    assert [each.secret.value for each in Contents(project.protection.vault).holdings()] == [PLAIN]


@pytest.mark.parametrize("data", [png("3 files changed", "password: required"), pdf("One.", picture("Two."))], ids=len)
def test_a_file_without_a_secret_passes_byte_for_byte(project, data):
    assert project.send(data) == Sent(data, "")


@pytest.mark.parametrize("data", [png(*LINES), pdf("One.", f"Use {PLAIN}", picture(*LINES))], ids=["png", "pdf"])
def test_a_file_is_read_once_and_gives_the_same_bytes_after_a_restart(project, worker, data):
    first = project.send(data)
    assert first.data != data
    assert (project.send(data), worker.reads, worker.paints) == (first, 1, 1)
    project.stop()
    worker.close()
    project.start()
    assert (project.send(data), worker.reads) == (first, 1)


def test_a_value_that_is_learned_later_is_found_in_what_was_read(project, worker):
    late = random_text("late", 18)
    stored = project.send(data := png(f"build {late} done", PLAIN)).data
    media, masker = project.protection.media, lambda: project.protection.masker("s", Use.SCAN)
    assert not media.shows_known_value(stored, masker())
    project.learn(late)
    assert project.restored(project.send(data).note) == [late, PLAIN]
    assert media.shows_known_value(stored, masker())
    assert worker.reads == 1


def test_an_allowed_value_is_left(project):
    assert project.send(data := png(LINES[1])).data != data
    Contents(project.protection.vault).allow(TOKEN)
    assert project.send(data).data == data


def test_readings_are_sealed_capped_and_forgotten(project, monkeypatch):
    project.send(png("first words"))
    (sealed,) = project.readings()
    assert b"first" not in sealed
    monkeypatch.setattr(media_rows, "MAX_READINGS_BYTES", len(sealed) * 5)
    for number in range(7):
        project.send(png(f"other {number}"))
    assert sealed not in project.readings()
    assert 0 < sum(map(len, project.readings())) <= len(sealed) * 5
    Contents(project.protection.vault).forget(PLAIN)
    assert not project.readings()


def test_a_photo_is_read_the_way_up_that_it_is_shown(project):
    exif = Image.Exif()
    exif[0x0112] = 6
    sent = project.send(saved(picture(*LINES).rotate(90, expand=True), "JPEG", exif=exif))
    shown = saved(ImageOps.exif_transpose(Image.open(io.BytesIO(sent.data))))
    assert changed_share(png(*LINES), shown, place_of(LINES, PLAIN)) > 0.85


@pytest.mark.parametrize("mode", ["transparent", "I;16", "CMYK", "1"])
def test_other_kinds_of_pixel_are_read(project, mode):
    grey = picture(LINES[0]).convert("L")
    if mode == "transparent":
        image = Image.merge("LA", (Image.new("L", grey.size), ImageOps.invert(grey)))
    elif mode == "I;16":
        image = grey.convert("I").point(lambda level: level * 200 + 9000).convert(mode)
    else:
        image = grey.convert(mode, dither=Image.Dither.NONE)
    assert project.restored(project.send(saved(image, "JPEG" if mode == "CMYK" else "PNG")).note) == [PLAIN]


def test_a_secret_in_a_later_frame_or_in_metadata_is_removed(project):
    secret = picture(LINES[0])
    sent = project.send(saved(Image.new("RGB", secret.size), "GIF", save_all=True, append_images=[secret]))
    assert Image.open(io.BytesIO(sent.data)).n_frames == 1
    assert "first frame" in sent.note

    (text := PngInfo()).add_text("Comment", f"made with {TOKEN}", zip=True)
    assert not Image.open(io.BytesIO(project.send(saved(picture("Hello"), pnginfo=text)).data)).text
    assert TOKEN.encode() not in project.send(saved(picture("Hello"), "JPEG", comment=TOKEN)).data


@pytest.mark.parametrize("turn", [b"", b"/Rotate 90/CropBox[10 20 480 400]"])
def test_only_the_page_with_a_secret_is_replaced(project, turn):
    data = pdf("First page.", f"{TOKEN}\nis the token.", "Third page.", page_keys=turn)
    sent = project.send(data)
    (placeholder,) = PLACEHOLDER.findall(sent.note)
    first, second, third = page_texts(sent.data)
    assert (first, set(second.splitlines()), third) == ("First page.", {placeholder, "is the token."}, "Third page.")
    assert "page 2" in sent.note and project.restored(sent.note) == [TOKEN]
    assert not holds(sent.data, TOKEN)
    assert drawn(sent.data, 2) == drawn(data, 2)
    alone = Image.open(io.BytesIO(drawn(pdf(TOKEN, page_keys=turn), 0)))
    assert changed_share(drawn(data, 1), drawn(sent.data, 1), ImageOps.invert(alone).getbbox()) > 0.85


def test_a_token_that_lines_break_is_removed_whole(project):
    token = "sk-ant-" + "api03-" + random_text("wrapped", 93) + "AA"
    sent = project.send(pdf(f"Key: {token[:13]}\n{token[13:60]}\n{token[60:]} ends here.\n{TOKEN}\nThe end."))
    wrapped, whole = PLACEHOLDER.findall(sent.note)
    assert page_texts(sent.data) == [f"Key: {wrapped} ends here.\n{whole}\nThe end."]
    assert project.restored(sent.note) == [TOKEN]


def test_selected_text_and_very_large_text_are_read(project):
    image, (left, top, right, bottom) = picture(f"VALUE={PLAIN}"), place_of([f"VALUE={PLAIN}"], PLAIN)
    selection = (left - 1, top - 6, right + 2, bottom + 6)
    image.paste(ImageOps.invert(image.crop(selection)), selection)
    for each in (image, picture(PLAIN).resize((1500, 360), Image.Resampling.LANCZOS)):
        assert project.restored(project.send(saved(each)).note) == [PLAIN]


@pytest.mark.parametrize("text", [(), ("A screenshot:",)], ids=["scan", "beside text"])
def test_a_picture_in_a_pdf_is_read_and_does_not_stay_in_shared_resources(project, text):
    secret, harmless = picture(*LINES), picture("A logo")
    sent = project.send(data := pdf(("First page.", harmless), (*text, secret)))
    assert project.restored(sent.note) == [PLAIN]
    assert holds(data, secret.tobytes()) and not holds(sent.data, secret.tobytes())
    assert holds(sent.data, harmless.tobytes())
    left, top, right, bottom = place_of(LINES, TOKEN)
    above = 720 - secret.height
    assert (
        changed_share(drawn(data, 1), drawn(sent.data, 1), (left + 80, top + above, right + 78, bottom + above)) > 0.85
    )


def retyped(writer):
    (content := ContentStream(None, writer)).set_data(b"BT /F 12 Tf 40 364 Td (Hello.) Tj ET")
    writer.pages[0].replace_contents(content)


HIDING_PLACES = {
    "title": lambda: edited(pdf("Hello."), lambda writer: writer.add_metadata({"/Title": f"é {TOKEN}"})),
    "xmp": lambda: edited(pdf("Hello."), lambda writer: setattr(writer, "xmp_metadata", f"<x>{TOKEN}</x>".encode())),
    "attachment": lambda: edited(pdf("Hello."), lambda writer: writer.add_attachment("a.txt", TOKEN.encode("utf-16"))),
    "attached pdf": lambda: edited(pdf("Hello."), lambda writer: writer.add_attachment("a.pdf", pdf(TOKEN))),
    "attached image": lambda: edited(pdf("Hello."), lambda writer: writer.add_attachment("a.png", png(TOKEN))),
    "bookmark": lambda: edited(pdf("Hello."), lambda writer: writer.add_outline_item(title=TOKEN, page_number=0)),
    "script": lambda: pdf("Hello.", catalog_keys=b"/OpenAction<</S/JavaScript/JS(login('%b'))>>" % TOKEN.encode()),
    "link": lambda: pdf("Hello.", page_keys=b"/Annots[<</Subtype/Link/A<</URI(http://a/%b)>>>>]" % TOKEN.encode()),
    "comment": lambda: edited(pdf("Hello."), lambda w: w.add_annotation(0, FreeText(text=TOKEN, rect=(0, 0, 400, 40)))),
    "form": lambda: pdf("Hello.", catalog_keys=b"/AcroForm<</Fields[<</FT/Tx/T(password)/V(Kestrel-Moss-71)>>]>>"),
    "earlier revision": lambda: edited(pdf(TOKEN), retyped, incremental=True),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_nothing_of_a_secret_stays_in_what_no_page_shows(project, place):
    sent = project.send(data := HIDING_PLACES[place]())
    assert sent.data != data
    assert page_texts(sent.data)[0].startswith("Hello.")
    assert not (holds(sent.data, TOKEN) or holds(sent.data, "Kestrel") or PdfReader(io.BytesIO(sent.data)).attachments)


def test_a_pdf_that_opens_without_a_password_is_read(project):
    data = edited(pdf("One.", PLAIN), lambda writer: writer.encrypt("", "owner", algorithm="AES-128"))
    assert page_texts(project.send(data).data)[0] == "One."
    clean = edited(pdf("One."), lambda writer: writer.encrypt("", "owner", algorithm="AES-128"))
    assert project.send(clean).data == clean


def huge_png():
    data = bytearray(saved(Image.new("1", (1, 1))))
    data[16:24] = (30_000).to_bytes(4) * 2
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: png(*LINES)[:900], "it is broken"),
        (lambda: b"%PDF-1.7\n" + TOKEN.encode(), "it is broken"),
        (lambda: saved(picture(*LINES), "BMP"), "it is not a PNG, JPEG, WebP, GIF or PDF file"),
        (lambda: edited(pdf(PLAIN), lambda writer: writer.encrypt("open", algorithm="AES-128")), "it needs a password"),
        (huge_png, "it is 30,000 by 30,000 pixels, over the limit of 52,000,000"),
        (lambda: pdf(*[""] * 1001), "it has 1,001 pages, over the limit of 1,000"),
    ],
)
def test_a_file_that_cannot_be_read_is_not_sent_and_both_are_told_why(project, make, reason):
    data = make()
    for sent in (project.send(data), project.send(data)):
        assert sent.data is None and reason in sent.note
    assert project.notices == [f"an image was not sent, because {reason}"]
