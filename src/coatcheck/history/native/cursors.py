"""Cursors that leave the process: signed, and good for one session, instance and adapter."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from coatcheck.model.native import CursorError
from coatcheck.model.text import to_bytes

PREFIX = "runtime-history:"


class CursorPlace(NamedTuple):
    cursor: str | None = None
    """The provider's own."""
    before: float | None = None


class Cursors:
    def __init__(self, sign: Callable[..., str], session_id: str, instance: str, adapter: str) -> None:
        self._sign, self._scope = sign, (session_id, instance, adapter)

    def wrap(self, place: CursorPlace) -> str:
        return self._signed(urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("="))

    def unwrap(self, cursor: str) -> CursorPlace:
        body = cursor.removeprefix(PREFIX).partition(".")[0]
        if not (cursor.isascii() and hmac.compare_digest(to_bytes(cursor), to_bytes(self._signed(body)))):
            raise CursorError("This cursor was not given for this session. Start from the first page.")
        return msgspec.json.decode(urlsafe_b64decode(body + "=="), type=CursorPlace)

    def _signed(self, body: str) -> str:
        return f"{PREFIX}{body}.{self._sign(PREFIX, *self._scope, body)}"
