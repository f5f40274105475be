"""Holding a stream's events while a tool call is unfinished, for APIs whose clients expect blocks in order."""

from collections.abc import Hashable, Iterable

from coatcheck.model.jsonio import JsonObject


class Hold:
    def __init__(self) -> None:
        self.open: dict[Hashable, list[JsonObject]] = {}
        """The events of each unfinished call."""
        self._queue: list[JsonObject] = []
        self._dropped: set[int] = set()

    def add(self, event: JsonObject, call: Hashable) -> None:
        self._queue.append(event)
        if call in self.open:
            self.open[call].append(event)

    def drop(self, events: Iterable[JsonObject]) -> None:
        self._dropped.update(map(id, events))

    def abandon(self) -> None:
        """The unfinished calls never reach the agent."""
        for events in self.open.values():
            self.drop(events)
        self.open.clear()

    def release(self) -> list[JsonObject]:
        if self.open:
            return []
        ready = [event for event in self._queue if id(event) not in self._dropped]
        self._queue, self._dropped = [], set()
        return ready
