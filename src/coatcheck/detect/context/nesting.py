"""What keeps the reading of lists and tables linear."""

_LONG_READING = 512
_DEEPEST_NESTING = 8


class Nesting:
    """The long lists and tables that have been read past a position.

    Each item may begin a list of all those after it. No real text nests so, and reading it would take quadratic time.
    """

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._ends: list[int] = []
        self._last_start = 0

    def add(self, start: int, end: int) -> None:
        # A header's columns count as one.
        if end - start > _LONG_READING and not (self._ends and self._is_header(self._last_start, start, end)):
            self._ends.append(end)
            self._last_start = start

    def is_too_deep(self, position: int) -> bool:
        if len(self._ends) >= _DEEPEST_NESTING:
            self._ends = [end for end in self._ends if end > position]
        return len(self._ends) >= _DEEPEST_NESTING

    def _is_header(self, earlier: int, start: int, end: int) -> bool:
        return earlier < start < self._text.find(b"\n", earlier, min(end, earlier + 4096))
