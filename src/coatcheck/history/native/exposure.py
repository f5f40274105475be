"""Counting the secrets that a transcript holds in clear text, while it is masked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec

from coatcheck.masking.masker import Masked, Mode, Passage, Use
from coatcheck.model.findings import Secret
from coatcheck.model.jsonio import Json
from coatcheck.project.protection import Protection
from coatcheck.project.storage import PIECE_CHARACTERS, StorageMasker

_DIGEST_CHARACTERS = 10


def transcript_digest(protection: Protection, value: str) -> str:
    """How the store notes that a transcript holds a value."""
    return protection.vault.digest("exposed", value)[:_DIGEST_CHARACTERS]


class CountingMasker(StorageMasker):
    """Masks a transcript for the store, a huge text in pieces, and counts each secret that it meets."""

    def __init__(self, protection: Protection, scope: str) -> None:
        super().__init__(protection, scope)
        self._kinds: dict[str, str] = {}
        self._masked: set[int] = set()

    def read_raw(self, pieces: Iterable[bytes]) -> None:
        """Bookkeeping is not imported, but may hold secrets too. It is searched for known values and shaped tokens."""
        for piece in pieces:
            masker = self._protection.masker(self._scope, Use.SCAN)
            for passage in self._unread(piece):
                self._count(span.spelling.secret for span in masker.locate([passage]).get(0, ()))

    def cut(self, text: str) -> Iterator[str]:
        self._masked.add(hash(text))
        return super().cut(text)

    def digests(self, earlier: dict[str, list[str]]) -> dict[str, list[str]]:
        """By type. They let a later import, which reads only what is new, count each value once."""
        kinds = {digest: kind for kind, digests in earlier.items() for digest in digests}
        for value, kind in self._kinds.items():
            kinds.setdefault(transcript_digest(self._protection, value), kind)
        by_kind = defaultdict(list)
        for digest, kind in kinds.items():
            by_kind[kind].append(digest)
        return dict(by_kind)

    def _mask(self, passages: Sequence[Passage]) -> Masked:
        self._masked.update(hash(passage.text) for passage in passages)
        pieces = [list(self._pieces(passage)) for passage in passages]
        masked = super()._mask([piece for each in pieces for piece in each])
        self._count(each.spelling.secret for each in masked.placeholders)
        changed, first = {}, 0
        for at, each in enumerate(pieces):
            if not masked.changed.keys().isdisjoint(range(first, first + len(each))):
                changed[at] = "".join(masked.changed.get(n, piece.text) for n, piece in enumerate(each, first))
            first += len(each)
        return replace(masked, changed=changed)

    def _unread(self, piece: bytes) -> Iterator[Passage]:
        unread = dict.fromkeys(text for text in _strings(piece) if hash(text) not in self._masked)
        short = "\n".join(text for text in unread if len(text) <= PIECE_CHARACTERS)
        for text in (short, *(text for text in unread if len(text) > PIECE_CHARACTERS)):
            yield from self._pieces(Passage(text, Mode.DECLARATION))

    def _count(self, secrets: Iterable[Secret]) -> None:
        for secret in secrets:
            self._kinds.setdefault(secret.as_listed.value, str(secret.kind))


def _strings(piece: bytes) -> Iterator[str]:
    """The strings in lines of JSON of any shape. A line that is not JSON counts as one."""
    waiting: list[Json] = []
    for line in piece.split(b"\n") if piece.find(b"\n", 0, -1) >= 0 else [piece]:
        try:
            waiting.append(msgspec.json.decode(line))
        except (ValueError, RecursionError):
            waiting.append(line.decode(errors="replace"))
    for value in waiting:
        if type(value) is str:
            yield value
        elif type(value) is dict:
            waiting += value.values()
        elif type(value) is list:
            waiting += value
