"""Recording on a thread of its own. It fails open: whatever goes wrong is a counted warning."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Protocol

from coatcheck.history.recording.backlog import Annotation, Backlog, Job
from coatcheck.history.recording.notes import Note
from coatcheck.model.errors import describe
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Project, SessionRef

# This thread shares the interpreter's lock with the gateway, so it waits for a pause, but not for long.
_PAUSE_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 0.3
_IDLE_SECONDS = 1.0
_LAUNCH_SECONDS = 0.7
_CHORES_AT_EXIT_SECONDS = 3.0


class Writer(Protocol):
    """A `Recorder`, or for a server a `Spooler`."""

    def begin(self, exchange: Exchange) -> None: ...
    def finish(self, exchange: Exchange) -> None: ...
    def annotate(self, session: SessionRef, note: Note) -> None: ...
    def owe_scrub(self, project: Project) -> None: ...
    def count_lost(self, exchanges: int) -> None: ...
    def do_chore(self) -> bool: ...
    def close(self) -> None: ...


class RecordingWorker:
    """An `ExchangeSink`. `on_finish` is told of each finished exchange too, and `on_rest` when none is waiting."""

    def __init__(
        self,
        open_recorder: Callable[[], Writer],
        notify: Callable[[str], None],
        on_finish: Callable[[Exchange], None] = lambda _: None,
        *,
        has_chores: bool = False,
        on_rest: Callable[[], None] = lambda: None,
        prepare: Callable[[], None] = lambda: None,
    ) -> None:
        self._open_recorder, self._notify, self._on_finish = open_recorder, notify, on_finish
        self._recorder: Writer | None = None
        self._jobs, self._last_queued_at = Backlog(), 0.0
        self._learned: set[Project] = set()
        self._wake, self._closing = threading.Event(), threading.Event()
        self._dropped = self._dropped_and_counted = self._lost = self._lost_and_saved = 0
        self._causes: set[str] = set()
        self._has_chores, self._on_rest = has_chores, on_rest
        self._thread = threading.Thread(target=self._run, args=(prepare,), name="coatcheck-recorder", daemon=True)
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
        self._on_finish(exchange)

    def annotate(self, session: SessionRef, note: Note) -> None:
        """Adds what the wire does not show, after the exchanges that came before it."""
        self._jobs.put(Annotation(session, note))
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
        self._dropped += self._jobs.put(Job(exchange, finished, self._last_queued_at))
        self._wake.set()

    def _run(self, prepare: Callable[[], None]) -> None:
        # While the agent starts, so that neither its launch nor the record of its first turn has to wait.
        if not self._wake.wait(_LAUNCH_SECONDS):
            # The first write meets the same fault, and reports it.
            with suppress(Exception):
                prepare()
        while not self._closing.is_set():
            self._wake.wait(_IDLE_SECONDS if self._has_chores else None)
            is_idle = not self._wake.is_set()
            self._wake.clear()
            self._record_waiting()
            self._on_rest()
            while is_idle and not self._wake.is_set() and self._do_chore():
                pass
        self._record_waiting()
        deadline = time.monotonic() + _CHORES_AT_EXIT_SECONDS
        while (self._has_chores or self._learned) and self._do_chore() and time.monotonic() < deadline:
            pass
        if self._recorder:
            self._recorder.close()

    def _record_waiting(self) -> None:
        while job := self._jobs.take():
            if isinstance(job, Annotation):
                self._annotate(job)
                continue
            started = time.monotonic()
            try:
                # Loading the store takes the time of the first pause.
                recorder = self._ready_recorder()
                self._wait_for_pause(job)
                if not job.finished and self._jobs.is_next(job.exchange):
                    continue
                (recorder.finish if job.finished else recorder.begin)(job.exchange)
                self._has_chores = True
            except Exception as error:
                self._lost += job.finished
                self._warn(describe(error))
                if self._closing.is_set() and time.monotonic() - started > _IDLE_SECONDS:
                    # Each of the rest would wait as long for the same lock.
                    self._lost += sum(isinstance(rest, Job) and rest.finished for rest in iter(self._jobs.take, None))
                    self._has_chores = False
        if dropped := self._dropped - self._dropped_and_counted:
            self._dropped_and_counted += dropped
            self._lost += dropped
            self._warn("requests came faster than they could be written")

    def _annotate(self, annotation: Annotation) -> None:
        try:
            self._ready_recorder().annotate(annotation.session, annotation.note)
        except Exception as error:
            self._warn(describe(error))

    def _wait_for_pause(self, job: Job) -> None:
        while not self._closing.is_set() and not self._jobs.is_half_full:
            due = min(self._last_queued_at + _PAUSE_SECONDS, job.queued_at + _LONGEST_WAIT_SECONDS)
            if due <= time.monotonic():
                return
            self._closing.wait(due - time.monotonic())

    def _do_chore(self) -> bool:
        """One short step of scrubbing or trimming. True if there is more. What fails is tried after the next write."""
        try:
            self._has_chores = self._ready_recorder().do_chore() or bool(self._learned)
        except Exception as error:
            self._has_chores = False
            self._warn(describe(error))
        return self._has_chores

    def _ready_recorder(self) -> Writer:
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
