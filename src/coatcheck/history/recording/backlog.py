"""What waits in memory for the recording thread."""

import mmap
import threading
from collections import deque
from dataclasses import dataclass, replace

from coatcheck.history.recording.annotations import Annotated
from coatcheck.model import jsonio
from coatcheck.model.exchange import Exchange
from coatcheck.model.limits import MIB
from coatcheck.model.sessions import Purpose

MOST_WAITING = 2048
MOST_WAITING_BYTES = 64 * MIB
_MOST_PARSED = 4


@dataclass(slots=True, eq=False)
class Job:
    """The beginning of an exchange, or its end."""

    exchange: Exchange
    finished: bool
    packed_request: mmap.mmap | None = None

    def pack(self) -> None:
        """Takes the request out of the heap, which seldom shrinks again once many requests have waited in it."""
        data = jsonio.dumps(self.exchange.request)
        self.packed_request = mmap.mmap(-1, len(data), mmap.MAP_PRIVATE)
        self.packed_request.write(data)
        self.exchange = replace(self.exchange, request=None)

    def unpack(self) -> None:
        if self.packed_request is not None:
            self.exchange.request, self.packed_request = jsonio.loads(self.packed_request[:]), None


class Backlog:
    """The worker's queue. Waiting requests stay in memory, so their bytes are bounded as well as their number."""

    def __init__(self) -> None:
        self._jobs: deque[Job | Annotated] = deque()
        self._bytes = 0
        self._begun: set[int] = set()
        self._lock = threading.Lock()

    @property
    def is_half_full(self) -> bool:
        return len(self._jobs) >= MOST_WAITING // 2 or self._bytes >= MOST_WAITING_BYTES // 2

    def put(self, job: Job | Annotated) -> int:
        """Returns how many finished exchanges found no room.

        A turn's request holds all the messages of the earlier ones in its session, so those make way first.
        """
        with self._lock:
            if isinstance(job, Job) and self._stands_alone(job) and len(self._jobs) >= _MOST_PARSED:
                job.pack()
            size, dropped = _size(job), 0
            for earlier in self._superseded_by(job) if not self._has_room(size) else ():
                self._remove(earlier)
                dropped += earlier.finished
                if self._has_room(size):
                    break
            if not self._has_room(size):
                return dropped + (isinstance(job, Job) and job.finished)
            self._jobs.append(job)
            self._bytes += size
            return dropped

    def take(self) -> Job | Annotated | None:
        with self._lock:
            job = self._remove(self._jobs[0]) if self._jobs else None
        if isinstance(job, Job):
            job.unpack()
        return job

    def _stands_alone(self, job: Job) -> bool:
        """True for an end with no beginning ahead of it. It takes the place of one that is the last to wait."""
        key = id(job.exchange)
        if not job.finished:
            self._begun.add(key)
            return False
        has_begun, last = key in self._begun, self._jobs[-1] if self._jobs else None
        self._begun.discard(key)
        if isinstance(last, Job) and last.exchange is job.exchange and not last.finished:
            self._remove(last)
            has_begun = False
        return not has_begun

    def _has_room(self, size: int) -> bool:
        return len(self._jobs) < MOST_WAITING and (not self._bytes or self._bytes + size <= MOST_WAITING_BYTES)

    def _superseded_by(self, job: Job | Annotated) -> list[Job]:
        if not (isinstance(job, Job) and job.exchange.purpose == Purpose.TURN and job.exchange.request_bytes):
            return []
        session_id = job.exchange.session.id
        return [old for old in self._jobs if isinstance(old, Job) and old.exchange.session.id == session_id]

    def _remove(self, job: Job | Annotated) -> Job | Annotated:
        self._jobs.remove(job)
        self._bytes -= _size(job)
        return job


def _size(job: Job | Annotated) -> int:
    return job.exchange.request_bytes if isinstance(job, Job) else 0
