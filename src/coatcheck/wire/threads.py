"""What is remembered of conversations that the provider keeps, whose requests hold only the newest messages."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from coatcheck.model.jsonio import Json

_KEPT = 1000


@dataclass(slots=True, repr=False)
class Thread:
    """A kept conversation, as it stands after one reply."""

    has_note: bool
    producers: dict[str, str] = field(default_factory=dict)
    """For each call of that reply, by its id."""


class Threads:
    """The latest threads of one gateway, in memory, by the id that a request continues them with."""

    def __init__(self) -> None:
        self._threads: OrderedDict[str, Thread] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, thread_id: Json) -> Thread | None:
        with self._lock:
            return self._threads.get(thread_id) if isinstance(thread_id, str) else None

    def remember(self, thread_id: Json, thread: Thread) -> None:
        if not (thread_id and isinstance(thread_id, str)):
            return
        with self._lock:
            self._threads[thread_id] = thread
            self._threads.move_to_end(thread_id)
            if len(self._threads) > _KEPT:
                self._threads.popitem(last=False)
