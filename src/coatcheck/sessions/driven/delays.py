"""Why a turn is not getting on. The gateway sees the provider's side, so this works alike for every agent."""

import time
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Literal

from coatcheck.agents.drivers.contract import DriverEvent, ToolFinished, ToolStarted
from coatcheck.history.recording.journal import failure_of
from coatcheck.model.exchange import HUNG_UP, Exchange
from coatcheck.model.sessions import Purpose
from coatcheck.wire import normalize

SECONDS_TO_NOTICE = 10.0
"""Silence that is shorter than this is ordinary work."""

_SECONDS_TO_NOTICE_STOPPING = 1.0
# How a stream ended shows in these, and reading all of it would hold up the gateway.
_LAST_EVENTS = 8
_HOLDING_UP = (Purpose.TURN, Purpose.COMPACTION, Purpose.ROUTING)

DelayKind = Literal[
    "login",  # The provider refused the agent's key or login.
    "limit",  # The provider's rate limit or quota.
    "unreachable",
    "rejected",  # Any other refusal of the request, by the provider or by the gateway.
    "provider-error",
    "broken-reply",
    "silent-provider",
    "tool",
    "silent-agent",
    "stopping",
]


@dataclass(frozen=True, slots=True, repr=False)
class Delay:
    """What a turn is held up by. It changes only when something happens, not with the clock."""

    kind: DelayKind
    since: float
    detail: str = ""
    """The provider's error or the tool's name. Either may hold a secret."""
    failures: int = 0
    """How many requests in a row have failed."""
    retry_at: float | None = None
    """When the provider has said to try again."""


class Delays:
    """Follows one session's turns. The gateway's thread reports the exchanges, and the session's the rest."""

    def __init__(self) -> None:
        self.failure: Delay | None = None
        """Of the latest request in this turn. It stays after the turn, to explain how that ended."""
        self._requests: dict[int, Exchange] = {}
        self._tools: dict[str, tuple[str, float]] = {}
        self._heard_at = 0.0
        self._stopped_at: float | None = None

    @property
    def is_stopping(self) -> bool:
        return self._stopped_at is not None

    def begin_turn(self) -> None:
        self.failure, self._stopped_at, self._tools = None, None, {}
        self.heard()

    def begin_stopping(self) -> None:
        self._stopped_at = self._stopped_at or time.time()

    def heard(self, event: DriverEvent | None = None) -> None:
        """Any sign of life starts the wait anew."""
        self._heard_at = time.time()
        if isinstance(event, ToolStarted):
            self._tools[event.call_id] = (event.name, self._heard_at)
        elif isinstance(event, ToolFinished):
            self._tools.pop(event.call_id, None)

    def restart_tools(self) -> None:
        """A tool that has waited for a person begins to run only now."""
        self.heard()
        self._tools = {call_id: (name, self._heard_at) for call_id, (name, _) in self._tools.items()}

    def asked(self, exchange: Exchange) -> None:
        if exchange.purpose in _HOLDING_UP:
            self._requests[id(exchange)] = exchange

    def answered(self, exchange: Exchange) -> None:
        self._requests.pop(id(exchange), None)
        is_probe = exchange.http_status == HTTPStatus.UPGRADE_REQUIRED or exchange.api == "unknown"
        if exchange.purpose not in _HOLDING_UP or is_probe or self._stopped_at:
            return
        self.heard()
        if exchange.error == HUNG_UP:  # The agent has read enough, or no longer wants the reply.
            self.failure = None
        else:
            earlier = self.failure.failures if self.failure else 0
            self.failure = (failure := _failure(exchange)) and replace(failure, failures=earlier + 1)

    def current(self) -> Delay | None:
        """During a turn. None while it is getting on."""
        overdue = time.time() - SECONDS_TO_NOTICE
        if self._stopped_at:
            is_slow = time.time() - self._stopped_at > _SECONDS_TO_NOTICE_STOPPING
            return Delay("stopping", self._stopped_at) if is_slow else None
        if requests := list(self._requests.values()):
            heard_at = max(each.heard_at or each.started_at for each in requests)
            if heard_at < overdue:
                return Delay("silent-provider", heard_at)
            return None if any(each.heard_at for each in requests) else self.failure
        if self.failure:
            return self.failure
        if self._tools:
            name, started_at = next(iter(self._tools.values()))
            return Delay("tool", started_at, name) if started_at < overdue else None
        return Delay("silent-agent", self._heard_at) if self._heard_at < overdue else None


def _failure(exchange: Exchange) -> Delay | None:
    status = exchange.http_status
    if not (error := failure_of(exchange, normalize.read_reply(exchange.api, exchange.reply[-_LAST_EVENTS:]))):
        return None
    kind: DelayKind
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        kind = "login"
    elif status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.PAYMENT_REQUIRED):
        kind = "limit"
    elif exchange.never_left and status == HTTPStatus.BAD_GATEWAY:
        kind = "unreachable"
    elif status < HTTPStatus.BAD_REQUEST:
        kind = "broken-reply"
    else:
        is_providers = status >= HTTPStatus.INTERNAL_SERVER_ERROR and exchange.was_sent
        kind = "provider-error" if is_providers else "rejected"
    return Delay(kind, exchange.finished_at, error, retry_at=exchange.retry_at)
