"""The approvals and questions that an agent waits on."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from coatcheck.agents.drivers.contract import MAX_LINE_BYTES, MAX_PENDING_REQUESTS

Answers = Sequence[Sequence[str]] | None
Kind = Literal["approval", "input"]


@dataclass(frozen=True, slots=True)
class _Request:
    kind: Kind
    native_id: object
    size: int
    reply: Callable[[Any], None]


class PendingRequests:
    """Their ids are random, so that a late answer cannot settle a request of another turn or process."""

    def __init__(self) -> None:
        self._requests: dict[str, _Request] = {}

    def __len__(self) -> int:
        return len(self._requests)

    def add(self, kind: Kind, native_id: object, size: int, reply: Callable[[Any], None]) -> str | None:
        """None if too much is waiting already. `reply` takes anything false as a refusal."""
        held = sum(request.size for request in self._requests.values())
        if len(self) >= MAX_PENDING_REQUESTS or held + size > MAX_LINE_BYTES:
            return None
        request_id = new_request_id()
        self._requests[request_id] = _Request(kind, native_id, size, reply)
        return request_id

    def settle(self, kind: Kind, request_id: str, value: bool | Answers) -> bool:
        request = self._requests.get(request_id)
        if not request or request.kind != kind:
            return False
        del self._requests[request_id]
        request.reply(value)
        return True

    def withdraw(self, native_id: object) -> str | None:
        for request_id, request in self._requests.items():
            if request.native_id == native_id:
                del self._requests[request_id]
                return request_id
        return None

    def refuse_all(self) -> None:
        while self._requests:
            self._requests.popitem()[1].reply(None)


def new_request_id() -> str:
    return uuid.uuid4().hex[:16]
