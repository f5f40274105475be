"""Restoring a streamed reply, from the provider's bytes to the agent's."""

import re

from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.model.limits import MAX_BODY_BYTES
from coatcheck.wire.api import Stream
from coatcheck.wire.sse import SseEvent, SseParser

# How each API announces a tool call. A miss costs only time: the call is then restored on the event loop.
_CALL = re.compile(rb'"(?:tool_use|tool_calls|\w+_call|functionCall)"')
_LONGEST_CALL_WORD = 40
_DONE = b"[DONE]"
_IDENTIFYING = ("type", "index", "output_index", "content_index", "id", "item_id")


class ReplyStream:
    """One streamed reply: the provider's bytes go in, and the agent's come out."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._parser = SseParser()
        self._names_events = False
        self._originals: list[bytes] = []
        self._kept_bytes = 0
        self._tail, self._has_call = b"", False

    def originals(self) -> list[Json]:
        """The data of each event as the provider sent it, up to the limit of a body."""
        return list(map(jsonio.loads, self._originals))

    def may_end_call(self, chunk: bytes) -> bool:
        """Whether feeding this chunk next may restore a tool call, for which files and git may be read."""
        if not self._has_call:
            self._has_call = bool(_CALL.search(self._tail + chunk))
            self._tail = (self._tail + chunk)[-_LONGEST_CALL_WORD:]
        return self._has_call

    def feed(self, chunk: bytes) -> bytes:
        return b"".join(map(self._restored, self._parser.feed(chunk)))

    def finish(self) -> bytes:
        """The provider has closed the stream in an orderly way."""
        return b"".join(map(self._restored, self._parser.finish())) + self._framed(self._stream.finish(cleanly=False))

    def fail(self, error: JsonObject) -> bytes:
        """Nothing that is still held goes out, since it may not have been committed."""
        return self._framed([{"type": "error", **error} if self._names_events else error])

    def no_op(self) -> bytes:
        event = self._stream.no_op()
        return self._framed([event]) if event else b""

    def _restored(self, event: SseEvent) -> bytes:
        if event.data is None:
            return event.encode()
        if event.data.strip() == _DONE:
            return self._framed(self._stream.finish(cleanly=True)) + event.encode()
        data = jsonio.loads_or_none(event.data)
        if not isinstance(data, dict):
            return event.encode()
        self._kept_bytes += len(event.data)
        if self._kept_bytes <= MAX_BODY_BYTES:
            self._originals.append(event.data)
        self._names_events = event.is_named
        _check_identity(data)
        return b"".join(
            SseEvent(event.head, jsonio.dumps(data)).encode() if ready is data else self._framed([ready])
            for ready in self._stream.feed(data)
        )

    def _framed(self, events: list[JsonObject]) -> bytes:
        frames = []
        for event in events:
            name = " ".join(str(event.get("type", "error")).split())
            head = (f"event: {name}".encode(errors="replace"),) if self._names_events else ()
            frames.append(SseEvent(head, jsonio.dumps(event)).encode())
        return b"".join(frames)


def _check_identity(event: JsonObject) -> None:
    """An event that does not say plainly what it belongs to may be a piece of a call, so the reply ends there."""
    body = member(event, "response") or event
    holders = [event, member(event, "item")]
    for key in ("choices", "candidates", "output"):
        holders += objects(body.get(key))
    for holder in holders:
        for key in _IDENTIFYING:
            if key in holder and isinstance(holder[key], dict | list):
                raise RequestError(502, f"the provider sent an event whose `{key}` is no string or number")
