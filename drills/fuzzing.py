"""Each parser in a process of its own, under caps on memory and on the time for one input."""

import multiprocessing
import resource
import signal
import time
from functools import partial
from multiprocessing.connection import Connection
from typing import NoReturn

from drills.fuzz_targets import TARGETS
from drills.trial import Trial

MEMORY_BYTES = 512 << 20
CPU_SECONDS_AN_INPUT = 5

_SHORT_INPUTS = 400
_MOST_FAILURES = 10


class Hang(BaseException):
    """Not an `Exception`, which the parser might catch."""


def run(trial: Trial) -> str:
    seconds, counts = trial.size(60, 300), dict.fromkeys(TARGETS, 0)

    def supervise(name: str) -> None:
        context = multiprocessing.get_context("spawn")
        results, sender = context.Pipe(duplex=False)
        process = context.Process(target=_fuzz, args=(Trial(trial.seed, trial.short), name, seconds, sender))
        process.start()
        sender.close()
        try:
            assert results.poll(seconds + 120), "it hangs where no signal reaches it"
            counts[name], failures = results.recv()
            trial.failures += failures
        finally:
            process.kill()
            process.join()

    trial.side_by_side({f"the {name} parser": partial(supervise, name) for name in TARGETS}, 2)
    return "inputs: " + ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _fuzz(trial: Trial, name: str, seconds: int, results: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _interrupt)
    deadline, count = time.monotonic() + seconds, 0
    while time.monotonic() < deadline and len(trial.failures) < _MOST_FAILURES:
        if trial.short and count == _SHORT_INPUTS:
            break
        case = f"{name} input {count}"
        try:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_AN_INPUT)
            with trial.surviving(case):
                TARGETS[name](trial.random(name, count))
        except Hang:
            trial.expect(False, f"{case}: it took over {CPU_SECONDS_AN_INPUT} s of CPU")
        count += 1
    signal.setitimer(signal.ITIMER_PROF, 0)
    results.send((count, trial.failures))


def _interrupt(*_: object) -> NoReturn:
    raise Hang
