"""A record's two sides as text, with each hit marked on both."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import Struct, structs

from coatcheck.history.records import snapshot
from coatcheck.history.records.reader import HIDDEN, Record
from coatcheck.history.records.snapshot import FieldHit, Path
from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json

_MOST_FIELDS = 500
_CONTEXT_CHARACTERS = 160
_CONTEXT_LINES = 3
_GAP = -1
"""In place of a hit's number: text that is the same on both sides was left out."""


class Mark(NamedTuple):
    text: str
    hit: int


Segments = list[str | Mark]


class ComparedField(Struct):
    path: str
    before: Segments
    after: Segments


class Comparison(Struct):
    record: Record
    """Without its bodies and fields."""
    fields: list[ComparedField]
    with_note: list[str]
    """The fields that changed only by the note about placeholders."""
    before: Segments | None
    after: Segments | None


def compare(record: Record, *, bodies: bool) -> Comparison:
    masked, plain = (record.after, record.before) if record.direction == "mask" else (record.before, record.after)
    places = _by_path(record.hits)
    sides = [_Side(masked, masked, places, None), _Side(plain, masked, places, record.revealed)]
    before, after = sides[::-1] if record.direction == "mask" else sides

    fields, with_note = [], []
    for (path, old), (_, new) in zip(before.strings(), after.strings(), strict=False):
        if path in places:
            fields.append(ComparedField(path, _shortened(old), _shortened(new)))
        elif old != new and record.direction == "mask":
            with_note.append(path)
    return Comparison(
        structs.replace(record, before=None, after=None, fields=[]),
        fields[-_MOST_FIELDS:],
        with_note,
        before.whole() if bodies else None,
        after.whole() if bodies else None,
    )


_Places = dict[str, list[tuple[int, FieldHit]]]


def _by_path(hits: list[FieldHit]) -> _Places:
    places: _Places = defaultdict(list)
    for number, hit in enumerate(hits):
        places[hit.path].append((number, hit))
    return dict(places)


class _Side:
    """Paths and offsets are those of the `masked` document, which has the same shape. `revealed` is None for it."""

    def __init__(self, document: Json, masked: Json, places: _Places, revealed: bool | None) -> None:
        self._document, self._masked, self._places, self._revealed = document, masked, places, revealed

    def strings(self) -> Iterator[tuple[str, Segments]]:
        pairs = zip(snapshot.strings(self._document), snapshot.strings(self._masked), strict=False)
        for (_, text), (path, masked) in pairs:
            yield snapshot.path_text(path), self._marked(text, masked, path)

    def whole(self) -> Segments | None:
        """As indented JSON."""
        if self._document is None:
            return None
        joined: Segments = []
        for is_text, run in groupby(self._json(self._document, self._masked, ()), lambda each: isinstance(each, str)):
            segments: list[Any] = list(run)
            joined += ["".join(segments)] if is_text else segments
        return joined

    def _json(self, value: Json, masked: Json, path: Path) -> Iterator[str | Mark]:
        if isinstance(value, str):
            yield '"'
            for each in self._marked(value, str(masked), path):
                yield _escaped(each) if isinstance(each, str) else Mark(_escaped(each.text), each.hit)
            yield '"'
        elif value and isinstance(value, dict | list):
            is_object, alike = isinstance(value, dict), type(masked) is type(value) and len(masked) == len(value)
            members = zip(_members(value), _members(masked if alike else value), strict=True)
            yield "{" if is_object else "["
            for number, ((key, item), (masked_key, masked_item)) in enumerate(members):
                yield "," * bool(number) + "\n" + "  " * (len(path) + 1)
                if is_object:
                    yield from self._json(key, masked_key, (*path, masked_key, "(key)"))
                    yield ": "
                yield from self._json(item, masked_item, (*path, masked_key))
            yield "\n" + "  " * len(path) + ("}" if is_object else "]")
        else:
            yield jsonio.dumps_text(value)

    def _marked(self, text: str, masked: str, path: Path) -> Segments:
        hits = self._places.get(snapshot.path_text(path), [])
        segments: Segments = []
        position = masked_position = 0
        for order, (number, hit) in enumerate(hits, 1):
            start = position + hit.start - masked_position
            end = start + (hit.end - hit.start if self._revealed is None else self._length(hit))
            # A tool may get the value quoted, and so longer. It then ends where the text after it begins.
            following = masked[hit.end : hits[order][1].start if order < len(hits) else None]
            if order == len(hits) and text.endswith(following):
                end = len(text) - len(following)
            elif not text.startswith(following, end):
                end = max(text.find(following, end), end)
            # The snapshot was cut before this hit; or it is of another field whose path reads the same.
            if hit.end > len(masked) or not position <= start < end <= len(text):
                break
            segments += text[position:start], Mark(text[start:end], number)
            position, masked_position = end, hit.end
        return [*segments, text[position:]]

    def _length(self, hit: FieldHit) -> int:
        return hit.length if self._revealed else len(HIDDEN)


def _members(value: Json) -> Iterator[tuple[Any, Json]]:
    return iter(value.items()) if isinstance(value, dict) else enumerate(value)


def _escaped(text: str) -> str:
    return jsonio.dumps_text(text)[1:-1]


def _shortened(segments: Segments) -> Segments:
    """Keeps a few lines around each hit."""
    kept: Segments = []
    for number, each in enumerate(segments):
        if isinstance(each, Mark):
            kept.append(each)
            continue
        head = "\n".join(each[:_CONTEXT_CHARACTERS].split("\n")[:_CONTEXT_LINES]) if number else ""
        tail = "\n".join(each[-_CONTEXT_CHARACTERS:].split("\n")[-_CONTEXT_LINES:]) * (number < len(segments) - 1)
        left_out = each[len(head) : len(each) - len(tail)]
        is_long = len(left_out) > _CONTEXT_CHARACTERS or left_out.count("\n") > _CONTEXT_LINES
        kept += [head, Mark("", _GAP), tail] if is_long else [each]
    return kept
