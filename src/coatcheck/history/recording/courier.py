"""Taking the spool to the server, on a thread that nothing waits for."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue

from coatcheck.history.recording import items
from coatcheck.history.recording.items import Learned
from coatcheck.history.recording.recorder import Recorder
from coatcheck.history.recording.spool import Spool
from coatcheck.history.recording.worker import RESTING_SECONDS
from coatcheck.history.scrubbing import PENDING_NOTICE
from coatcheck.model.errors import CoatcheckError, RejectedError, StoreError, describe
from coatcheck.model.sessions import Project

_IDLE_SECONDS = 1.0
_BUSY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 4.0
_SECONDS_AT_EXIT = 4.0
_SECONDS_AT_EXIT_IF_AWAY = 0.5


def deliver(spool: Spool, recorder: Recorder, warn: Callable[[str], None]) -> Iterator[None]:
    """What waits now, pausing after each item, and while another process delivers. Raises if the server is away."""
    names = spool.names()
    while names and (waiting := spool.names()) and waiting[0] <= names[-1]:
        with spool.delivering() as is_free:
            for name in spool.names() if is_free else ():
                _deliver_one(spool, recorder, name, warn)
                yield
        if not is_free:
            time.sleep(_BUSY_SECONDS)
            yield


def _deliver_one(spool: Spool, recorder: Recorder, name: str, warn: Callable[[str], None]) -> None:
    """An item that can never be taken must not hold up the rest. It gets two tries, as the first may lose a race."""
    for is_last_try in (False, True):
        try:
            if data := spool.read(name):
                recorder.deliver(name, items.decode(data))
            break
        except Exception as error:
            if isinstance(error, CoatcheckError | OSError) and not isinstance(error, RejectedError):
                raise
            if is_last_try:
                recorder.count_lost(1)
                warn(f"warning: history is not being recorded in full: {describe(error)}")
    spool.remove(name)


class Courier:
    """Delivers the spool whenever it is woken, retries while the server is away, and does the upkeep when idle."""

    def __init__(self, spool: Spool, open_recorder: Callable[[], Recorder], notify: Callable[[str], None]) -> None:
        self._spool, self._open_recorder, self._notify = spool, open_recorder, notify
        self._recorder: Recorder | None = None
        self._wake, self._closing = threading.Event(), threading.Event()
        self._lost = SimpleQueue[int]()
        self._warned: set[str] = set()
        self._is_away = False
        self._thread = threading.Thread(target=self._run, name="coatcheck-courier", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def schedule_scrub(self, project: Project) -> None:
        # If the spool is full, this scrub is not queued. The project's next gateway sees from the vault that it is due.
        with suppress(StoreError):
            self._spool.add(items.encode(Learned(project)))
        self.wake()

    def count_lost(self, exchanges: int) -> None:
        self._lost.put(exchanges)

    def close(self) -> None:
        """What is not delivered in a few seconds stays for the next process."""
        self._closing.set()
        self._wake.set()
        self._thread.join(_SECONDS_AT_EXIT_IF_AWAY if self._is_away else _SECONDS_AT_EXIT)
        if self._spool.names():
            self._notify("some history waits on this machine. It goes to the server with a later run or command")
        elif self._recorder and self._recorder.is_scrub_pending:
            self._notify(PENDING_NOTICE)

    def _run(self) -> None:
        retry_seconds, needs_upkeep, rested_at = 0.0, True, 0.0
        while True:
            is_last = self._closing.is_set()
            is_idle = is_last or not self._wake.is_set()
            self._wake.clear()
            try:
                recorder = self._recorder = self._recorder or self._open_recorder()
                for _ in deliver(self._spool, recorder, self._warn):
                    needs_upkeep, self._is_away = True, False
                while not self._lost.empty():
                    recorder.count_lost(self._lost.get())
                if recorder.is_scrub_pending and (is_last or time.monotonic() >= rested_at):
                    needs_upkeep, rested_at = True, time.monotonic() + RESTING_SECONDS
                while needs_upkeep and is_idle and not self._wake.is_set():
                    needs_upkeep = recorder.upkeep_step()
                retry_seconds, self._is_away = 0.0, False
            except Exception as error:
                retry_seconds, self._is_away = min(retry_seconds * 2 or 0.25, _LONGEST_RETRY_SECONDS), True
                if not self._warned:
                    self._warn(f"warning: history waits on this machine for now: {describe(error)}")
            if is_last:
                break
            if retry_seconds:
                self._closing.wait(retry_seconds)
            else:
                # Another process may end with items undelivered, so the spool is looked at even without a call.
                self._wake.wait(0 if self._closing.is_set() else _IDLE_SECONDS)
        if self._recorder:
            self._recorder.close()

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._notify(message)
