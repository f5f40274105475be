"""Passing the provider's reply to the agent, restored."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime

from coatcheck.gateway.client import ProviderReply
from coatcheck.gateway.http import AgentConnection
from coatcheck.model import jsonio
from coatcheck.model.errors import RequestError, describe
from coatcheck.model.exchange import Exchange
from coatcheck.model.jsonio import objects
from coatcheck.model.limits import MAX_BODY_BYTES, MIB
from coatcheck.project.masked_request import MaskedRequest
from coatcheck.wire.anthropic.bedrock import EVENT_STREAM, EventStreamCodec
from coatcheck.wire.api import Api
from coatcheck.wire.reply_stream import ReplyStream

# Agents give up on a silent stream, the most impatient after some 20 seconds.
_NO_OP_SECONDS = 1.0
_LEADING_JUNK = b"\xef\xbb\xbf \t\r\n"


class Delivery:
    """Writes one reply to the agent, and notes it in the exchange."""

    def __init__(self, connection: AgentConnection, exchange: Exchange, masked: MaskedRequest) -> None:
        self._connection = connection
        self._exchange = exchange
        self._masked = masked
        self._restorer = masked.restorer
        self._encode: Callable[[bytes], bytes] = bytes

    async def read_error(self, reply: ProviderReply) -> bytes:
        body = await _whole(reply.chunks)
        self._exchange.reply = [jsonio.loads_or_none(body) or body.decode(errors="replace")]
        self._exchange.retry_at = _retry_time(dict(reply.headers).get(b"retry-after", b"").decode("latin-1"))
        return body

    async def restored(self, reply: ProviderReply, api: Api) -> None:
        content_type = dict(reply.headers).get(b"content-type", b"")
        if content_type.startswith(EVENT_STREAM):
            await self._framed(reply, api)
            return
        # Some providers leave the content type out or get it wrong, so the first bytes decide.
        is_labelled_stream = content_type.startswith(b"text/event-stream")
        if is_labelled_stream:
            await self._connection.start(reply.status, reply.headers)
        first = b""
        async for chunk in reply.chunks:
            if first := (first + chunk).lstrip(_LEADING_JUNK):
                break
        if first.startswith((b"{", b"[")) or not first:
            await self._whole(reply, first + await _whole(reply.chunks), api)
            return
        if not is_labelled_stream:
            await self._connection.start(reply.status, reply.headers)
        await self._streamed(first, reply.chunks, ReplyStream(api.stream(self._restorer)))

    async def _framed(self, reply: ProviderReply, api: Api) -> None:
        """Amazon's binary stream, which is restored as the events that it holds."""
        codec = EventStreamCodec()
        events = _decoded(reply.chunks, codec)
        self._encode = codec.encode
        await self._connection.start(reply.status, reply.headers)
        await self._streamed(await anext(events, b""), events, ReplyStream(api.stream(self._restorer)))

    async def _whole(self, reply: ProviderReply, body: bytes, api: Api) -> None:
        body = await asyncio.to_thread(self._restored_body, body, api)
        if self._connection.has_replied:
            await self._connection.write(body, last=True)
        else:
            await self._connection.reply(reply.status, reply.headers, body)

    def _restored_body(self, body: bytes, api: Api) -> bytes:
        value = jsonio.loads_or_none(body)
        if body and value is None:
            raise RequestError(502, "the provider's reply is not valid JSON")
        with self._timed():
            if isinstance(value, list):
                # Without `alt=sse`, Gemini streams its events as one array.
                self._exchange.streamed, self._exchange.reply = True, jsonio.loads(body)
                stream = api.stream(self._restorer)
                events = [ready for event in objects(value) for ready in stream.feed(event)]
                body = jsonio.dumps([*events, *stream.finish(cleanly=True)])
            elif value is not None:
                self._exchange.reply = [jsonio.loads(body)]
                api.restore_whole(value, self._restorer)
                body = jsonio.dumps(value)
        self._commit_calls()
        self._masked.replied(self._exchange.reply)
        return body

    async def _streamed(self, chunk: bytes, rest: AsyncIterator[bytes], stream: ReplyStream) -> None:
        self._exchange.streamed = True
        last_write = time.monotonic()
        try:
            while chunk:
                self._exchange.heard_at = time.time()
                if stream.may_end_call(chunk):
                    ready = await asyncio.to_thread(self._restored_chunk, stream, chunk)
                else:
                    ready = self._restored_chunk(stream, chunk)
                if not ready and time.monotonic() - last_write >= _NO_OP_SECONDS:
                    ready = stream.no_op()
                if ready:
                    await self._write(ready)
                    last_write = time.monotonic()
                chunk = await anext(rest, b"")
            await self._write(await asyncio.to_thread(self._restored_end, stream), last=True)
        except Exception as error:
            # Some agents ignore an error event, so the connection is also left to break.
            with suppress(Exception):
                await self._write(stream.fail(self._masked.request.route.error_body(502, describe(error))))
            raise
        finally:
            self._exchange.reply = self._exchange.reply or stream.originals()

    async def _write(self, events: bytes, *, last: bool = False) -> None:
        await self._connection.write(self._encode(events), last=last)

    def _restored_chunk(self, stream: ReplyStream, chunk: bytes) -> bytes:
        with self._timed():
            ready = stream.feed(chunk)
        self._commit_calls()
        return ready

    def _restored_end(self, stream: ReplyStream) -> bytes:
        ready = stream.finish()
        self._commit_calls()
        self._exchange.reply = stream.originals()
        self._masked.replied(self._exchange.reply)
        return ready

    def _commit_calls(self) -> None:
        if self._restorer.calls.needs_commit:
            self._restorer.calls.commit()

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._exchange.restore_seconds += time.perf_counter() - began


async def pass_unchanged(connection: AgentConnection, reply: ProviderReply) -> None:
    """For a reply with nothing to restore, such as one on a route that we do not know."""
    await connection.start(reply.status, reply.headers)
    async for chunk in reply.chunks:
        await connection.write(chunk)
    await connection.write(b"", last=True)


async def _decoded(chunks: AsyncIterator[bytes], codec: EventStreamCodec) -> AsyncIterator[bytes]:
    async for chunk in chunks:
        if events := codec.decode(chunk):
            yield events
    codec.finish()


def _retry_time(header: str) -> float | None:
    """`Retry-After` holds either seconds or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return time.time() + float(header)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header).timestamp()
    return None


async def _whole(chunks: AsyncIterator[bytes]) -> bytes:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise RequestError(502, f"the provider's reply is over the limit of {MAX_BODY_BYTES // MIB} MiB")
    return bytes(body)
