"""The one boundary for stored text: whatever history, records, tasks and traces keep or show passes through it."""

import copy
import dataclasses
import re
import sys
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Self, TypeVar

from msgspec.structs import replace

from coatcheck.masking.masker import Masked, Masker, Mode, Passage, Use
from coatcheck.masking.placeholders import literal
from coatcheck.masking.scanner import Occurrence
from coatcheck.masking.vault_access import PROJECT, stored_scope
from coatcheck.media.process import WorkerError
from coatcheck.model.entries import Entry, Part, ToolCallPart
from coatcheck.model.exchange import Hit
from coatcheck.model.findings import Secret
from coatcheck.model.jsonio import Json
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.text import shorten, splice, storable
from coatcheck.project.protection import Protection
from coatcheck.wire import structure
from coatcheck.wire.producers import RecentCalls

FLAG = "\ufdd0\ufdef"
"""Follows a placeholder whose value was there in clear. Unicode keeps these two characters for a program's own use."""

PIECE_CHARACTERS = MIB
"""A text of more than two such pieces is long enough to be cut."""

_FRESH_SECONDS = 0.05
# Nothing is taken for a value that is wrapped over an empty line.
_BETWEEN_TEXTS = "\n\n"
_OVERLAP_CHARACTERS = 32 * KIB
_CONTEXT_CHARACTERS = 500
_LONGEST_ERROR = 2000
_LONGEST_NAME = 300
_ENTRY_FIELDS = {
    **dict.fromkeys(("native_id", "native_parent_id", "native_turn_id", "model"), _LONGEST_NAME),
    "error": _LONGEST_ERROR,
}
_CALL_FIELDS = {
    **dict.fromkeys(("id", "name"), _LONGEST_NAME),
    **dict.fromkeys(("arguments", "result", "error"), sys.maxsize),
}
_TEXT_FIELDS = {"text": sys.maxsize}

E = TypeVar("E", bound=Entry)


class StorageMasker:
    """Masks text for the store, with what one project and one of its sessions or tasks know. Safe on any thread.

    No model sees the result, so no placeholder is issued, and a guess made here does not change how requests are
    masked. Placeholders that a text already holds stay, except in `mask_reversibly`; a former label in one is
    mended.

    `known_only` is for text on which the rules have already run. It looks only for known values, which is several
    times quicker.
    """

    _suffix = ""

    def __init__(self, protection: Protection, scope: str) -> None:
        self._protection, self._scope = protection, scope
        self._current: tuple[Masker, float] | None = None
        self._recent_calls = RecentCalls()
        self.newly_masked: dict[str, Secret] = {}
        """The secrets that it has met in clear, by their values."""
        self.spellings_masked: set[str] = set()
        """Those secrets, as they stood in the text."""

    @property
    def mends_labels(self) -> bool:
        return bool(self._protection.former_labels)

    def flagging(self) -> Self:
        """For text that went to or came from a provider: the same, with `FLAG` after each placeholder that it adds."""
        flagging = copy.copy(self)
        flagging._suffix = FLAG
        return flagging

    def mask(self, value: Json, *, known_only: bool = False) -> Json:
        """A copy of a string or JSON value with every secret masked."""
        if not value:
            return value
        if isinstance(value, str):
            return self.texts([value], known_only=known_only)[0]
        return self._values([value], {}, known_only)[0]

    def texts(self, texts: Sequence[str], *, known_only: bool = False) -> list[str]:
        mode = Mode.KNOWN if known_only else Mode.VERBATIM
        changed = self._mask([Passage(text, mode) for text in texts]).changed
        return [changed.get(at, text) for at, text in enumerate(texts)]

    def text(self, text: str, *, known_only: bool = False) -> str:
        """Masked, and fit for a column of the database."""
        return storable(self.mask(text, known_only=known_only))

    def name(self, text: str | None, *, known_only: bool = False) -> str | None:
        """An id or a name that somebody else chose, masked and shortened."""
        return text and shorten(self.text(text, known_only=known_only), _LONGEST_NAME)

    def error(self, text: str, *, known_only: bool = False) -> str:
        return shorten(self.text(text, known_only=known_only), _LONGEST_ERROR)

    def part(self, part: Part, *, known_only: bool = False) -> Part:
        return self.entry(Entry("user", [part]), known_only=known_only).parts[0]

    def entry(self, entry: E, *, known_only: bool = False) -> E:
        return self.entries([entry], known_only=known_only)[0]

    def entries(self, entries: list[E], *, known_only: bool = False) -> list[E]:
        """Masked copies. One pass over many is much quicker than a pass over each."""
        copies = [replace(entry, parts=[replace(part) for part in entry.parts]) for entry in entries]
        fields = [
            (holder, name, longest)
            for entry in copies
            for holder in (entry, *entry.parts)
            for name, longest in _fields_of(holder).items()
            if getattr(holder, name)
        ]
        of_part = {} if known_only else self._recent_calls.producers(copies)
        producers = {
            at: of_part[id(holder)]
            for at, (holder, name, _) in enumerate(fields)
            if name in ("result", "error") and id(holder) in of_part
        }
        masked = self._values([getattr(holder, name) for holder, name, _ in fields], producers, known_only)
        for (holder, name, longest), value in zip(fields, masked, strict=True):
            setattr(holder, name, shorten(storable(value), longest) if isinstance(value, str) else value)
        return copies

    def cut(self, text: str) -> Iterator[str]:
        """Pieces that can be masked in place of the text."""
        return (piece.text for piece in self._pieces(Passage(text, Mode.VERBATIM)))

    def hits(self, masked: str) -> list[Hit]:
        """The placeholders in a text that the vault knows."""
        return [
            Hit(start, end, masked[start:end], secret.kind, secret.rule, len(placeholder.spelling.text))
            for start, end, placeholder in self._protection.located(masked)
            for secret in [placeholder.spelling.secret]
        ]

    def shows_known_value(self, image: bytes) -> bool:
        """True also if it cannot be read, since it may then show anything."""
        try:
            return self._protection.media.shows_known_value(image, self._protection.masker(self._scope, Use.SCAN))
        except WorkerError:
            return True

    def holding_known(self, texts: Sequence[str]) -> set[int]:
        """The positions of the texts that hold a known value or a former label. It is quick for many short ones."""
        whole, ends = _BETWEEN_TEXTS.join(texts), list(accumulate(len(text) + len(_BETWEEN_TEXTS) for text in texts))
        masker, found = self._protection.masker(self._scope, Use.STORAGE), set[int]()
        for start in range(0, len(whole), MIB):
            window = Passage(whole[start : start + MIB + _OVERLAP_CHARACTERS], Mode.KNOWN)
            for span in masker.locate([window]).get(0, ()):
                found.update(range(bisect_right(ends, start + span.start), bisect_left(ends, start + span.end) + 1))
        if former_labels := self._protection.former_labels:
            found.update(at for at, text in enumerate(texts) if former_labels.mend(text) != text)
        return found

    def guess_count(self) -> int:
        """Grows with each secret that this session gets to know. It is 0 while the project knows them all."""
        project, *own = self._protection.knowledge.scopes(PROJECT, self._scope, stored_scope(self._scope))
        has_guesses = any(not scope.secrets.keys() <= project.secrets.keys() for scope in own)
        return sum(len(scope.secrets) for scope in own) if has_guesses else 0

    def known_version(self) -> str:
        """Changes when a value is learned, allowed or forgotten, so that masking a text again may give another."""
        self._protection.refresh()
        knowledge = self._protection.knowledge
        sizes = [len(knowledge.scope(name).secrets) for name in (PROJECT, self._scope)]
        return repr([self._protection.vault.revision(), *sizes])

    def mask_reversibly(self, texts: Sequence[str], author_scopes: Iterable[str] = ()) -> list[str]:
        """Masks text that `restore` must give back exactly, so whatever looks like a placeholder is masked too.

        An agent writes a placeholder, and its tool gets the value with none of the context that gave the value away.
        So what the author's sessions guessed to be secret is learned here first.
        """
        passages, knowledge = [Passage(text) for text in texts], self._protection.knowledge
        for scope in author_scopes:
            found = self._protection.masker(scope, Use.SCAN).locate(passages)
            guesses = [each.spelling for occurrences in found.values() for each in occurrences if not each.certain]
            knowledge.learn(knowledge.scope(self._scope), guesses)
        secrets = self._protection.masker(self._scope, Use.STORAGE).locate(passages)
        to_mask = [list(self._with_lookalikes(text, secrets.get(at, []))) for at, text in enumerate(texts)]
        placeholders = knowledge.placeholders([each.spelling for found in to_mask for each in found], None)
        written = {text: knowledge.write(placeholder) for text, placeholder in placeholders.items()}
        return [
            storable(splice(text, ((each.start, each.end, written[each.spelling.text]) for each in found)))
            for text, found in zip(texts, to_mask, strict=True)
        ]

    def restore(self, masked: str) -> str:
        """A text of `mask_reversibly` as its author wrote it, for an agent behind this process's gateway."""
        knowledge = self._protection.knowledge
        known = {start: placeholder for start, _, placeholder in self._protection.located(masked)}

        def value(match: re.Match[str]) -> str:
            placeholder = known.get(match.start())
            if placeholder is None or (knowledge.settings.one_way and not placeholder.is_literal):
                return f"[hidden: {match[0].partition('_')[2].rpartition('_')[0]}]"
            if not placeholder.is_literal:
                # The receiver's session has not seen what made a guess of it, and must still mask it from its model.
                self._protection.add_unstored(placeholder.spelling)
            return placeholder.spelling.text

        return knowledge.grammar.exact.sub(value, masked)

    def _with_lookalikes(self, text: str, secrets: list[Occurrence]) -> Iterator[Occurrence]:
        """Adds all that `restore` would take for a placeholder, or for the start of the one that follows it."""
        lookalike, position = self._protection.knowledge.grammar.exact_or_open, 0
        for secret in [*secrets, None]:
            for match in lookalike.finditer(text, position, secret.start if secret else len(text)):
                if secret or match["open"] is None:
                    yield Occurrence(match.start(), match.end(), literal(match[0]))
            if secret:
                yield secret
                position = secret.end

    def _pieces(self, passage: Passage) -> Iterable[Passage]:
        """Scanning takes many times a text's size in memory, so a huge one is cut where no secret stands."""
        text, cuts = passage.text, [0]
        if len(text) <= 2 * PIECE_CHARACTERS:
            return [passage]
        for middle in range(PIECE_CHARACTERS, len(text) - PIECE_CHARACTERS, PIECE_CHARACTERS):
            start = max(middle - _OVERLAP_CHARACTERS, 0)
            seam = passage._replace(text=text[start : middle + _OVERLAP_CHARACTERS], name="")
            spans = self._protection.masker(self._scope, Use.SCAN).locate([seam]).get(0, ())
            cut = seam.text.find("\n", middle - start, middle - start + _CONTEXT_CHARACTERS) + 1 or middle - start
            if not any(span.start - _CONTEXT_CHARACTERS < cut < span.end + _CONTEXT_CHARACTERS for span in spans):
                cuts.append(start + cut)
        return (passage._replace(text=text[start:end]) for start, end in pairwise([*cuts, len(text)]))

    def _values(self, values: list[Json], producers: dict[int, str], known_only: bool) -> list[Json]:
        """Masked copies. `producers` has the command or path behind each value that is a tool's result."""
        copies, document = list(map(_copied, values)), structure.Document()
        for at in range(len(copies)):
            document.producer = producers.get(at, "")
            structure.data(document, copies, at, Mode.KNOWN if known_only else Mode.VERBATIM)
        if passages := document.passages:
            document.replace(self._mask(passages).changed)
        return copies

    def _mask(self, passages: Sequence[Passage]) -> Masked:
        # Looking at the files and the vault costs more than masking a short text, and a batch holds thousands.
        if not self._current or time.monotonic() > self._current[1]:
            self._current = self._protection.masker(self._scope, Use.STORAGE), time.monotonic() + _FRESH_SECONDS
        former_labels = self._protection.former_labels
        mended = [each._replace(text=former_labels.mend(each.text)) for each in passages] if former_labels else passages
        masked = self._current[0].mask(mended, self._suffix)
        self.newly_masked.update({each.spelling.secret.value: each.spelling.secret for each in masked.placeholders})
        self.spellings_masked.update(each.spelling.text for each in masked.placeholders)
        if not former_labels:
            return masked
        changed = {at: new.text for at, new in enumerate(mended) if new != passages[at]}
        return dataclasses.replace(masked, changed=changed | masked.changed)


class _AsStored(StorageMasker):
    def __init__(self) -> None:
        self._recent_calls = RecentCalls()

    def hits(self, masked: str) -> list[Hit]:
        return []

    def shows_known_value(self, image: bytes) -> bool:
        return False

    def known_version(self) -> str:
        return ""

    def _mask(self, passages: Sequence[Passage]) -> Masked:
        return Masked({}, [], False)


AS_STORED: StorageMasker = _AsStored()
"""For reading a teammate's rows. Their project's path means nothing on this machine, so no file there is read."""


def _fields_of(holder: Entry | Part) -> dict[str, int]:
    """Each field that holds somebody else's text, and how long it may be."""
    if isinstance(holder, Entry):
        return _ENTRY_FIELDS
    return _CALL_FIELDS if isinstance(holder, ToolCallPart) else _TEXT_FIELDS


def _copied(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list | tuple) else value
