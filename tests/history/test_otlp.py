"""Traces, as a local receiver gets them from the official SDK."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from coatcheck.history.otlp import sink as tracing
from coatcheck.history.recording.sinks import open_recorder
from coatcheck.model.errors import ConfigError
from tests.history.recorded import OK
from tests.support.dialects import GEMINI, Call, Reply
from tests.support.secrets import github_token

pytestmark = pytest.mark.parametrize("either_store", ["sqlite"], indirect=True)

TOKEN = github_token("otlp")


@pytest.fixture
def receiver(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append((self.path, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("_SECONDS_TO_LOAD", "_SECONDS_TO_SEND"):
        monkeypatch.setattr(tracing, name, 30)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def traced(recorded, receiver, config=""):
    recorded.restart(f'[otlp]\nendpoint = "{receiver.url}"\n{config}')
    with open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["old", OK, f"use {TOKEN}"], Reply(f"saw {TOKEN}", [Call("bash", {"a": 1})])))
        sink.finish(recorded.exchange(["a"], [{"error": {"message": TOKEN}}], dialect=GEMINI, http_status=429))
    assert {path for path, _ in receiver.received} == {"/v1/traces"} and recorded.notices == []
    assert not any(TOKEN.encode() in body for _, body in receiver.received)
    requests = [ExportTraceServiceRequest.FromString(body) for _, body in receiver.received]
    spans = [span for request in requests for span in request.resource_spans[0].scope_spans[0].spans]
    return [(span, {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}) for span in spans]


def test_each_call_is_a_span_without_content(recorded, receiver):
    (span, attributes), (failed, of_failed) = traced(recorded, receiver)
    assert (span.name, span.kind) == ("chat m", span.SPAN_KIND_CLIENT)
    assert {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.conversation.id": "s1",
        "gen_ai.usage.input_tokens": 20,
    }.items() <= attributes.items()
    assert (of_failed["error.type"], failed.status.code) == ("429", failed.status.STATUS_CODE_ERROR)
    assert not any(b"MASKED_" in body for _, body in receiver.received)
    assert recorded.said()[:2] == ["old", "ok"]


def test_messages_are_masked_and_need_no_history(recorded, receiver):
    off = "[history]\nenabled = false\n[record]\nenabled = false"
    (_, attributes), _ = traced(recorded, receiver, f"include_messages = true\n{off}")
    [asked], [answered] = (json.loads(attributes[f"gen_ai.{side}.messages"]) for side in ("input", "output"))
    assert asked["parts"][0]["content"].startswith("use MASKED_")
    assert [part["type"] for part in answered["parts"]] == ["text", "tool_call"]


def test_it_is_off_unless_it_is_configured(recorded, receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    with open_recorder(recorded.workspace) as sink:
        sink.finish(recorded.exchange(["a"]))
    assert receiver.received == []


def test_a_collector_that_never_answers_is_one_warning(recorded, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        recorded.restart(f'[otlp]\nendpoint = "http://127.0.0.1:{silent.getsockname()[1]}"')
        with open_recorder(recorded.workspace) as sink:
            sink.finish(recorded.exchange(["a"]))
    assert recorded.said() == ["a", "ok"]
    assert recorded.notices == ["warning: traces are not being exported in full: the collector does not answer"]


def test_spans_that_find_the_queue_full_are_one_warning(recorded, receiver, monkeypatch):
    monkeypatch.setattr(tracing, "_MOST_WAITING", 0)
    recorded.restart(f'[otlp]\nendpoint = "{receiver.url}"')
    with open_recorder(recorded.workspace) as sink:
        for prompt in "ab":
            sink.finish(recorded.exchange([prompt]))
    [notice] = recorded.notices
    assert "not being exported in full" in notice and receiver.received == []


def test_without_the_extra_the_message_says_how_to_install_it(recorded, monkeypatch):
    monkeypatch.setattr(tracing, "find_spec", lambda _: None)
    recorded.restart('[otlp]\nendpoint = "http://127.0.0.1:1"')
    with pytest.raises(ConfigError, match=r"coatcheck\[otlp\]"), open_recorder(recorded.workspace):
        pass
