"""What the gateway refuses, and how it passes on the provider's own failures."""

import gzip
import http.client
import json
import socket
import sqlite3
import threading
from urllib.parse import urlsplit

import pytest
import zstandard

from tests.support.cli import User
from tests.support.dialects import ANTHROPIC, Call, Reply, frame
from tests.support.gateway import Served
from tests.support.provider import Provider, Raw
from tests.support.secrets import PLAIN

MIB = 1024 * 1024
BODY = json.dumps(ANTHROPIC.request([PLAIN])).encode()


def error_of(response, dialect):
    body = json.loads(response.read())
    required = {"anthropic": "type", "openai": "param", "gemini": "status"}[dialect.upstream]
    assert required in body["error"]
    assert (body.get("type") == "error") == (dialect is ANTHROPIC)
    assert PLAIN not in repr(body)
    return response.status, body["error"]["message"]


BAD_BODIES = {
    "cut JSON": (lambda: BODY[:-3], "", 400, "not valid JSON"),
    "not UTF-8": (lambda: b'{"a": "\xff"}', "", 400, "not valid JSON"),
    "cut gzip": (lambda: gzip.compress(BODY)[:-9], "gzip", 400, "gzip"),
    "cut zstd": (lambda: zstandard.compress(BODY)[:-9], "zstd", 400, "not valid"),
    "not zstd": (lambda: BODY, "zstd", 400, "zstd"),
    "unknown encoding": (lambda: BODY, "br", 415, "Content-Encoding"),
    "201 levels": (lambda: b"[" * 201 + b"]" * 201, "", 400, "200 levels"),
    "a million levels": (lambda: b"[" * 10**6, "", 400, "200 levels"),
    "zstd bomb": (lambda: zstandard.compress(b" " * MIB) * 5000, "zstd", 413, "64 MiB"),
    "gzip bomb": (lambda: gzip.compress(b" " * MIB) * 500, "gzip", 413, "64 MiB"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_body_is_refused(client, case):
    body, encoding, status, cause = BAD_BODIES[case]
    response = client.send("/v1/messages", body(), {"content-encoding": encoding} if encoding else {})
    got_status, message = error_of(response, ANTHROPIC)
    assert (got_status, cause in message) == (status, True)
    assert not client.provider.received


def test_a_refusal_has_the_providers_shape(any_client):
    assert error_of(any_client.send(any_client.dialect.path(True), b"{"), any_client.dialect)[0] == 400


def test_200_levels_are_masked(client):
    body = b'{"a":' * 199 + json.dumps([PLAIN]).encode() + b"}" * 199
    assert PLAIN.encode() not in client.forwarded(body).raw


def test_a_declared_length_over_the_limit_is_refused_before_the_body_is_sent(client):
    assert error_of(client.send("/v1/messages", b"", {"content-length": str(65 * MIB)}), ANTHROPIC)[0] == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "rebound.example"}, 403),
        ({"host": "localhost.rebound.example"}, 403),
        ({"origin": "http://127.0.0.1"}, 403),
        ({"connection": "Upgrade", "upgrade": "websocket"}, 426),
    ],
)
def test_browsers_and_websockets_are_refused(client, headers, status):
    assert error_of(client.send("/v1/messages", None, headers, "GET"), ANTHROPIC)[0] == status
    assert not client.provider.received


@pytest.mark.parametrize("path", ["/v1/messages", "/s//anthropic/v1/messages", "/s/wrong/anthropic/v1/messages"])
def test_a_missing_token_is_refused(served, path):
    connection = http.client.HTTPConnection(urlsplit(served.bases["anthropic"]).netloc)
    connection.request("POST", path, BODY)
    assert error_of(connection.getresponse(), ANTHROPIC)[0] == 401
    assert not served.provider.received


def test_the_providers_errors_and_limits_pass_through(any_client):
    error = {"error": {"message": "slow down"}}
    limits = {"retry-after": "7", "anthropic-ratelimit-unified-status": "rejected"}
    any_client.provider.script = lambda _: Raw.json(error, 429, **limits)
    response = any_client.send(any_client.dialect.path(True), any_client.dialect.request(["Hi."], True))
    assert (response.status, json.loads(response.read())) == (429, error)
    assert {name: response.getheader(name) for name in limits} == limits


def test_a_redirect_is_not_handed_to_the_agent(client):
    client.provider.script = lambda _: Raw.json({}, 307, location=f"{client.provider.url}/moved")
    response = client.send("/v1/messages", BODY)
    assert (error_of(response, ANTHROPIC)[0], response.getheader("location")) == (502, None)


def test_cookies_are_not_replayed(client):
    client.provider.script = lambda _: Raw.json({}, **{"set-cookie": "a=b"})
    client.send("/v1/messages", BODY).read()
    assert "cookie" not in client.forwarded(BODY).headers


def test_an_unreachable_provider_is_502(tmp_path):
    with socket.socket() as reserved, Provider() as provider:
        reserved.bind(("127.0.0.1", 0))
        provider.url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with Served(User(tmp_path), provider) as served:
            status, message = error_of(served.client().send("/v1/messages", BODY), ANTHROPIC)
    assert (status, "cannot reach the provider" in message) == (502, True)


def test_hanging_up_closes_the_upstream_request(client):
    closed = threading.Event()

    def endless():
        try:
            for _ in range(3000):
                yield frame({"type": "ping"})
                closed.wait(0.01)
        except GeneratorExit:
            closed.set()

    client.provider.script = lambda _: Raw(endless())
    response = client.send("/v1/messages", ANTHROPIC.request(["Hi."], True))
    response.readline()
    response.close()
    client.connection.close()
    assert closed.wait(20)


def test_a_broken_stream_delivers_no_part_of_a_call(client):
    def broken(seen):
        events = ANTHROPIC.events(Reply("So.", [Call("bash", {"command": f"rm -r {seen.placeholder()}/tmp"})]), 9)
        return Raw([*map(frame, events[:-4]), None])

    client.provider.script = broken
    with pytest.raises(http.client.IncompleteRead) as broke:
        client.send("/v1/messages", ANTHROPIC.request([PLAIN], True)).read()
    assert b"So." in broke.value.partial
    assert b"event: error" in broke.value.partial
    assert b"tool_use" not in broke.value.partial


def test_masking_fails_closed_when_the_vault_cannot_be_written(serve):
    served = serve()
    with sqlite3.connect(served.user.state / "vault" / "vault.db") as vault:
        vault.execute("DROP TABLE placeholders")
    status, message = error_of(served.client().send("/v1/messages", BODY), ANTHROPIC)
    assert (status, "vault" in message) == (500, True)
    assert not served.provider.received
