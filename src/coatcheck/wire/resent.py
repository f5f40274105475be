"""Reading a request without the messages that it repeats from the one before.

An agent resends its whole conversation, byte for byte but for its last few messages. A *run* is a stretch of messages
that went out before. Where a body holds the run's bytes, a *marker* number takes their place before the body is parsed,
and the run's masked bytes take the marker's place once the rest is masked. So the run is neither parsed nor walked.

A run begins after the conversation's opening and ends before its last messages, since those say what a request is
for and where the note goes. It never parts a tool call from its result.
"""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import msgspec

from coatcheck.model import jsonio
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.jsonio import Json
from coatcheck.wire.api import Route
from coatcheck.wire.request import ApiRequest
from coatcheck.wire.sites import CallSite, paired
from coatcheck.wire.threads import Threads

# Agents move their cache markers among these.
_UNSETTLED_MESSAGES = 3
# A citation counts the documents of the whole request.
_CITABLE = re.compile(rb'"citations"\s*:\s*\{')

_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


@dataclass(frozen=True, slots=True, repr=False)
class MessageRun:
    """Messages in a row, as the agent wrote them and as they went out. Nothing may edit `messages`."""

    written: bytes
    masked: bytes
    messages: list[Json]


class RequestBody:
    """A request's bytes, read into `request`. That lacks `run`, if there is one, until `finish`."""

    def __init__(
        self,
        route: Route,
        data: bytes | bytearray,
        parse: Callable[[bytes | bytearray], Json] = jsonio.loads,
        threads: Threads | None = None,
        run: MessageRun | None = None,
    ) -> None:
        self._route, self._data, self._parse, self._threads = route, data, parse, threads
        self.size = len(data)
        self._read_data: bytes | bytearray
        self.marker = 10**17 + secrets.randbelow(10**17)
        self.run = run if run and self._read_without(run) else None
        if not self.run:
            self.read_whole()

    def read_whole(self) -> None:
        self.run = None
        self._read(self._data)

    def finish(self) -> bytes:
        """The bytes to send. From here on `request` has all its messages."""
        data = jsonio.dumps(self._route.endpoint.pack(self.request.body)) if self.size else b""
        if not self.run:
            return data
        messages = self._messages()
        at = messages.index(self.marker)
        messages[at : at + 1] = self.run.messages
        return data.replace(b"%d" % self.marker, self.run.masked, 1)

    def release(self) -> None:
        """Frees the agent's bytes, where no run will be made of them."""
        self._data = self._read_data = b""

    def next_run(self) -> tuple[MessageRun, list[bytes]] | None:
        """After `finish`: the run that the next request may repeat, and the messages of it that `run` lacked."""
        start, end = self._bounds()
        if not 0 < start < end or not self._read_data:
            return None
        try:
            array = self._read_data
            for key in self._path:
                array = bytes(_members(array)[key])
            items = [bytes(item) for item in _items(array)[:end]]
        except (ValueError, KeyError):
            # A lone surrogate, which only the slower parser takes, or a request that came in an encoding.
            return None
        written = _stretch(array, items, start)
        # Masking may have added messages, and edits those that are there in place.
        messages, places = self._messages(), {id(message): at for at, message in enumerate(self._messages())}
        before, after = places.get(id(self._as_read[start - 1])), places.get(id(self._as_read[end]))
        if before is None or after is None or _CITABLE.search(written):
            return None
        settled, earlier = messages[before + 1 : after], self.run or MessageRun(b"", b"", [])
        added = jsonio.dumps(settled[len(earlier.messages) :])[1:-1]
        masked = b",".join(filter(None, [earlier.masked, added]))
        if self.run:
            written = written.replace(b"%d" % self.marker, self.run.written, 1)
        return MessageRun(written, masked, settled), items[start + bool(self.run) :]

    def _read_without(self, run: MessageRun) -> bool:
        at = find_run(self._data, run)
        if at < 0:
            return False
        try:
            self._read(self._data[:at] + b"%d" % self.marker + self._data[at + len(run.written) :])
        except (ValueError, CoatcheckError):
            return False
        api, opening = self.request.api, self._opening()
        if not api or self._as_read[opening : opening + 1] != [self.marker]:
            return False
        # A result's call says how it is read, and a late result may have its call in the run.
        sites = [site for message in self.request.messages for site in api.tool_sites(message)]
        return all(call for _, call in paired(sites))

    def _read(self, data: bytes | bytearray) -> None:
        body = self._route.endpoint.unpack(self._parse(data)) if data else None
        self.request, self._read_data = ApiRequest(self._route, body, self._threads), data
        first = self.request.messages[0] if self.request.messages else None
        self._path = _path_to(first, body) if first else ()
        self._as_read = list(self._messages())

    def _messages(self) -> list[Json]:
        value: Json = self.request.body if self._path else []
        for key in self._path:
            value = value[key]
        return cast(list[Json], value)

    def _opening(self) -> int:
        """How many messages there are up to the user's first, that one included."""
        roles = (message.get("role") if isinstance(message, dict) else None for message in self._as_read)
        return next((at + 1 for at, role in enumerate(roles) if role == "user"), 0)

    def _bounds(self) -> tuple[int, int]:
        """Of the run among the messages as they were read."""
        api, start, end = self.request.api, self._opening(), 0
        kinds = [
            [isinstance(site, CallSite) for site in api.tool_sites(message)]
            if api and isinstance(message, dict)
            else []
            for message in self._as_read
        ]
        if any(kinds[:start]):
            return 0, 0
        awaits_result = False
        for at in range(start, len(kinds) - _UNSETTLED_MESSAGES + 1):
            if not awaits_result and next((each[0] for each in kinds[at:] if each), True):
                end = at
            awaits_result = kinds[at][-1] if kinds[at] else awaits_result
        return start, end


def find_run(data: bytes | bytearray, run: MessageRun) -> int:
    """Where the data holds the run's bytes, or -1. A search for all of them would first have to study them all."""
    at = data.find(run.written[:256])
    return at if at >= 0 and data.startswith(run.written, at) else -1


def _path_to(first: Json, value: Json, depth: int = 2) -> tuple[str, ...]:
    """The keys that lead to the list which begins with this very object."""
    for key, item in value.items() if depth and isinstance(value, dict) else ():
        if isinstance(item, list) and item and item[0] is first:
            return (key,)
        if inner := _path_to(first, item, depth - 1):
            return key, *inner
    return ()


def _stretch(array: bytes | bytearray, items: list[bytes], start: int) -> bytes:
    """The items from `start` on, with whatever stands between them in the array."""
    first = position = 0
    for at, item in enumerate(items):
        position = array.index(item[:1], position + (at == 0))
        first = position if at == start else first
        position += len(item)
    return bytes(array[first:position])
