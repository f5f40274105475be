"""The gateway's limits on requests and replies."""

import gzip
import json
import resource
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPException
from itertools import chain, repeat

import psutil
import zstandard

from drills.caps import FAR_OVER, LARGE, MEMORY_BYTES, MIB, REFUSAL_CPU_SECONDS, prose
from drills.scene import scene
from drills.trial import Trial
from tests.support.dialects import ANTHROPIC, Reply, frame
from tests.support.gateway import Client, Served
from tests.support.provider import Raw

_ENVELOPE = 1000
_DONE = b"end_turn"


@dataclass(frozen=True)
class Limit:
    name: str
    stated: int
    far_over: int
    wording: bytes
    exchange: Callable[[Client, int], bytes]
    """What the agent gets for an input of that size."""


def _post(client: Client, body: Iterable[bytes] | bytes, headers: dict[str, str] | None = None) -> bytes:
    try:
        response = client.send(ANTHROPIC.path(False), body, headers)
    except ConnectionError:
        # It was refused before all of it was sent.
        response = client.connection.getresponse()
    got = b""
    with suppress(ConnectionError, HTTPException):
        while piece := response.read1(MIB):
            got = got[-_ENVELOPE:] + piece
    client.connection.close()
    return got[-_ENVELOPE:]


def _padded(around: bytes, size: int, pack: Callable[[bytes], bytes] = bytes) -> Iterable[bytes]:
    """With prose in place of the `@`, in pieces."""
    head, _, tail = around.partition(b"@")
    whole, rest = divmod(size - _ENVELOPE, MIB)
    return chain([pack(head)], repeat(pack(prose(MIB)), whole), [pack(prose(rest) + tail)])


def _request(client: Client, size: int, encoding: str = "identity") -> bytes:
    pack = {"identity": bytes, "gzip": gzip.compress, "zstd": zstandard.compress}[encoding]
    pieces = _padded(json.dumps(ANTHROPIC.request(["@"])).encode(), size, pack)
    return _post(client, pieces if encoding == "identity" else b"".join(pieces), {"content-encoding": encoding})


def _nested(client: Client, depth: int) -> bytes:
    body = json.dumps(ANTHROPIC.request(["Hello"]) | {"extra": "@"})
    return _post(client, body.replace('"@"', "[" * (depth - 1) + "]" * (depth - 1)).encode())


def _reply(client: Client, size: int, streamed: bool) -> bytes:
    events = b"".join(map(frame, ANTHROPIC.events(Reply("@"), 1)))
    around = events if streamed else json.dumps(ANTHROPIC.whole(Reply("@"))).encode()
    kind = "text/event-stream" if streamed else "application/json"
    client.provider.script = lambda _: Raw(_padded(around, size), headers={"content-type": kind})
    return _post(client, json.dumps(ANTHROPIC.request(["Hello"], streamed)).encode())


LIMITS = (
    Limit("a request", LARGE, FAR_OVER, b"64 MiB", _request),
    Limit("a request in gzip", LARGE, FAR_OVER, b"64 MiB", partial(_request, encoding="gzip")),
    Limit("a request in zstd", LARGE, FAR_OVER, b"64 MiB", partial(_request, encoding="zstd")),
    Limit("a request's depth", 200, 1_000_000, b"200 levels", _nested),
    Limit("a whole reply", LARGE, FAR_OVER, b"64 MiB", partial(_reply, streamed=False)),
    Limit("a reply's event", LARGE, FAR_OVER, b"64 MiB", partial(_reply, streamed=True)),
)


def run(trial: Trial) -> None:
    """The short form shares one gateway. The full one does not, as its store would still be busy with the last."""
    for limits in [LIMITS] if trial.short else [(limit,) for limit in LIMITS]:
        with scene() as (user, provider):
            with Served(user, provider) as served:
                resource.prlimit(served.process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
                for limit in limits:
                    with trial.surviving(limit.name):
                        _try(trial, served, limit)
            log = served.log.read_text()
            trial.expect("MemoryError" not in log, f"{limits[-1].name}: the gateway ran out of memory: {log[:300]!r}")


def _try(trial: Trial, served: Served, limit: Limit) -> None:
    def exchange(size: int) -> bytes:
        served.provider.script = lambda _: Reply("Done.")
        return limit.exchange(served.client(), size)

    process = psutil.Process(served.process.pid)
    before = sum(process.cpu_times()[:2])
    got = exchange(limit.far_over)
    seconds = sum(process.cpu_times()[:2]) - before
    trial.expect(limit.wording in got and _DONE not in got, f"{limit.name}, far over: the agent got {got[-200:]!r}")
    trial.expect(seconds < REFUSAL_CPU_SECONDS, f"{limit.name}, far over: the refusal took {seconds:.0f} s of CPU")
    got = exchange(MIB if trial.short and limit.stated == LARGE else limit.stated)
    trial.expect(_DONE in got, f"{limit.name}, under the limit: the agent got {got[-200:]!r}")
