"""What differs when Amazon Bedrock serves the Messages API: a stream's framing, and the envelope of a token count."""

import base64
import struct
import zlib

from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError
from coatcheck.model.jsonio import Json, JsonObject, member
from coatcheck.model.limits import MAX_BODY_BYTES, MAX_JSON_DEPTH
from coatcheck.wire.sse import SseEvent, SseParser

EVENT_STREAM = b"application/vnd.amazon.eventstream"

_STRING_HEADER = 7
_PRELUDE_AND_CHECKSUM_BYTES = 16


class EventStreamCodec:
    """Turns the provider's binary frames into server-sent events, and those back into frames once they are restored."""

    def __init__(self) -> None:
        from botocore.eventstream import EventStreamBuffer

        self._frames = EventStreamBuffer()
        self._unparsed = 0
        self._events = SseParser()

    def decode(self, chunk: bytes) -> bytes:
        from botocore.eventstream import ParserError

        self._frames.add_data(chunk)
        self._unparsed += len(chunk)
        events = []
        try:
            for frame in self._frames:
                self._unparsed -= frame.prelude.total_length
                events.append(SseEvent((b"event: chunk",), _event_data(frame.headers, frame.payload)).encode())
        except (ParserError, ValueError, struct.error):
            raise RequestError(502, "the provider's event stream is damaged") from None
        if self._unparsed > MAX_BODY_BYTES:
            raise RequestError(502, "the provider sent an event that is too large")
        return b"".join(events)

    def finish(self) -> None:
        if self._unparsed:
            raise RequestError(502, "the provider's reply broke off")

    def encode(self, events: bytes) -> bytes:
        return b"".join(_frame_of(event.data) for event in self._events.feed(events) if event.data is not None)


def _event_data(headers: JsonObject, payload: bytes) -> bytes:
    body = member(jsonio.loads_or_none(payload))
    if headers.get(":message-type") == "event":
        return base64.b64decode(str(body.get("bytes", "")))
    kind = headers.get(":exception-type") or headers.get(":error-code")
    message = body.get("message") or body.get("Message") or headers.get(":error-message")
    return jsonio.dumps({"type": "error", "error": {"type": kind, "message": message}})


def _frame_of(data: bytes) -> bytes:
    error = member(jsonio.loads_or_none(data), "error") if b'"error"' in data else {}
    if str(error.get("type")).endswith("Exception"):
        return _frame("exception", error["type"], {"message": error.get("message")})
    return _frame("event", "chunk", {"bytes": base64.b64encode(data).decode()})


def _frame(message_type: str, kind: str, payload: JsonObject) -> bytes:
    fields = {":message-type": message_type, f":{message_type}-type": kind, ":content-type": "application/json"}
    headers = b"".join(_header(name.encode(), value.encode()) for name, value in fields.items())
    body = jsonio.dumps(payload)
    prelude = struct.pack(">II", len(headers) + len(body) + _PRELUDE_AND_CHECKSUM_BYTES, len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


def _header(name: bytes, value: bytes) -> bytes:
    return bytes([len(name)]) + name + struct.pack(">BH", _STRING_HEADER, len(value)) + value


def unpack_count(body: Json) -> Json:
    """The request whose tokens are to be counted, which comes as base64, where no rule would find a secret."""
    try:
        request = jsonio.loads(base64.b64decode(member(body, "input", "invokeModel")["body"], validate=True))
    except (KeyError, TypeError, ValueError, RecursionError):
        request = None
    if not isinstance(request, dict) or jsonio.is_deeper_than(request, MAX_JSON_DEPTH):
        raise RequestError(400, "input.invokeModel.body is not a request in base64, so it cannot be masked")
    return request


def pack_count(request: Json) -> Json:
    return {"input": {"invokeModel": {"body": base64.b64encode(jsonio.dumps(request)).decode()}}}
