"""Recording on a thread of its own. It fails open: whatever goes wrong is a counted warning."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING

from coatcheck.model import jsonio
from coatcheck.model.errors import describe
from coatcheck.model.exchange import Exchange
from coatcheck.model.limits import MIB
from coatcheck.model.sessions import Project, SessionRef

if TYPE_CHECKING:
    from coatcheck.history.recording.recorder import Recorder
    from coatcheck.history.writer import SessionWriter

MOST_WAITING = 2048
_MOST_WAITING_BYTES = 256 * MIB
_LEAST_ROOM = 8

# This thread shares the interpreter's lock with the gateway, so it waits for a pause, but not for long.
_PAUSE_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 0.5
_IDLE_SECONDS = 1.0
_CHORES_AT_EXIT_SECONDS = 3.0


@dataclass(slots=True)
class _Job:
    exchange: Exchange
    finished: bool
    queued_at: float


@dataclass(slots=True)
class _Annotation:
    session: SessionRef
    change: Callable[["SessionWriter"], None]


class RecordingWorker:
    """An `ExchangeSink`."""

    def __init__(self, open_recorder: Callable[[], "Recorder"], notify: Callable[[str], None]) -> None:
        self._open_recorder, self._notify = open_recorder, notify
        self._recorder: Recorder | None = None
        self._jobs: deque[_Job | _Annotation] = deque()
        self._room, self._last_queued_at = MOST_WAITING, 0.0
        self._learned: set[Project] = set()
        self._wake, self._closing = threading.Event(), threading.Event()
        self._dropped = self._dropped_and_counted = self._lost = self._lost_and_saved = 0
        self._causes: set[str] = set()
        self._has_chores = False
        self._thread = threading.Thread(target=self._run, name="coatcheck-recorder", daemon=True)
        self._thread.start()

    def begin(self, exchange: Exchange) -> None:
        # `finish` makes up for a beginning that found no room.
        if len(self._jobs) < self._room // 2:
            self._queue(exchange, finished=False)

    def finish(self, exchange: Exchange) -> None:
        # An agent that is told to use HTTP, not a WebSocket, does so at once: nothing has failed.
        if exchange.request is None and exchange.http_status == HTTPStatus.UPGRADE_REQUIRED:
            return
        if len(self._jobs) < self._room:
            self._queue(exchange, finished=True)
        else:
            self._dropped += 1

    def annotate(self, session: SessionRef, change: Callable[["SessionWriter"], None]) -> None:
        """Adds what the wire does not show, after the exchanges that came before it."""
        if len(self._jobs) < MOST_WAITING:
            self._jobs.append(_Annotation(session, change))
            self._wake.set()

    def learned(self, project: Project) -> None:
        """The project's stored text is to be masked again."""
        self._learned.add(project)
        self._has_chores = True
        self._wake.set()

    def close(self) -> None:
        """Writes what is waiting."""
        self._closing.set()
        self._wake.set()
        self._thread.join()
        if self._lost:
            self._notify(f"{self._lost} of the requests could not be recorded. Masking was not affected.")

    def _queue(self, exchange: Exchange, *, finished: bool) -> None:
        self._last_queued_at = time.monotonic()
        self._jobs.append(_Job(exchange, finished, self._last_queued_at))
        self._wake.set()

    def _run(self) -> None:
        while not self._closing.is_set():
            self._wake.wait(_IDLE_SECONDS if self._has_chores else None)
            is_idle = not self._wake.is_set()
            self._wake.clear()
            self._record_waiting()
            while is_idle and not self._wake.is_set() and self._do_chore():
                pass
        self._record_waiting()
        deadline = time.monotonic() + _CHORES_AT_EXIT_SECONDS
        while (self._has_chores or self._learned) and self._do_chore() and time.monotonic() < deadline:
            pass
        if self._recorder:
            self._recorder.close()

    def _record_waiting(self) -> None:
        while self._jobs:
            job = self._jobs.popleft()
            if isinstance(job, _Annotation):
                self._annotate(job)
                continue
            self._wait_for_pause(job)
            following = self._jobs[0] if self._jobs else None
            if not job.finished and isinstance(following, _Job) and following.exchange is job.exchange:
                continue
            started = time.monotonic()
            try:
                self._measure_room(job)
                recorder = self._ready_recorder()
                (recorder.finish if job.finished else recorder.begin)(job.exchange)
                self._has_chores = True
            except Exception as error:
                self._lost += job.finished
                self._warn(describe(error))
                if self._closing.is_set() and time.monotonic() - started > _IDLE_SECONDS:
                    # Each of the rest would wait as long for the same lock.
                    self._lost += sum(isinstance(waiting, _Job) and waiting.finished for waiting in self._jobs)
                    self._jobs.clear()
                    self._has_chores = False
        if dropped := self._dropped - self._dropped_and_counted:
            self._dropped_and_counted += dropped
            self._lost += dropped
            self._warn("requests came faster than they could be written")

    def _annotate(self, annotation: _Annotation) -> None:
        try:
            self._ready_recorder().annotate(annotation.session, annotation.change)
        except Exception as error:
            self._warn(describe(error))

    def _wait_for_pause(self, job: _Job) -> None:
        while not self._closing.is_set() and len(self._jobs) < self._room // 2:
            due = min(self._last_queued_at + _PAUSE_SECONDS, job.queued_at + _LONGEST_WAIT_SECONDS)
            if due <= time.monotonic():
                return
            self._closing.wait(due - time.monotonic())

    def _measure_room(self, job: _Job) -> None:
        """Waiting requests stay in memory, so fewer may wait when they are large."""
        size = len(jsonio.dumps(job.exchange.request)) if len(self._jobs) >= _LEAST_ROOM // 2 else 1
        self._room = max(min(_MOST_WAITING_BYTES // size, MOST_WAITING), _LEAST_ROOM)

    def _do_chore(self) -> bool:
        """One short step of scrubbing or trimming. True if there is more. What fails is tried after the next write."""
        try:
            self._has_chores = self._ready_recorder().do_chore() or bool(self._learned)
        except Exception as error:
            self._has_chores = False
            self._warn(describe(error))
        return self._has_chores

    def _ready_recorder(self) -> "Recorder":
        recorder = self._recorder = self._recorder or self._open_recorder()
        while self._learned:
            project = self._learned.pop()
            try:
                recorder.owe_scrub(project)
            except Exception:
                self._learned.add(project)
                raise
        if lost := self._lost - self._lost_and_saved:
            recorder.count_lost(lost)
            self._lost_and_saved += lost
        return recorder

    def _warn(self, cause: str) -> None:
        if cause not in self._causes:
            self._causes.add(cause)
            self._notify(f"warning: history is not being recorded in full: {cause}")
