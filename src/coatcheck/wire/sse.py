"""Server-sent events: bytes in, events out, however the bytes are cut."""

from dataclasses import dataclass

from coatcheck.model.errors import RequestError
from coatcheck.model.limits import MAX_BODY_BYTES, MIB

_BOM = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True, repr=False)
class SseEvent:
    head: tuple[bytes, ...]
    """Every line but the data: the event's name and id, and comments."""
    data: bytes | None

    @property
    def is_named(self) -> bool:
        return any(line.startswith(b"event:") for line in self.head)

    def encode(self) -> bytes:
        data = [] if self.data is None else [b"data: " + line for line in self.data.split(b"\n")]
        return b"\n".join([*self.head, *data]) + b"\n\n"


class SseParser:
    def __init__(self) -> None:
        self._line = bytearray()
        self._head: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0
        self._after_carriage_return = False

    def feed(self, chunk: bytes) -> list[SseEvent]:
        if not chunk:
            return []
        lines = chunk.removeprefix(b"\n" if self._after_carriage_return else b"").splitlines(keepends=True)
        self._after_carriage_return = chunk.endswith(b"\r")
        events = []
        for line in lines:
            self._size += len(line)
            if self._size > MAX_BODY_BYTES:
                raise RequestError(502, f"the provider sent an event of over {MAX_BODY_BYTES // MIB} MiB")
            self._line += line
            if line.endswith((b"\n", b"\r")):
                events += self._end_line()
        return events

    def finish(self) -> list[SseEvent]:
        """Some servers leave out the last blank line."""
        return [*self._end_line(), *self._end_line()]

    def _end_line(self) -> list[SseEvent]:
        line = bytes(self._line).rstrip(b"\r\n").removeprefix(_BOM)
        self._line.clear()
        if line.startswith(b"data:"):
            self._data.append(line[5:].removeprefix(b" "))
        elif line:
            self._head.append(line)
        # A comment keeps the connection alive, so it does not wait for a blank line.
        is_lone_comment = line.startswith(b":") and len(self._head) == 1 and not self._data
        if line and not is_lone_comment:
            return []
        event = SseEvent(tuple(self._head), b"\n".join(self._data) if self._data else None)
        self._head, self._data, self._size = [], [], 0
        return [event] if event.head or event.data is not None else []
