"""A session without its bodies: small enough to hold whole, and enough to load any entry from."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from msgspec import Struct

from coatcheck.agents.transcripts.lines import Span, SpanReader, open_plain, read_lines
from coatcheck.agents.transcripts.rows import RowDecoder, whole_row
from coatcheck.model.entries import Entry, Part, Role, SideUsage, Usage
from coatcheck.model.jsonio import Json, JsonObject

Fetch: TypeAlias = Callable[[Any], JsonObject]
"""Gives the row at a place, or an empty one if it is gone."""

_TYPE_NAME = re.compile(r"[\w$./:-]{1,60}", re.ASCII)
_MAX_UNKNOWN_TYPES = 30
_MAX_ROWS_JOINED = 256
_SPAN_FACTOR = 2**32
_FILE_FACTOR = 2**48


class EntrySlot(Struct, gc=False, eq=False):
    """An entry, but for its parts."""

    role: Role
    id: str
    time: float | None
    turn_id: str | None
    places: tuple[Hashable, ...] = ()
    """Where its rows are stored. Places of one session sort in the order that is quickest to read."""
    size: int = 0
    call_ids: tuple[str, ...] = ()
    """Of its calls or results, in order."""
    parent_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    side_usage: tuple[SideUsage, ...] = ()
    error: str | None = None
    injected: bool = False
    """All of its text came from the agent."""
    compaction: bool = False
    abandoned: bool = False

    @property
    def is_full(self) -> bool:
        """Rows that would join it start another entry instead, since an entry is loaded whole."""
        return len(self.places) >= _MAX_ROWS_JOINED

    def hold(self, place: Hashable, size: int) -> None:
        self.places += (place,)
        self.size += size

    def hold_span(self, span: Span) -> None:
        """One number takes a quarter of the memory of a pair, and a session may have a million."""
        self.hold(span[0] * _SPAN_FACTOR + span[1], span[1])

    def clear(self) -> None:
        self.places, self.size, self.call_ids = (), 0, ()


class Outline(ABC):
    """Each format fills one in as it skims, and says how rows become parts."""

    def __init__(self) -> None:
        self.slots: list[EntrySlot] = []
        self.parent_native_id: str | None = None
        self.parent_call_id: str | None = None
        self.folder: str | None = None
        self.version: str | None = None
        self.title = ""
        self.started_at: float | None = None
        self.broken_rows = 0
        self.unknown_rows: Counter[str] = Counter()
        self.turn_id: str | None = None
        self.tool_names: dict[str, str] = {}
        self._uses: dict[str, int] = {}
        self._last_call_id = ""

    @abstractmethod
    def open(self) -> AbstractContextManager[Fetch]: ...

    @abstractmethod
    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]: ...

    def add(self, role: Role, native_id: str, time: float | None) -> EntrySlot:
        uses = self._uses[native_id] = self._uses.get(native_id, 0) + 1
        slot = EntrySlot(role, native_id if uses == 1 else f"{native_id}#{uses}", time, self.turn_id)
        self.slots.append(slot)
        return slot

    def add_call(self, slot: EntrySlot, call_id: str, name: str) -> None:
        self._last_call_id = call_id or f"{slot.id}:{len(slot.call_ids)}"
        self.tool_names[self._last_call_id] = name
        slot.call_ids += (self._last_call_id,)

    def add_result(self, slot: EntrySlot, call_id: str) -> None:
        """A result that names no call answers the last one."""
        is_last = call_id in ("", self._last_call_id)
        slot.call_ids += ((self._last_call_id or slot.id) if is_last else call_id,)

    def count_unknown(self, kind: Json) -> None:
        named = isinstance(kind, str) and _TYPE_NAME.fullmatch(kind)
        fits = named and (kind in self.unknown_rows or len(self.unknown_rows) < _MAX_UNKNOWN_TYPES)
        self.unknown_rows[kind if fits else "other"] += 1

    def link_in_order(self) -> None:
        """Give each entry its parent, in a format that only appends and rewinds."""
        previous = previous_live = None
        for slot in self.slots:
            slot.parent_id = previous if slot.abandoned else previous_live
            previous = slot.id
            if not slot.abandoned:
                previous_live = slot.id

    def rows_for(self, slots: Sequence[EntrySlot], fetch: Fetch) -> dict[Hashable, JsonObject]:
        places: set[Any] = {place for slot in slots for place in slot.places}
        return {place: fetch(place) for place in sorted(places)}

    def entry(self, slot: EntrySlot, rows: dict[Hashable, JsonObject]) -> Entry:
        return Entry(
            role=slot.role,
            parts=self.parts(slot, [rows[place] for place in slot.places]),
            time=slot.time,
            native_id=slot.id,
            native_parent_id=slot.parent_id,
            native_turn_id=slot.turn_id,
            model=slot.model,
            usage=slot.usage,
            side_usage=slot.side_usage if slot.usage else (),
            error=slot.error,
            compaction=slot.compaction,
            abandoned=slot.abandoned,
        )


class FileOutline(Outline):
    """Of a session that is one file, or several in a row, in which a place is a span."""

    def __init__(self, paths: Sequence[Path], decode_body: RowDecoder = whole_row) -> None:
        super().__init__()
        self._paths = paths
        self._decode_body = decode_body

    def skim(self, decode: RowDecoder) -> Iterator[tuple[str, Span, JsonObject]]:
        """Each row, with an id to use if it has none."""
        number = 0
        for file_number, path in enumerate(self._paths):
            for offset, line in read_lines(path):
                number += 1
                if (row := decode(line)) is None:
                    self.broken_rows += 1
                else:
                    yield f"row-{number}", (file_number * _FILE_FACTOR + offset, len(line)), row

    @contextmanager
    def open(self) -> Iterator[Fetch]:
        with ExitStack() as files:
            reader, opened = None, 0

            def fetch(place: int) -> JsonObject:
                nonlocal reader, opened
                start, length = divmod(place, _SPAN_FACTOR)
                file_number, offset = divmod(start, _FILE_FACTOR)
                if not (reader and opened == file_number and reader.reaches(offset)):
                    files.close()
                    reader, opened = SpanReader(files.enter_context(open_plain(self._paths[file_number]))), file_number
                return self._decode_body(reader.read(offset, length)) or {}

            yield fetch
