"""How each file first reached a provider in each session, and which known values it showed in clear then."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import msgspec

from coatcheck.masking.masker import Masker
from coatcheck.model.audit import Exposure
from coatcheck.model.findings import Secret
from coatcheck.model.media import FileOutcome
from coatcheck.project.media.attachments import MaskedFile
from coatcheck.project.media.files import MediaFiles
from coatcheck.project.media.search import HIDDEN, FileSecret


class Sending(msgspec.Struct):
    outcome: FileOutcome
    scope: str
    contact: Exposure
    """When and where it went."""
    covered: list[tuple[int, tuple[int, int], bool]]
    """The page and span of each secret that was painted over, and whether it was in the page's lines."""


def remember_sent(
    files: MediaFiles, masked_files: Iterable[MaskedFile], scope: str, contact: Exposure
) -> Iterator[tuple[Secret, Exposure]]:
    """Returns the exposures of what these files show now, but was not painted over when they first went out."""
    for file in masked_files:
        # A file that is withheld at first may go out later.
        name = f"{file.outcome.id} {contact.session} {contact.host} {file.outcome.status == 'withheld'}"
        if files.is_news((name, *(hash(each.spelling) for each in file.secrets))):
            covered = [(each.page, each.span, bool(each.boxes)) for each in file.secrets]
            sending = msgspec.json.encode(Sending(file.outcome, scope, contact, covered)).decode()
            first = files.rows.first_sent(files.id_of(name.encode()), file.outcome.id, scope, sending)
            yield from _exposures(msgspec.json.decode(first, type=Sending), file.secrets)


def sendings(files: MediaFiles) -> list[Sending]:
    """Oldest first."""
    rows = (msgspec.json.decode(each, type=Sending) for each in files.rows.all_sent())
    return sorted(rows, key=lambda each: each.contact.time)


def late_exposures(files: MediaFiles, masker_of: Callable[[str], Masker]) -> Iterator[tuple[Secret, Exposure]]:
    """Looks for the values that are known now in all that was read from the files that went out."""
    for sending in sendings(files):
        if sending.outcome.status != "withheld" and (reading := files.stored_reading(sending.outcome.id)):
            file, masker = files.summarise(sending.outcome.id, reading), masker_of(sending.scope)
            known = set(masker.known_secrets())
            if file.texts.shown_among(list(known)) or file.texts.exact_secrets(masker):
                secrets = files.secrets(file, masker, partial(files.reading, file.id, bytes))
                yield from _exposures(sending, [each for each in secrets if each.spelling.secret in known])


def _exposures(first: Sending, secrets: Iterable[FileSecret]) -> Iterator[tuple[Secret, Exposure]]:
    for secret in secrets:
        if secret.restores and not _was_covered(first, secret):
            yield secret.spelling.secret, first.contact


def _was_covered(first: Sending, secret: FileSecret) -> bool:
    if secret.page == HIDDEN:
        return first.outcome.status == "painted"
    start, end = secret.span
    return any(
        page == secret.page and in_lines == bool(secret.boxes) and span[0] < end and start < span[1]
        for page, span, in_lines in first.covered
    )
