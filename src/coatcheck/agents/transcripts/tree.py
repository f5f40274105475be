"""Rows that name their parent, where going back and typing again starts a branch."""

from array import array

from coatcheck.agents.transcripts.outline import EntrySlot

ROOT = -1
_BARE, _FOLLOWS, _FORKS = range(3)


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
        """Each row's own entry, or else that of its nearest ancestor with one."""

    @property
    def last(self) -> int:
        return len(self._parents) - 1

    def number(self, row_id: str) -> int:
        """A row that is not there, as after a broken line, is taken to be the last one."""
        return self._numbers.get(hash(row_id), self.last)

    def has(self, row_id: str, stamp: int) -> bool:
        number = self._numbers.get(hash(row_id))
        return number is not None and self._stamps[number] == stamp

    def add(self, row_id: str, parent: int, stamp: int = 0) -> None:
        self._numbers[hash(row_id)] = len(self._parents)
        self._parents.append(parent)
        self._stamps.append(stamp)
        self._kinds.append(_BARE)
        self._slots.append(None if parent == ROOT else self._slots[parent])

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
