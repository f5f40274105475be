import http.client
import json
import queue
import socket
import threading
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest

from coatcheck.bridge.guard import MAX_PENDING_REQUESTS, MAX_REQUEST_BYTES, MAX_REQUESTS_A_MINUTE
from coatcheck.bridge.server import MAX_RUNNING_CALLS
from coatcheck.model.bridge import Arguments, Result, Tool
from coatcheck.model.errors import ConfigError
from tests.support.bridge import Refused, call, headers_for, hosted, rpc, texts_of, tools_of

LIST = rpc("tools/list")
LINGER = rpc("tools/call", name="linger", arguments={})


class Nothing(Arguments):
    """Takes no arguments."""


class Lingering:
    """A tool that runs until its call is ended."""

    def __init__(self):
        self.calls = queue.Queue()
        self.tool = Tool("linger", Nothing, self.run)

    def run(self, _, call):
        self.calls.put(call)
        call.ended.wait(30)
        return Result("too late")


def start(bridge, body=LIST, method="POST", path="/mcp", **changed):
    connection = http.client.HTTPConnection(urlsplit(bridge.url).netloc, timeout=30)
    headers = headers_for(bridge) | {name.replace("_", "-"): value for name, value in changed.items()}
    connection.request(method, path, body, {name: value for name, value in headers.items() if value is not None})
    return connection


def answer(connection):
    with closing(connection):
        response = connection.getresponse()
        return response.status, response.read().decode()


def status(bridge, *arguments, **changed):
    return answer(start(bridge, *arguments, **changed))[0]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_caller_has_only_the_chosen_tools(workspace, mode):
    with hosted(workspace, ["history_list"]) as bridge:
        assert set(tools_of(bridge, mode)) == {"history_list", "payload_read"}
        assert texts_of(bridge, "history_list", mode) == ['{"sessions":[]}']
        with pytest.raises(Refused, match="no such tool"):
            texts_of(bridge, "history_search", mode, query="x")


def test_an_unknown_tool_cannot_be_chosen(workspace):
    with pytest.raises(ConfigError, match="history_search"), hosted(workspace, ["task_send"]):
        pass


def test_every_request_needs_this_bridges_token_and_address(workspace):
    with hosted(workspace, ["history_list"]) as bridge, hosted(workspace, ["history_list"]) as other:
        for body in (LIST, rpc("initialize"), rpc("server/discover"), rpc("tools/call", name="history_list")):
            for header in (None, "Bearer", "Bearer é", f"Basic {bridge.token}", f"Bearer {other.token}"):
                assert status(bridge, body, Authorization=header) == 401
        port = urlsplit(bridge.url).port
        assert [status(bridge, Host=host) for host in (f"example.test:{port}", "127.0.0.1")] == [421, 421]
        assert [status(bridge, Origin=origin) for origin in ("https://example.test", "null")] == [403, 403]
        assert status(bridge, path="/.well-known/oauth-protected-resource", Authorization=None) == 404
        assert status(bridge) == 200


def test_there_is_no_transport_to_take_over(workspace):
    hello = rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"})
    with hosted(workspace, ["history_list"]) as bridge:
        with closing(start(bridge, hello)) as connection:
            response = connection.getresponse()
            assert (response.status, response.getheader("mcp-session-id")) == (200, None)
        assert status(bridge, Authorization=None, Mcp_Session_Id="0" * 32) == 401
        assert [status(bridge, None, method) for method in ("GET", "DELETE")] == [405, 405]


def test_a_tool_is_told_whose_call_it_is(workspace):
    tool = Tool("whoami", Nothing, lambda _, call: Result([call.grant.session_id, call.grant.generation]))
    with hosted(workspace, extra_tools=[tool]) as bridge:
        assert call(bridge, "whoami") == [None, "g1"]
        bridge.bind_session("s1")
        assert call(bridge, "whoami") == ["s1", "g1"]
        with pytest.raises(Refused, match="unknown field"):
            call(bridge, "whoami", session_id="s2")


def test_the_token_is_masked_and_is_in_no_file(workspace):
    with hosted(workspace) as bridge:
        masked = workspace.storage_masker(workspace.project, "s1").mask(f"echo {bridge.token}")
        assert masked.startswith("echo MASKED_COATCHECK_BRIDGE_TOKEN_")
        assert bridge.token not in repr(bridge)
    assert not [p for p in workspace.home.rglob("*") if p.is_file() and bridge.token.encode() in p.read_bytes()]


def test_revoking_ends_a_running_call(workspace):
    lingering = Lingering()
    with hosted(workspace, extra_tools=[lingering.tool]) as bridge:
        connection = start(bridge, LINGER)
        running = lingering.calls.get(timeout=30)
        bridge.revoke()
        code, body = answer(connection)
        assert (code, "too late" in body, running.ended.is_set()) == (401, False, True)
        assert status(bridge) == 401


def test_a_call_ends_with_its_caller_and_with_disposal_which_leaves_no_port_or_thread(workspace):
    lingering = Lingering()
    with hosted(workspace, extra_tools=[lingering.tool]) as bridge:
        with closing(start(bridge, LINGER)):
            left = lingering.calls.get(timeout=30)
        assert left.ended.wait(10)
        connection = start(bridge, LINGER)
        running = lingering.calls.get(timeout=30)
    assert running.ended.is_set()
    assert answer(connection)[0] == 401
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("bridge")]
    with pytest.raises(ConnectionRefusedError):
        status(bridge)


def test_malformed_input_is_refused_quietly_and_the_bridge_goes_on(workspace, capfd):
    calls = [rpc("tools/call"), rpc("tools/call", name=7), rpc("tools/call", name="history_list", arguments=[1])]
    bodies = [b"", b"{", b"\xff\xfe", b"[" * 500_000, b"null", b"[" + LIST + b"]", rpc("no/such"), *calls]
    with hosted(workspace, ["history_list"]) as bridge:
        for body in bodies:
            for version in ("2025-06-18", "2026-07-28", "nonsense"):
                code, text = answer(start(bridge, body, Mcp_Protocol_Version=version))
                assert (code in (200, 400, 404), "error" in json.loads(text)) == (True, True), (body[:20], version)
        assert status(bridge) == 200
    assert capfd.readouterr() == ("", "")


def test_a_request_over_2_mib_is_refused_however_it_is_sent(workspace):
    with hosted(workspace, ["history_list"]) as bridge:
        assert status(bridge, LIST.ljust(MAX_REQUEST_BYTES)) == 200
        assert status(bridge, None, Content_Length=str(MAX_REQUEST_BYTES + 1)) == 413
        assert status(bridge, iter([LIST, b" " * MAX_REQUEST_BYTES])) == 413
        with socket.create_connection(("127.0.0.1", urlsplit(bridge.url).port)) as raw:
            raw.sendall(b"POST /mcp HTTP/1.1\r\nX-Long: ")
            megabytes = 0
            with suppress(ConnectionError):
                while megabytes < 64:
                    raw.sendall(b"a" * 2**20)
                    megabytes += 1
            assert megabytes < 64


def test_running_calls_and_pending_requests_are_limited(workspace):
    lingering = Lingering()
    with hosted(workspace, extra_tools=[lingering.tool]) as bridge, ExitStack() as connections:
        for _ in range(MAX_RUNNING_CALLS):
            connections.enter_context(closing(start(bridge, LINGER)))
            lingering.calls.get(timeout=30)
        assert "calls are running" in answer(start(bridge, LINGER))[1]
        for _ in range(MAX_PENDING_REQUESTS - MAX_RUNNING_CALLS):
            connections.enter_context(closing(start(bridge, b"{", Content_Length="100")))
        assert 429 in (status(bridge) for _ in range(50))
        connections.close()
        assert 200 in (status(bridge) for _ in range(50))


def test_requests_are_limited_in_number_and_strangers_use_up_none(workspace):
    with hosted(workspace) as bridge:
        assert status(bridge, Authorization=None) == 401
        assert {status(bridge, b"{") for _ in range(MAX_REQUESTS_A_MINUTE)} == {400}
        assert status(bridge) == 429


def test_an_error_in_a_tool_shows_no_content(workspace):
    tool = Tool("broken", Nothing, lambda *_: {}["private words"])
    with hosted(workspace, extra_tools=[tool]) as bridge, pytest.raises(Refused, match=r"^KeyError at \S+$"):
        call(bridge, "broken")
