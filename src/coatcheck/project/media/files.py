"""Reading each file once. The vault keeps what was read, and memory keeps what later turns need of it."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import zstandard

from coatcheck.detect.detector import Detector
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masker
from coatcheck.media.misreading import is_reading_of
from coatcheck.media.process import MediaWorker
from coatcheck.media.reading import FileReading, Painted, PaintJob
from coatcheck.model.errors import VaultError
from coatcheck.model.findings import Secret
from coatcheck.model.limits import MAX_BODY_BYTES
from coatcheck.project.media.search import FileSecret, FileTexts, recognised_secrets
from coatcheck.vault.media_rows import MediaRows
from coatcheck.vault.project_vault import ProjectVault

# Enough for the painted files of the largest request.
_MEMORY_BYTES = MAX_BODY_BYTES + MAX_BODY_BYTES // 2
_ENTRY_BYTES = 4096


@dataclass(slots=True, repr=False, eq=False)
class ReadFile:
    """A file that has been read. Its bytes are not kept, since the agent sends them with every turn."""

    id: str
    texts: FileTexts
    problem: str
    is_pdf: bool
    scales: list[float]
    """Of each page or frame."""
    recognised: tuple[Hashable, list[FileSecret]] | None = None
    """The secrets in its lines, after what they depend on."""
    painted: tuple[Hashable, Painted] | None = None

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + self.texts.size + (len(self.painted[1].data) if self.painted else 0)


class MediaFiles:
    """One project's files. Threads may share it. It raises `WorkerError` where it needs the worker and that fails."""

    def __init__(self, vault: ProjectVault, knowledge: Knowledge, detector: Detector) -> None:
        self.rows = MediaRows(vault)
        self._vault, self._knowledge, self._detector = vault, knowledge, detector
        self._worker = MediaWorker()
        self._remembered: OrderedDict[Hashable, tuple[ReadFile, int]] = OrderedDict()
        self._size = 0
        self._told: set[Hashable] = set()
        self._lock = threading.Lock()
        self._reading_lock = threading.Lock()

    def close(self) -> None:
        self._worker.close()

    def id_of(self, data: bytes) -> str:
        return self._vault.digest("file", hashlib.sha256(data).hexdigest())

    def open(self, key: Hashable, load: Callable[[], bytes]) -> ReadFile:
        """`key` tells the file from others without its being decoded."""
        with self._lock:
            if key in self._remembered:
                self._remembered.move_to_end(key)
                return self._remembered[key][0]
        file_id = self.id_of(data := load())
        file = self.summarise(file_id, self.reading(file_id, lambda: data))
        self._remember(key, file)
        return file

    def summarise(self, file_id: str, reading: FileReading) -> ReadFile:
        texts = FileTexts(reading, self._detector, self._knowledge)
        return ReadFile(file_id, texts, reading.problem, reading.is_pdf, [page.scale for page in reading.pages])

    def reading(self, file_id: str, load: Callable[[], bytes]) -> FileReading:
        if stored := self.stored_reading(file_id):
            return stored
        # An agent may send one file in two requests at once, as for a title.
        with self._reading_lock:
            if not (reading := self.stored_reading(file_id)):
                self._keep(file_id, reading := self._worker.read(load()))
            return reading

    def stored_reading(self, file_id: str) -> FileReading | None:
        stored = self.rows.reading(file_id)
        return msgspec.msgpack.decode(zstandard.decompress(stored), type=FileReading) if stored else None

    def read_unremembered(self, data: bytes) -> FileReading:
        return self._worker.read(data)

    def secrets(self, file: ReadFile, masker: Masker, reading: Callable[[], FileReading]) -> list[FileSecret]:
        """By page. The whole reading is asked for only when a value that the file shows is new."""
        exact = file.texts.exact_secrets(masker)
        if not any(file.texts.recognised):
            return exact
        known = file.texts.shown_among(masker.known_secrets())
        basis, last = (known, self._vault.revision()), file.recognised
        if not last or last[0] != basis:
            found = recognised_secrets(reading(), known, self._detector, self._exemptions())
            file.recognised = last = (basis, list(found))
        return sorted([*exact, *last[1]], key=lambda each: each.page)

    def paint(self, key: Hashable, file: ReadFile, job: PaintJob, load: Callable[[], bytes]) -> Painted:
        """The job is given its data only if the file has not been painted that way already."""
        basis, last = hashlib.sha256(msgspec.msgpack.encode(job)).digest(), file.painted
        if not last or last[0] != basis:
            file.painted = last = (basis, self._worker.paint(msgspec.structs.replace(job, data=load())))
            self._remember(key, file)
            # So that the store's copy, which is the painted one, need not be read as well.
            if last[1].data and (reading := self.stored_reading(file.id)):
                self._keep(self.id_of(last[1].data), reading.after(job))
        return last[1]

    def shows_known_value(self, data: bytes, masker: Masker) -> bool:
        """For a file that is stored. One that cannot be read may show anything."""
        file = self.open(self.id_of(data), lambda: data)
        shown = file.texts.shown_among([each for each in masker.known_secrets() if not each.weak])
        return bool(file.problem or shown or file.texts.exact_secrets(masker))

    def is_news(self, notice: Hashable) -> bool:
        """True only the first time, since a file comes again with every turn."""
        with self._lock:
            is_new = notice not in self._told
            self._told.add(notice)
        return is_new

    def _exemptions(self) -> Callable[[Secret], bool]:
        allowed = [*self._vault.allowed(), *self._knowledge.settings.allow_terms]
        grammar = self._knowledge.grammar

        def is_exempt(secret: Secret) -> bool:
            if self._knowledge.is_exempt(secret) or secret.value.startswith(f"{grammar.prefix}_"):
                return True
            return any(is_reading_of(secret.value, value) for value in allowed)

        return is_exempt

    def _keep(self, file_id: str, reading: FileReading) -> None:
        # Without it the file is only read again.
        with suppress(VaultError):
            self.rows.keep_reading(file_id, zstandard.compress(msgspec.msgpack.encode(reading)))

    def _remember(self, key: Hashable, file: ReadFile) -> None:
        with self._lock:
            self._size += file.size - self._remembered.pop(key, (file, 0))[1]
            self._remembered[key] = file, file.size
            while self._size > _MEMORY_BYTES:
                self._size -= self._remembered.popitem(last=False)[1][1]
