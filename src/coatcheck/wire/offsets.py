"""Moving a citation's offsets between a masked text and the same text with its values in place."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from coatcheck.masking.placeholders import Issued
from coatcheck.model.jsonio import JsonObject


class _Swap(NamedTuple):
    """A span of one text, and the length of what stands for it in the other."""

    start: int
    end: int
    length: int


class Offsets:
    """Maps offsets into one text to offsets into the other."""

    def __init__(self, swaps: list[_Swap]) -> None:
        self._swaps = swaps

    @classmethod
    def between(
        cls, masked: str, edits: Iterable[tuple[int, int, str]], measure: Callable[[str], int] = len
    ) -> "Offsets":
        """From `masked` to what the edits make of it. `measure` gives a text's length in the offsets' unit."""
        swaps, position, measured = [], 0, 0
        for start, end, value in edits:
            begins = measured + measure(masked[position:start])
            position, measured = end, begins + measure(masked[start:end])
            swaps.append(_Swap(begins, measured, measure(value)))
        return cls(swaps)

    @classmethod
    def to_original(cls, masked: str, issued: Issued) -> "Offsets":
        """From a text as the provider gets it to the text as the agent sent it."""
        return cls.between(masked, ((start, end, each.spelling.text) for start, end, each in issued.find(masked)))

    def reversed(self) -> "Offsets":
        swaps, shift = [], 0
        for start, end, length in self._swaps:
            swaps.append(_Swap(start + shift, start + shift + length, end - start))
            shift += length - (end - start)
        return Offsets(swaps)

    def shift(self, citation: JsonObject, start_key: str, end_key: str) -> None:
        """A span that cuts a placeholder grows to hold all of what stands for it."""
        for key in (start_key, end_key):
            if isinstance(citation.get(key), int):
                citation[key] = self._moved(citation[key], is_end=key == end_key)

    def _moved(self, offset: int, *, is_end: bool) -> int:
        shift = 0
        for start, end, length in self._swaps:
            if offset <= start:
                break
            if offset < end:
                return start + shift + (length if is_end else 0)
            shift += length - (end - start)
        return offset + shift
