"""Remembering which texts have been met, for as long as a gateway runs."""

from array import array
from collections.abc import Iterable


class SeenTexts:
    """Holds only their hashes, in one block of memory.

    A set would keep a small object for each, scattered among those of the sessions that brought them, and so keep the
    memory of those sessions from going back to the system.
    """

    def __init__(self) -> None:
        self._hashes = array("q")

    def add(self, texts: Iterable[str]) -> list[str]:
        """Returns those that are new, in order."""
        by_hash = {hash(text): text for text in texts}
        unseen = by_hash.keys() - self._hashes if by_hash else set()
        self._hashes.extend(unseen)
        return [text for number, text in by_hash.items() if number in unseen] if unseen else []
