"""What a driver adds to a session beside the gateway. Each is plain data, so that it can wait in the spool."""

from typing import Literal

from msgspec import Struct

from coatcheck.model.entries import Event
from coatcheck.model.profiles import Setup


class Happened(Struct, tag=True):
    event: Event


class TurnOver(Struct, tag=True):
    prompt: str
    started_at: float
    ended_at: float
    status: Literal["completed", "failed", "aborted"]
    error: str


class Opened(Struct, tag=True):
    setup: Setup


Note = Happened | TurnOver | Opened
