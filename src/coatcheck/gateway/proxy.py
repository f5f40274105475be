"""The whole path of one request: admit, read, mask, send, restore, reply, record."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from coatcheck.agents.registry import identify
from coatcheck.gateway import open_files
from coatcheck.gateway.body import decoded, parse_json
from coatcheck.gateway.chain import Chain
from coatcheck.gateway.client import ProviderClient
from coatcheck.gateway.http import AgentConnection, HungUp, Message, Receive, Send
from coatcheck.gateway.memory import MemoryKeeper
from coatcheck.gateway.replies import Delivery, pass_unchanged
from coatcheck.gateway.sessions import SessionFinder
from coatcheck.gateway.tally import Tally
from coatcheck.gateway.unrestored import UnrestoredRoutes
from coatcheck.gateway.upstreams import Target, Upstreams, upstream_named_in
from coatcheck.model import jsonio
from coatcheck.model.cancellation import abandon_on
from coatcheck.model.errors import NotSentError, RequestError, describe
from coatcheck.model.exchange import HUNG_UP, Exchange, ExchangeSink
from coatcheck.model.outgoing import Outgoing
from coatcheck.model.sessions import Purpose
from coatcheck.project.masked_request import MaskedRequest
from coatcheck.project.requests import mask_request
from coatcheck.project.settled import SettledRuns
from coatcheck.project.visited import VisitedProjects
from coatcheck.wire.api import Route
from coatcheck.wire.head import Head
from coatcheck.wire.registry import route_for
from coatcheck.wire.resent import RequestBody
from coatcheck.wire.threads import Threads

T = TypeVar("T")


@dataclass(slots=True, repr=False)
class _Visit:
    """One request of an agent, and how far it has come."""

    connection: AgentConnection
    route: Route
    exchange: Exchange
    is_recorded: bool = False
    """What was never admitted is not the agent's traffic, and a probe holds nothing to record."""
    masked: MaskedRequest | None = None


@dataclass(slots=True, repr=False)
class Proxy:
    """The gateway, as an ASGI application."""

    upstreams: Upstreams
    sessions: SessionFinder
    projects: VisitedProjects
    sink: ExchangeSink
    tally: Tally
    notify: Callable[[str], None]
    client: ProviderClient
    memory: MemoryKeeper
    chain: Chain
    settled: SettledRuns
    threads: Threads = field(default_factory=Threads)
    unrestored: UnrestoredRoutes = field(default_factory=UnrestoredRoutes)
    _requests: int = 0

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        self._requests += 1
        try:
            await self.handle(AgentConnection(scope, receive, send))
        finally:
            self._requests -= 1

    async def handle(self, connection: AgentConnection) -> None:
        visit = self._open(connection)
        try:
            target = self._admit(connection)
            if self.chain.is_masked(connection.headers):
                return await self._pass_on(connection, target)
            raw = await self._read(visit, target)
            masked, outgoing = await self._mask(visit, target, raw)
            await _unless_hung_up(connection, self._send_and_restore(visit, masked, outgoing))
        except HungUp:
            self._abandon(visit)
        except Exception as error:
            await self._refuse(visit, error)
        finally:
            await self._record(visit)

    def _open(self, connection: AgentConnection) -> _Visit:
        route = route_for(connection.path, upstream_named_in(connection.path))
        exchange = Exchange(self.sessions.launch, route.api_name, "", route.purpose, time.time(), status="failed")
        return _Visit(connection, route, exchange)

    def _admit(self, connection: AgentConnection) -> Target:
        target = self.upstreams.admit(connection.path, connection.headers)
        if "websocket" in connection.headers.get("upgrade", "").lower():
            # Agents fall back to HTTP at once on this status, and only on this one.
            raise RequestError(HTTPStatus.UPGRADE_REQUIRED, "WebSocket traffic cannot be masked: use HTTP")
        open_files.check_room(self._requests)
        return target

    async def _pass_on(self, connection: AgentConnection, target: Target) -> None:
        url = f"{target.base_url.rstrip('/')}{target.path}?{connection.query}".removesuffix("?")
        outgoing = Outgoing(connection.method, url, connection.headers_to_forward, await connection.read_body())

        async def relay() -> None:
            async with self.client.send(outgoing) as reply:
                await pass_unchanged(connection, reply)

        await _unless_hung_up(connection, relay())

    async def _read(self, visit: _Visit, target: Target) -> bytearray:
        """The headers come first, so that a body which cannot be read is still recorded in its session."""
        connection = visit.connection
        visit.is_recorded = connection.method != "HEAD"
        caller = identify(connection.headers, None, target.path, self.sessions.adapter)
        visit.exchange.session = self.sessions.presumed(connection.headers, caller)
        return await connection.read_body()

    async def _mask(self, visit: _Visit, target: Target, raw: bytearray) -> tuple[MaskedRequest, Outgoing]:
        masking = asyncio.to_thread(self._mask_in_thread, visit, target, raw)
        masked, outgoing = await _unless_hung_up(visit.connection, masking)
        visit.masked = masked
        self.tally.masked(masked.placeholders, masked.files)
        self.sink.begin(visit.exchange)
        return masked, outgoing

    def _mask_in_thread(self, visit: _Visit, target: Target, raw: bytearray) -> tuple[MaskedRequest, Outgoing]:
        connection, route, exchange = visit.connection, visit.route, visit.exchange
        began, named = time.perf_counter(), exchange.session.id
        data = decoded(raw, connection.headers.get("content-encoding", ""))
        settled = self.settled.find(named, data)
        body = RequestBody(route, data, parse_json, self.threads, settled.run if settled else None)
        request = body.request

        caller = identify(connection.headers, request.body, target.path, self.sessions.adapter)
        if caller:
            exchange.native_turn_id = caller.native_turn_id
            exchange.purpose = caller.purpose if route.purpose is Purpose.TURN else route.purpose
        exchange.session = self.sessions.resolve(connection.headers, caller, request.messages, exchange.purpose)

        head = Head(route, target.name, target.base_url, target.path, connection.query, connection.headers_to_forward)
        protection = self.projects.protection_of(exchange.session.project)
        masked = mask_request(protection, exchange.session, exchange.purpose, head, body, settled)
        # Without an id, a session is told by all its messages.
        if masked.settle and named != self.sessions.launch.id:
            masked.on_delivered = partial(self.settled.keep, named, masked.settle, settled)
        if masked.placeholders and not route.restores_reply:
            self.unrestored.report(head.path, self.notify)
        headers = head.headers + self.chain.headers_for(head.url)
        outgoing = Outgoing(connection.method, head.url, headers, masked.data, target.amend)

        exchange.route, exchange.request = head.path, masked.request.body
        exchange.upstream, exchange.host = head.upstream, head.host
        exchange.head, exchange.secrets = head.masked_parts(), masked.secrets
        exchange.request_bytes = len(outgoing.body)
        exchange.status = "rules-only" if masked.rules_only else "ok"
        exchange.mask_seconds = time.perf_counter() - began
        return masked, outgoing

    async def _send_and_restore(self, visit: _Visit, masked: MaskedRequest, outgoing: Outgoing) -> None:
        connection, exchange = visit.connection, visit.exchange
        delivery = Delivery(connection, exchange, masked)
        async with self.client.send(outgoing) as reply:
            exchange.http_status = reply.status
            if masked.request.api and reply.status == HTTPStatus.OK:
                # Not waited for: the reply's first words should not wait for the vault.
                asyncio.get_running_loop().run_in_executor(None, masked.accepted)
                await delivery.restored(reply, masked.request.api)
                if masked.on_delivered:
                    masked.on_delivered()
                return None
            if reply.status < HTTPStatus.BAD_REQUEST:
                return await pass_unchanged(connection, reply)
            error = await delivery.read_error(reply)
        if reply.status == HTTPStatus.BAD_REQUEST and (body := masked.second_try(exchange.reply[0])):
            # A run would bring the refused reasoning back, unread, with every later request.
            self.settled.clear()
            exchange.second_request, exchange.reply, exchange.http_status = body, [], 0
            packed = jsonio.dumps(masked.request.route.endpoint.pack(body))
            return await self._send_and_restore(visit, masked, replace(outgoing, body=packed))
        return await connection.reply(reply.status, reply.headers, error)

    def _abandon(self, visit: _Visit) -> None:
        visit.exchange.error = HUNG_UP
        if not visit.masked:
            # Nothing was sent, and nothing has failed.
            visit.is_recorded = False

    async def _refuse(self, visit: _Visit, error: Exception) -> None:
        exchange = visit.exchange
        status = error.status if isinstance(error, RequestError) else 502 if visit.masked else 500
        exchange.error = describe(error)
        exchange.never_left = isinstance(error, NotSentError) and exchange.second_request is None
        if not visit.masked and not isinstance(error, RequestError):
            exchange.error = f"the request could not be masked, so it was not sent: {exchange.error}"
            self.notify(exchange.error)
        if not visit.connection.has_replied:
            exchange.http_status = status
            await visit.connection.refuse(status, visit.route.error_body(status, exchange.error))

    async def _record(self, visit: _Visit) -> None:
        exchange, masked = visit.exchange, visit.masked
        if visit.is_recorded:
            exchange.finished_at = time.time()
            if masked:
                exchange.calls = masked.restorer.calls.outcomes
            self.tally.finished(exchange, len(masked.restorer.text.restored_ids) if masked else 0)
            self.sink.finish(exchange)
            self.memory.request_ended()
        if masked and not masked.has_ended and exchange.was_sent:
            await asyncio.to_thread(masked.ended)


async def _unless_hung_up(connection: AgentConnection, work: Coroutine[None, None, T]) -> T:
    """Cancelling the work stops its masking, or closes its upstream request so that the provider stops generating."""
    abandoned, context = threading.Event(), contextvars.copy_context()
    context.run(abandon_on, abandoned)
    working, closed = asyncio.create_task(work, context=context), asyncio.create_task(connection.closed())
    try:
        await asyncio.wait((working, closed), return_when=asyncio.FIRST_COMPLETED)
        if not working.done() and not connection.is_complete:
            abandoned.set()
            working.cancel()
            await asyncio.wait((working,))
            raise HungUp
        return await working
    finally:
        working.cancel()
        closed.cancel()
