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
def tap_streams(on_input: OnLine, on_output: OnLine) -> Iterator[dict[int, int]]:
    """Gives the descriptors to start the program with, by the number that each is to have there."""
    (its_input, to_input), (from_output, its_output) = os.pipe(), os.pipe()
    threading.Thread(target=_pass_on, args=(os.dup(0), to_input, on_input), daemon=True).start()
    output = threading.Thread(target=_pass_on, args=(from_output, os.dup(1), on_output), daemon=True)
    output.start()
    try:
        yield {0: its_input, 1: its_output}
    finally:
        os.close(its_input)
        os.close(its_output)
        output.join(_SECONDS_TO_DRAIN)


def _pass_on(source: int, target: int, on_line: OnLine) -> None:
    """A line's end goes on only after `on_line` has had the line. An editor's descriptors may be non-blocking."""
    line = bytearray()
    try:
        with suppress(OSError):
            while select.select([source], [], []) and (chunk := os.read(source, _CHUNK_BYTES)):
                *endings, rest = chunk.split(b"\n")
                for ending in endings:
                    on_line(bytes(line + ending))
                    line.clear()
                line += rest
                _write_all(target, chunk)
            on_line(bytes(line))
    finally:
        os.close(source)
        os.close(target)


def _write_all(target: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(target, data) :]
        except BlockingIOError:
            select.select([], [target], [])
