"""One JSON object a line, each way, with a bound on what is held."""

import asyncio
from collections import Counter

from coatcheck.agents.drivers.contract import MAX_LINE_BYTES, MAX_SKIPPED_LINES, DriverError
from coatcheck.model.jsonio import JsonObject, dumps, is_deeper_than, loads_or_none
from coatcheck.model.limits import KIB, MAX_JSON_DEPTH, MIB

_READ_BYTES = 64 * KIB
_LIMIT = f"{MAX_LINE_BYTES // MIB} MiB"


class Lines:
    def __init__(self, stdin: asyncio.StreamWriter, stdout: asyncio.StreamReader, counts: Counter[str]) -> None:
        self._stdin, self._stdout, self._counts = stdin, stdout, counts
        self._buffer = bytearray()

    async def receive(self) -> tuple[JsonObject, int]:
        """A message and its size. Other lines, such as what a start-up script prints, are skipped."""
        for _ in range(MAX_SKIPPED_LINES):
            line = await self._line()
            message = loads_or_none(line)
            if isinstance(message, dict) and not is_deeper_than(message, MAX_JSON_DEPTH):
                self._counts["received"] += 1
                return message, len(line)
            self._counts["malformed"] += 1
        raise DriverError("protocol", f"the agent wrote {MAX_SKIPPED_LINES} lines in a row that are not its protocol")

    def send(self, message: JsonObject) -> None:
        """Never waits, since an agent that is busy writing may not read until it is read from."""
        line = dumps(message)
        if len(line) > MAX_LINE_BYTES:
            raise DriverError("oversized", f"a message for the agent is over the limit of {_LIMIT}")
        if self._stdin.is_closing():
            return  # Its output may still say why, and then ends.
        if self._stdin.transport.get_write_buffer_size() > MAX_LINE_BYTES:
            raise DriverError("protocol", "the agent does not read its input")
        self._stdin.write(line + b"\n")
        self._counts["sent"] += 1

    def close(self) -> None:
        self._stdin.close()

    async def _line(self) -> bytes:
        searched = 0
        while (end := self._buffer.find(b"\n", searched, MAX_LINE_BYTES + 1)) < 0:
            searched = len(self._buffer)
            if searched > MAX_LINE_BYTES:
                self._buffer.clear()
                raise DriverError("oversized", f"the agent wrote a message over the limit of {_LIMIT}")
            await asyncio.sleep(0)  # A read returns at once while there is data, which would starve the timers.
            try:
                chunk = await self._stdout.read(_READ_BYTES)
            except OSError:
                chunk = b""
            if not chunk:
                raise DriverError("exited", "the agent exited unexpectedly")
            self._buffer += chunk
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line
