"""Rows that name their parent, where going back and typing again starts a branch."""

from coatcheck.agents.transcripts.outline import Slot

ROOT = -1


class Tree:
    """Rows are numbered as they are added, and a parent always comes before its children."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._parents: list[int] = []
        self._slots: list[Slot | None] = []
        """Each row's own entry, or else that of its nearest ancestor with one."""
        self._own: list[tuple[int, Slot, bool]] = []

    @property
    def last(self) -> int:
        return len(self._parents) - 1

    def number(self, row_id: str) -> int:
        """A row that is not there, as after a broken line, is taken to be the last one."""
        return self._numbers.get(row_id, self.last)

    def slot_at(self, row_id: str) -> Slot | None:
        return self._slots[self._numbers[row_id]] if row_id in self._numbers else None

    def add(self, row_id: str, parent: int) -> None:
        self._parents.append(parent)
        self._slots.append(None if parent == ROOT else self._slots[parent])
        self._numbers[row_id] = self.last

    def attach(self, slot: Slot, *, forks: bool) -> None:
        """The last row belongs to this entry.

        Unless it `forks`, an entry beside the live path shares the fate of its parent, as parallel tool results do.
        """
        above = self._slots[-1]
        if above and above is not slot and len(slot.places) <= 1:
            slot.parent_id = above.id
        self._slots[-1] = slot
        self._own.append((self.last, slot, forks))

    def mark_abandoned(self, leaf: int) -> None:
        on_path = bytearray(len(self._parents))
        while leaf != ROOT:
            on_path[leaf] = True
            leaf = self._parents[leaf]
        live = {slot.id for number, slot, _ in self._own if on_path[number]}
        abandoned: set[str | None] = set()
        for _, slot, forks in self._own:
            if slot.id not in live and (forks or slot.parent_id in abandoned):
                slot.abandoned = True
                abandoned.add(slot.id)
