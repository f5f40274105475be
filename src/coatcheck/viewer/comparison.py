"""A record's two sides as text, with each hit marked on both."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import Struct, structs

from coatcheck.history.records import snapshot
from coatcheck.history.records.reader import Record
from coatcheck.history.records.sides import HIDDEN, members, note_in, paired_texts
from coatcheck.history.records.snapshot import FieldHit, Path, path_text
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
    """The hits are numbered through the record's `hits` and then its `unmasked`."""

    record: Record
    """Without its bodies and fields."""
    fields: list[ComparedField]
    with_note: list[str]
    """The fields to which the note about placeholders was added."""
    before: Segments | None
    after: Segments | None


def compare(record: Record, *, bodies: bool) -> Comparison:
    masks = record.direction == "mask"
    far, near = (record.after, record.before) if masks else (record.before, record.after)
    places, added = _by_path([*record.hits, *record.unmasked]), note_in(far) if masks else None
    far_side, near_side = _Side(places, None, None), _Side(places, record.revealed, added)

    texts = [(each.path, each.before, each.after) for each in record.fields if each.path.startswith(snapshot.HEAD)]
    texts += [(path_text(path), ours, theirs) for path, ours, theirs in paired_texts(near, far, added)]
    fields = []
    for path, ours, theirs in (each for each in texts if each[0] in places):
        pair = _shortened(near_side.marked(ours, theirs, path)), _shortened(far_side.marked(theirs, theirs, path))
        fields.append(ComparedField(path, *(pair if masks else pair[::-1])))
    whole = (near_side.whole(near, far), far_side.whole(far, far)) if bodies else (None, None)
    return Comparison(
        structs.replace(record, before=None, after=None, fields=[]),
        fields[-_MOST_FIELDS:],
        [path_text(path) for path, text in snapshot.strings(far) if added and text.endswith(added)],
        *(whole if masks else whole[::-1]),
    )


_Places = dict[str, list[tuple[int, FieldHit]]]


def _by_path(hits: list[FieldHit]) -> _Places:
    places: _Places = defaultdict(list)
    for number, hit in sorted(enumerate(hits), key=lambda each: each[1].start):
        places[hit.path].append((number, hit))
    return dict(places)


class _Side:
    """Marks the hits on one side. Their paths and offsets are those of the far side, the provider's.

    `revealed` is None for the far side itself. With a `note`, this side lacks what holds only that.
    """

    def __init__(self, places: _Places, revealed: bool | None, note: str | None) -> None:
        self._places, self._revealed, self._note = places, revealed, note

    def whole(self, document: Json, far: Json) -> Segments | None:
        """As indented JSON."""
        if document is None:
            return None
        joined: Segments = []
        for is_text, run in groupby(self._json(document, far, ()), lambda each: isinstance(each, str)):
            segments: list[Any] = list(run)
            joined += ["".join(segments)] if is_text else segments
        return joined

    def _json(self, value: Json, far: Json, path: Path) -> Iterator[str | Mark]:
        if isinstance(value, str):
            yield '"'
            for each in self.marked(value, str(far), path_text(path)):
                yield _escaped(each) if isinstance(each, str) else Mark(_escaped(each.text), each.hit)
            yield '"'
        elif value and isinstance(value, dict | list):
            is_object, own = isinstance(value, dict), members(value, None)
            theirs = members(far, self._note) if type(far) is type(value) else []
            pairs = zip(own, theirs if len(theirs) == len(own) else own, strict=True)
            yield "{" if is_object else "["
            for number, ((key, item), (far_key, far_item)) in enumerate(pairs):
                yield "," * bool(number) + "\n" + "  " * (len(path) + 1)
                if is_object:
                    yield from self._json(key, far_key, (*path, far_key, "(key)"))
                    yield ": "
                yield from self._json(item, far_item, (*path, far_key))
            yield "\n" + "  " * len(path) + ("}" if is_object else "]")
        else:
            yield jsonio.dumps_text(value)

    def marked(self, text: str, far: str, path: str) -> Segments:
        hits = self._places.get(path, [])
        far = far.removesuffix(f"\n\n{self._note}") if self._note else far
        segments: Segments = []
        position = far_position = 0
        for order, (number, hit) in enumerate(hits, 1):
            start = position + hit.start - far_position
            end = start + (hit.end - hit.start if self._revealed is None else self._length(hit))
            # A tool may get the value quoted, and so longer. It then ends where the text after it begins.
            following = far[hit.end : hits[order][1].start if order < len(hits) else None]
            if order == len(hits) and text.endswith(following):
                end = len(text) - len(following)
            elif not text.startswith(following, end):
                end = max(text.find(following, end), end)
            # The snapshot was cut before this hit; or it is of another field whose path reads the same.
            if hit.end > len(far) or not position <= start < end <= len(text):
                break
            segments += text[position:start], Mark(text[start:end], number)
            position, far_position = end, hit.end
        return [*segments, text[position:]]

    def _length(self, hit: FieldHit) -> int:
        return hit.length if self._revealed else len(HIDDEN)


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
