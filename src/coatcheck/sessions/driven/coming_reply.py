"""A reply while it streams, for showing before history has it.

An agent gives it with real values. The rules cannot judge half a text, and would learn half a secret from it. So each
value that the gateway can have restored goes back to its placeholder, and a tail that may begin one is held.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

LONGEST_SHOWN = 100_000


@dataclass(frozen=True, slots=True, repr=False)
class ComingReply:
    """The text of a reply, as far as it has come."""

    since: float = 0.0
    """When it was asked for. Once history has a later reply, this one is there too."""
    text: str = ""
    is_whole: bool = False

    def extended(self, piece: str, since: float) -> "ComingReply":
        earlier = self.text if since == self.since else ""
        return ComingReply(since, earlier + piece[: LONGEST_SHOWN - len(earlier)])

    def completed(self) -> "ComingReply":
        return replace(self, is_whole=len(self.text) < LONGEST_SHOWN)

    def masked(self, placeholders: Mapping[str, str]) -> str:
        """`placeholders` gives one for each real spelling."""
        text, shown, at = self.text, [], 0
        cut = min((_unfinished_from(text, value) for value in placeholders if not self.is_whole), default=len(text))
        for start, end, value in sorted(_occurrences(text, placeholders), key=lambda span: (span[0], -span[1])):
            if start < cut and end > at:
                shown += [text[at:start], placeholders[value]]
                at = end
        return "".join([*shown, text[at:cut]])


def _occurrences(text: str, values: Mapping[str, str]) -> Iterator[tuple[int, int, str]]:
    for value in values:
        start = -1
        while (start := text.find(value, start + 1)) >= 0:
            yield start, start + len(value), value


def _unfinished_from(text: str, value: str) -> int:
    start = max(len(text) - len(value), -1)
    while (start := text.find(value[0], start + 1)) >= 0:
        if value.startswith(text[start:]):
            return start
    return len(text)
