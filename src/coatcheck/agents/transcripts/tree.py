"""Rows that name their parent, where going back and typing again starts a branch."""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TypeVar

from coatcheck.agents.transcripts.outline import EntrySlot

T = TypeVar("T")

ROOT = -1
_BARE, _FOLLOWS, _FORKS = range(3)
_ROWS_SEARCHED_AHEAD = 2000


def parents_first(
    rows: Iterator[T], ids_of: Callable[[T], tuple[str, str]], is_taken: Callable[[str], bool]
) -> Iterator[T]:
    """The rows in their order, except that a parent which was written late comes just before its first child.

    `ids_of` gives a row's own id and its parent's. `is_taken` tells whether a row of this id was yielded.
    """
    numbered = enumerate(rows)
    ahead = OrderedDict[int, T]()
    numbers: dict[str, int] = {}

    def look_for(row_id: str) -> T | None:
        while row_id not in numbers and len(ahead) < _ROWS_SEARCHED_AHEAD and (read := next(numbered, None)):
            ahead[read[0]] = read[1]
            numbers.setdefault(ids_of(read[1])[0], read[0])
        return ahead.pop(numbers.pop(row_id, -1), None)

    while first := (ahead.popitem(last=False) if ahead else next(numbered, None)):
        line = [first[1]]
        if numbers:
            numbers.pop(ids_of(first[1])[0], None)
        while (parent := ids_of(line[-1])[1]) and not is_taken(parent) and (late := look_for(parent)) is not None:
            line.append(late)
        yield from reversed(line)


class Tree:
    """Rows are numbered as they are added, and a parent always comes before its children.

    A large session has a million rows, so ids are kept as hashes and the rest in arrays.
    """

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self._parents = array("q")
        self._stamps = array("q")
        self._kinds = bytearray()
        self._slots: list[EntrySlot | None] = []

    @property
    def last(self) -> int:
        return len(self._parents) - 1

    def number(self, row_id: str) -> int:
        """A row that is not there, as after a broken line, is taken to be the last one."""
        return self._numbers.get(hash(row_id), self.last)

    def __contains__(self, row_id: str) -> bool:
        return hash(row_id) in self._numbers

    def entry_at(self, number: int) -> EntrySlot | None:
        """The row's own entry, or else that of its nearest ancestor with one."""
        return None if number == ROOT else self._slots[number]

    def has(self, row_id: str, stamp: int) -> bool:
        number = self._numbers.get(hash(row_id))
        return number is not None and self._stamps[number] == stamp

    def add(self, row_id: str, parent: int, stamp: int = 0) -> None:
        self._numbers[hash(row_id)] = len(self._parents)
        self._parents.append(parent)
        self._stamps.append(stamp)
        self._kinds.append(_BARE)
        self._slots.append(self.entry_at(parent))

    def attach(self, slot: EntrySlot, *, forks: bool) -> None:
        """The last row belongs to this entry.

        Unless it `forks`, an entry beside the live path shares the fate of its parent, as parallel tool results do.
        """
        above = self._slots[-1]
        if above and len(slot.places) == 1:
            slot.parent_id = above.id
        self._slots[-1] = slot
        self._kinds[-1] = _FORKS if forks else _FOLLOWS

    def mark_abandoned(self, leaf: int) -> None:
        for slot, kind in zip(self._slots, self._kinds, strict=True):
            if slot and kind == _FORKS:
                slot.abandoned = True
        while leaf != ROOT:
            if slot := self._slots[leaf]:
                slot.abandoned = False
            leaf = self._parents[leaf]
        for slot, kind, parent in zip(self._slots, self._kinds, self._parents, strict=True):
            if slot and kind == _FOLLOWS and parent != ROOT and (above := self._slots[parent]):
                slot.abandoned = above.abandoned
