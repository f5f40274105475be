"""The recording worker: a thread that writes history, so that no request waits for the store.

How it works:

- The gateway reports each exchange twice, when its request leaves and when its reply has ended. Drivers add
  annotations. Each call only appends to the `Backlog`, which is bounded, and wakes the thread.
- The thread hands the backlog, in order, to its writer: a `Recorder` for the local file, or a `Spooler` for a team's
  server. The writer is opened on first use, so an agent starts without waiting for the store.
- After a second with nothing to write, the thread does upkeep: scrubbing, trimming and indexing. It goes in short
  steps, and stops as soon as there is something to write. A long scrub goes on in shares, with a rest after each.
- On closing, the thread writes all that waits and gives upkeep a few seconds. What is left stays scheduled in the
  store, for the next process, and the user is told.
- Recording fails open. An exchange that cannot be written is counted, and each cause is warned of once. An agent
  resends its conversation with each request, so the next one makes up for the messages.
"""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Protocol

from coatcheck.history.recording.annotations import Annotated, Annotation
from coatcheck.history.recording.backlog import Backlog, Job
from coatcheck.history.scrubbing import PENDING_NOTICE
from coatcheck.model import allocator
from coatcheck.model.errors import describe
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Project, SessionRef

RESTING_SECONDS = 5.0
"""Between two shares of a scrub that is pending."""
# Threads take turns, so recording at once would slow the sending of the very request that is recorded.
_HEAD_START_SECONDS = 0.03
_IDLE_SECONDS = 1.0
_UPKEEP_AT_EXIT_SECONDS = 3.0


class Writer(Protocol):
    """A `Recorder`, or for a server a `Spooler`."""

    def begin(self, exchange: Exchange) -> None: ...
    def finish(self, exchange: Exchange) -> None: ...
    def annotate(self, session: SessionRef, annotation: Annotation) -> None: ...
    def schedule_scrub(self, project: Project) -> None: ...
    def count_lost(self, exchanges: int) -> None: ...
    def upkeep_step(self) -> bool: ...
    def prepare_to_close(self) -> None: ...
    def close(self) -> None: ...

    @property
    def is_scrub_pending(self) -> bool: ...


class RecordingWorker:
    """The queue and the thread between the gateway and a `Writer`. Its methods return at once, except `close`."""

    def __init__(self, open_writer: Callable[[], Writer], notify: Callable[[str], None]) -> None:
        self._open_writer, self._notify = open_writer, notify
        self._writer: Writer | None = None
        self._jobs = Backlog()
        self._learned: set[Project] = set()
        self._wake, self._closing = threading.Event(), threading.Event()
        # Each count has one thread that raises it: `_dropped` the caller's, and the others this worker's.
        self._dropped = self._dropped_and_counted = self._lost = self._lost_and_saved = 0
        self._causes: set[str] = set()
        self._needs_upkeep = self._is_resting = False
        self._thread = threading.Thread(target=self._run, name="coatcheck-recorder", daemon=True)
        self._thread.start()

    def begin(self, exchange: Exchange) -> None:
        # `finish` makes up for a beginning that found no room.
        if not self._jobs.is_half_full:
            self._queue(exchange, finished=False)

    def finish(self, exchange: Exchange) -> None:
        # An agent that is told to use HTTP, not a WebSocket, does so at once: nothing has failed.
        if exchange.request is None and exchange.http_status == HTTPStatus.UPGRADE_REQUIRED:
            return
        self._queue(exchange, finished=True)

    def annotate(self, session: SessionRef, annotation: Annotation) -> None:
        """Adds what the wire does not show, after the exchanges that came before it."""
        self._jobs.put(Annotated(session, annotation))
        self._wake.set()

    def learned(self, project: Project) -> None:
        """The project's stored text is to be masked again."""
        self._learned.add(project)
        self.request_upkeep()

    def request_upkeep(self) -> None:
        self._needs_upkeep = True
        self._wake.set()

    def close(self) -> None:
        """Writes what is waiting."""
        self._closing.set()
        self._wake.set()
        self._thread.join()
        if self._is_resting:
            self._notify(PENDING_NOTICE)
        if self._lost:
            self._notify(f"{self._lost} of the requests could not be recorded. Masking was not affected.")

    def _queue(self, exchange: Exchange, *, finished: bool) -> None:
        self._dropped += self._jobs.put(Job(exchange, finished))
        self._wake.set()

    def _run(self) -> None:
        while not self._closing.is_set():
            self._wake.wait(_IDLE_SECONDS if self._needs_upkeep else RESTING_SECONDS if self._is_resting else None)
            is_idle = not self._wake.is_set()
            has_rested = is_idle and not self._needs_upkeep
            if not is_idle:
                self._closing.wait(_HEAD_START_SECONDS)
            self._wake.clear()
            self._record_waiting()
            while is_idle and not self._wake.is_set() and self._upkeep_step():
                pass
            if has_rested:
                # A scrub may go on long after the gateway has last given memory back.
                allocator.trim()
        self._record_waiting()
        if self._writer:
            self._writer.prepare_to_close()
        self._needs_upkeep |= self._is_resting
        deadline = time.monotonic() + _UPKEEP_AT_EXIT_SECONDS
        while (self._needs_upkeep or self._learned) and self._upkeep_step() and time.monotonic() < deadline:
            pass
        if self._writer:
            self._writer.close()

    def _record_waiting(self) -> None:
        while job := self._jobs.take():
            if isinstance(job, Annotated):
                self._annotate(job)
                continue
            started = time.monotonic()
            try:
                writer = self._ready_writer()
                (writer.finish if job.finished else writer.begin)(job.exchange)
                self._needs_upkeep = True
            except Exception as error:
                self._lost += job.finished
                self._warn(describe(error))
                if self._closing.is_set() and time.monotonic() - started > _IDLE_SECONDS:
                    # Each of the rest would wait as long for the same lock.
                    self._lost += sum(isinstance(rest, Job) and rest.finished for rest in iter(self._jobs.take, None))
                    self._needs_upkeep = False
        if dropped := self._dropped - self._dropped_and_counted:
            self._dropped_and_counted += dropped
            self._lost += dropped
            self._warn("requests came faster than they could be written")

    def _annotate(self, job: Annotated) -> None:
        try:
            self._ready_writer().annotate(job.session, job.annotation)
        except Exception as error:
            self._warn(describe(error))

    def _upkeep_step(self) -> bool:
        """One short step of scrubbing or trimming. True if there is more. What fails is tried after the next write."""
        try:
            writer = self._ready_writer()
            self._needs_upkeep = writer.upkeep_step() or bool(self._learned)
            self._is_resting = writer.is_scrub_pending
        except Exception as error:
            self._needs_upkeep = self._is_resting = False
            self._warn(describe(error))
        return self._needs_upkeep

    def _ready_writer(self) -> Writer:
        writer = self._writer = self._writer or self._open_writer()
        while self._learned:
            project = self._learned.pop()
            try:
                writer.schedule_scrub(project)
            except Exception:
                self._learned.add(project)
                raise
        if lost := self._lost - self._lost_and_saved:
            writer.count_lost(lost)
            self._lost_and_saved += lost
        return writer

    def _warn(self, cause: str) -> None:
        if cause not in self._causes:
            self._causes.add(cause)
            self._notify(f"warning: history is not being recorded in full: {cause}")
