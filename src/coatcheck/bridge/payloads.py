"""Results too large for one reply. They stay in the memory of the bridge that made them."""

import secrets
import threading
from typing import Annotated

from msgspec import Meta

from coatcheck.model.bridge import Arguments, Call, Result, Tool
from coatcheck.model.errors import CoatcheckError, NotFoundError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB, MIB

LARGEST_RESULT = 128 * KIB
KEPT_BYTES = 32 * MIB
# Even at four bytes a character, a chunk is no payload itself.
CHUNK_CHARACTERS = 24_000

_PREVIEW_CHARACTERS = 1000


class ReadPayload(Arguments):
    """Reads the next chunk of a result that was too large to return at once."""

    payload: Annotated[str, Meta(description="The id that the large result gave.")]
    offset: Annotated[int, Meta(ge=0, description="0, or the next_offset of the last chunk.")] = 0


class Payloads:
    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}
        self._lock = threading.Lock()
        self.tool = Tool("payload_read", ReadPayload, self._read)

    def keep(self, data: bytes) -> JsonObject:
        """What the caller gets in its place. The oldest payloads make room for it."""
        if len(data) > KEPT_BYTES:
            raise CoatcheckError(f"the result is over the limit of {KEPT_BYTES // MIB} MiB")
        payload_id = secrets.token_hex(8)
        with self._lock:
            self._kept[payload_id] = data
            while sum(map(len, self._kept.values())) > KEPT_BYTES:
                del self._kept[next(iter(self._kept))]
        return {
            "payload": payload_id,
            "bytes": len(data),
            "preview": data[:_PREVIEW_CHARACTERS].decode(errors="ignore"),
            "note": f"The result is too large to return at once. Read it with {self.tool.name}.",
        }

    def _read(self, arguments: ReadPayload, _: Call) -> Result:
        if (data := self._kept.get(arguments.payload)) is None:
            raise NotFoundError("there is no such payload, or newer ones took its place. Repeat the call that made it")
        text, end = data.decode(), arguments.offset + CHUNK_CHARACTERS
        if arguments.offset >= len(text):
            raise CoatcheckError("the offset is past the end of the payload")
        return Result({"next_offset": end if end < len(text) else None}, text[arguments.offset : end])
