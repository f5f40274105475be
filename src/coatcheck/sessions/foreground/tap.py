"""Reading the lines that an editor and an agent exchange, as they pass unchanged."""

import os
import select
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from coatcheck.model.limits import KIB

_CHUNK_BYTES = 64 * KIB
# A child of the agent may hold its output open.
_SECONDS_TO_DRAIN = 2.0

OnLine = Callable[[bytes], None]


@contextmanager
def tap_streams(
    refusal_of: Callable[[bytes], bytes | None], on_input: OnLine, on_output: OnLine
) -> Iterator[dict[int, int]]:
    """Gives the descriptors to start the program with, by the number that each is to have there.

    A line of input that has a refusal is answered with that, and never reaches the program.
    """
    (its_input, to_input), (from_output, its_output) = os.pipe(), os.pipe()
    answering = threading.Lock()

    def answer(line: bytes) -> None:
        with answering:
            _write_all(1, line)

    def pass_input(line: bytes) -> None:
        if refusal := refusal_of(line):
            return answer(refusal)
        on_input(line)
        return _write_all(to_input, line)

    def pass_output(line: bytes) -> None:
        on_output(line)
        answer(line)

    threading.Thread(target=_each_line, args=(0, pass_input, to_input), daemon=True).start()
    output = threading.Thread(target=_each_line, args=(from_output, pass_output, from_output), daemon=True)
    output.start()
    try:
        yield {0: its_input, 1: its_output}
    finally:
        os.close(its_input)
        os.close(its_output)
        output.join(_SECONDS_TO_DRAIN)


def _each_line(source: int, on_line: OnLine, pipe: int) -> None:
    """Closing the program's `pipe` tells it that the editor has gone. An editor's descriptors may be non-blocking."""
    line = bytearray()
    try:
        with suppress(OSError):
            while select.select([source], [], []) and (chunk := os.read(source, _CHUNK_BYTES)):
                *endings, rest = chunk.split(b"\n")
                for ending in endings:
                    on_line(bytes(line + ending + b"\n"))
                    line.clear()
                line += rest
            on_line(bytes(line))
    finally:
        os.close(pipe)


def _write_all(target: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:
            select.select([], [target], [])
