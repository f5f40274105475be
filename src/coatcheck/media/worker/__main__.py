"""Takes jobs from standard input, until that is closed."""

import os
import signal
import sys

import msgspec

from coatcheck.media.process import NO_ENGINE, read_message, write_message
from coatcheck.media.reading import PaintJob, ReadJob
from coatcheck.media.worker.jobs import carry_out

# A job that waits instead of working is ended too.
_WALL_TIME_FACTOR = 4


def main(cpu_seconds: float) -> None:
    # The libraries' own printing must not get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while message := read_message(sys.stdin.buffer):
        # With no handler, these signals end the process even in the middle of a library's call.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        signal.setitimer(signal.ITIMER_REAL, cpu_seconds * _WALL_TIME_FACTOR)
        answer = carry_out(msgspec.msgpack.decode(message, type=ReadJob | PaintJob))
        signal.setitimer(signal.ITIMER_REAL, 0)
        write_message(answers, msgspec.msgpack.encode(answer))


try:
    main(float(sys.argv[1]))
except ImportError:
    sys.exit(NO_ENGINE)
