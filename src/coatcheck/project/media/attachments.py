"""Masking the images and PDFs of one request."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from coatcheck.detect.labels import with_safe_labels
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker
from coatcheck.masking.placeholders import Placeholder, label_for
from coatcheck.media.formats import PDF, media_type_of
from coatcheck.media.process import WorkerError
from coatcheck.media.reading import Cover, Page, PaintJob
from coatcheck.model.grammar import ID_LENGTH
from coatcheck.model.media import FileOutcome
from coatcheck.model.text import splice
from coatcheck.project.media import captions
from coatcheck.project.media.files import MediaFiles, ReadFile
from coatcheck.project.media.search import HIDDEN, FileSecret
from coatcheck.wire.attachments import Attachment

_BLOCKED = 'the user has set media = "block"'


@dataclass(slots=True, repr=False)
class MaskedFile:
    outcome: FileOutcome
    secrets: list[FileSecret] = field(default_factory=list)


class RequestMedia:
    """Made before the request's texts are masked, so that they too lose what a PDF teaches. `mask` comes after."""

    def __init__(
        self,
        attachments: Sequence[Attachment],
        files: MediaFiles,
        knowledge: Knowledge,
        masker: Masker,
        notify: Callable[[str], None],
    ) -> None:
        self._files, self._knowledge, self._masker, self._notify = files, knowledge, masker, notify
        self._mode = knowledge.settings.media
        self._opened = [(each, self._open(each)) for each in attachments]
        self.placeholders: list[Placeholder] = []
        """Those that restore."""
        self.masked_files: list[MaskedFile] = []

    def mask(self) -> None:
        for attachment, file in self._opened:
            if self._mode == "pass":
                masked = MaskedFile(FileOutcome(self._id_without_reading(attachment), "unread"))
            elif isinstance(file, str):
                masked = self._withhold(attachment, self._id_without_reading(attachment), file)
            else:
                try:
                    masked = self._mask(attachment, file)
                except WorkerError as error:
                    masked = self._withhold(attachment, file.id, str(error))
            self.masked_files.append(masked)

    def _open(self, attachment: Attachment) -> ReadFile | str:
        """The file, or why it is not read."""
        if self._mode != "mask":
            return _BLOCKED
        try:
            file = self._files.open(_key(attachment), partial(_bytes_of, attachment))
        except WorkerError as error:
            return str(error)
        file.texts.exact_secrets(self._masker)
        return file

    def _mask(self, attachment: Attachment, file: ReadFile) -> MaskedFile:
        if file.problem:
            return self._withhold(attachment, file.id, file.problem)
        load = partial(_bytes_of, attachment)
        secrets = self._files.secrets(file, self._masker, partial(self._files.reading, file.id, load))
        if not secrets:
            return MaskedFile(FileOutcome(file.id, "unchanged"))
        shown = [each for each in secrets if each.page != HIDDEN]
        marks = list(zip(shown, self._placeholders(shown), strict=True))
        painted = self._files.paint(_key(attachment), file, self._job(file, marks, secrets), load)
        if painted.problem:
            return self._withhold(attachment, file.id, painted.problem)
        attachment.replace(painted.data, media_type_of(painted.data) or attachment.media_type)
        listed = [captions.Listed(each.page, self._knowledge.write(mark), each.restores) for each, mark in marks]
        attachment.add_text_after(
            captions.on_pdf(listed) if file.is_pdf else captions.on_image(listed, len(file.scales))
        )
        self.placeholders += [mark for each, mark in marks if each.restores]
        return MaskedFile(FileOutcome(file.id, "painted", len(secrets)), secrets)

    def _placeholders(self, secrets: list[FileSecret]) -> list[Placeholder]:
        """What may be misread gets one that no session is issued, so nothing ever restores it."""
        knowledge, restoring = self._knowledge, [each.spelling for each in secrets if each.restores]
        issued = knowledge.placeholders(restoring, self._masker.session)
        knowledge.remember_authors((each.secret, False) for each in restoring)
        spellings = with_safe_labels([each.spelling for each in secrets], self._masker.known_secrets())
        return [
            issued[spelling.text]
            if each.restores
            else Placeholder(knowledge.vault.digest("seen", spelling.text)[:ID_LENGTH], label_for(spelling), spelling)
            for each, spelling in zip(secrets, spellings, strict=True)
        ]

    def _job(self, file: ReadFile, marks: list[tuple[FileSecret, Placeholder]], secrets: list[FileSecret]) -> PaintJob:
        write = self._knowledge.write
        covers = [Cover(each.page, (write(mark), mark.label), each.boxes, each.span) for each, mark in marks]
        pages = {}
        for number in dict.fromkeys(each.page for each in covers) if file.is_pdf else ():
            on_page = [each for each in covers if each.page == number]
            # A scan's own text layer may hold, misread, what was found only in its picture.
            is_exact = not any(each.boxes for each in on_page)
            edits = ((*each.span, each.captions[0]) for each in on_page)
            pages[number] = Page([], splice(file.texts.layers[number], edits) if is_exact else "", file.scales[number])
        return PaintJob(b"", covers, pages, [each.spelling.text for each in secrets if each.page == HIDDEN])

    def _withhold(self, attachment: Attachment, file_id: str, reason: str) -> MaskedFile:
        noun = "PDF" if attachment.media_type == PDF else "image"
        attachment.replace_with_text(captions.on_withheld(noun, reason))
        if self._files.is_news((file_id, reason)):
            told = 'you have set media = "block"' if reason == _BLOCKED else reason
            self._notify(f"{'a PDF' if noun == 'PDF' else 'an image'} was not sent, because {told}")
        return MaskedFile(FileOutcome(file_id, "withheld"))

    def _id_without_reading(self, attachment: Attachment) -> str:
        return self._files.id_of(attachment.encoded.encode(errors="replace"))


def _key(attachment: Attachment) -> Hashable:
    """Python's hash of a string is a randomly keyed SipHash."""
    return len(attachment.encoded), hash(attachment.encoded)


def _bytes_of(attachment: Attachment) -> bytes:
    """What is not base64 is in no format that can be read."""
    try:
        return attachment.read()
    except ValueError:
        return b""
