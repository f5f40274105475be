"""The worker process, as its callers see it. It starts on first use and ends when idle."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

import msgspec

from coatcheck.media.formats import media_type_of
from coatcheck.media.limits import MAX_CPU_SECONDS
from coatcheck.media.reading import FileReading, Painted, PaintJob, ReadJob
from coatcheck.model.errors import CoatcheckError

NO_ENGINE = 3
"""The worker's exit status if text recognition is not installed."""

_IDLE_SECONDS = 30
_LENGTH_BYTES = 8


class WorkerError(CoatcheckError):
    """The worker ended for a reason that may not be the file's, so another try may succeed."""


class MediaWorker:
    """Threads may share it, and take turns."""

    def __init__(self, idle_seconds: float = _IDLE_SECONDS, cpu_seconds: float = MAX_CPU_SECONDS) -> None:
        self._idle_seconds = idle_seconds
        self._cpu_seconds = cpu_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._idle: threading.Timer | None = None
        self._lock = threading.Lock()

    def read(self, data: bytes) -> FileReading:
        if not media_type_of(data):
            return FileReading(problem="it is not a PNG, JPEG, WebP, GIF or PDF file")
        answer = self._ask(ReadJob(data))
        return msgspec.msgpack.decode(answer, type=FileReading) if answer else FileReading(problem=self._too_slow)

    def paint(self, job: PaintJob) -> Painted:
        answer = self._ask(job)
        return msgspec.msgpack.decode(answer, type=Painted) if answer else Painted(problem=self._too_slow)

    def close(self) -> None:
        """Ends a job that is under way too."""
        if process := self._process:
            process.kill()
        self._stop()

    @property
    def _too_slow(self) -> str:
        return f"it takes over the limit of {self._cpu_seconds:g} seconds to read"

    def _ask(self, job: ReadJob | PaintJob) -> bytes | None:
        """None if the job ran out of time."""
        with self._lock:
            if self._idle:
                self._idle.cancel()
            if not self._process or self._process.poll() is not None:
                self._reap()
                self._process = self._start()
            assert self._process.stdin and self._process.stdout
            with suppress(BrokenPipeError):
                write_message(self._process.stdin, msgspec.msgpack.encode(job))
            if answer := read_message(self._process.stdout):
                self._idle = threading.Timer(self._idle_seconds, self._stop)
                self._idle.daemon = True
                self._idle.start()
                return answer
            status = self._process.wait()
            self._reap()
        if -status in (signal.SIGPROF, signal.SIGALRM):
            return None
        if status == NO_ENGINE:
            raise WorkerError("coatcheck's text recognition is not installed, which on a Mac needs macOS 15")
        raise WorkerError(f"the process that reads images and PDFs ended with status {status}")

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            # Without -P, Python would import modules from the user's project, which is the current folder.
            [sys.executable, "-P", "-m", f"{__package__}.worker", str(self._cpu_seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A parser's complaints may quote the file.
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
            # Ctrl-C in the terminal is meant for the agent.
            start_new_session=True,
        )

    def _stop(self) -> None:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            self._reap()

    def _reap(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def read_message(pipe: IO[bytes]) -> bytes:
    """Empty if the other side has ended."""
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message = pipe.read(length)
    return message if len(message) == length else b""
