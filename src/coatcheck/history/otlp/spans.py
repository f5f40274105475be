"""One span for each call to a model, as https://opentelemetry.io/docs/specs/semconv/gen-ai/gen-ai-spans/ has it."""

import logging
from collections.abc import Callable, Sequence
from importlib.metadata import version
from itertools import takewhile

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import SpanKind, StatusCode

from coatcheck.history.recording.journal import failure_of
from coatcheck.history.recording.recorder import request_of
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, Part, TextPart, ToolCallPart
from coatcheck.model.exchange import Exchange
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB
from coatcheck.model.text import shorten
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.wire import normalize
from coatcheck.wire.registry import APIS

_PATH = "/v1/traces"
_LONGEST_TEXT = 16 * KIB
_MOST_MESSAGES = 16


class _Exporter(OTLPSpanExporter):
    def __init__(self, endpoint: str, warn: Callable[[str], None]) -> None:
        super().__init__(endpoint=endpoint.rstrip("/").removesuffix(_PATH) + _PATH)
        self._warn = warn

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if (result := super().export(spans)) is not SpanExportResult.SUCCESS:
            self._warn("the collector does not take them")
        return result


class Spans:
    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        # The SDK logs every retry, which would land in the middle of an agent's screen.
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL + 1)
        self._settings, self._workspace = workspace.settings.otlp, workspace
        resource = Resource.create({"service.name": "coatcheck", "service.version": version("coatcheck")})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        exporter = _Exporter(self._settings.endpoint or "", warn)
        self._provider.add_span_processor(
            BatchSpanProcessor(exporter, max_queue_size=512, max_export_batch_size=16, schedule_delay_millis=1000)
        )
        self._tracer = self._provider.get_tracer("coatcheck")

    def close(self) -> None:
        self._provider.shutdown()

    def add(self, exchange: Exchange) -> None:
        session, reply = exchange.session, normalize.read_reply(exchange.api, exchange.reply)
        masker = self._workspace.storage_masker(session.project, session.scope)
        history = APIS[exchange.api].history
        operation = history.telemetry_operation
        model = masker.name(normalize.requested_model(exchange.request, exchange.route))
        attributes: JsonObject = {
            "gen_ai.operation.name": operation,
            "gen_ai.provider.name": history.telemetry_provider,
            "gen_ai.conversation.id": session.id,
            "gen_ai.agent.name": session.adapter,
            "gen_ai.request.model": model,
            "gen_ai.response.model": masker.name(reply.model),
            "gen_ai.response.id": masker.name(reply.id),
            "coatcheck.purpose": exchange.purpose.value,
            "coatcheck.masking.status": exchange.status,
            "coatcheck.calls.restored": sum(call.status == "restored" for call in exchange.calls),
            "coatcheck.calls.blocked": sum(call.status == "blocked" for call in exchange.calls),
        }
        if usage := reply.usage:
            attributes |= {
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": usage.cache_read_tokens,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens,
            }
        if error := failure_of(exchange, reply):
            attributes["error.type"] = str(exchange.http_status) if exchange.http_status >= 400 else "_OTHER"
        if self._settings.include_messages:
            attributes |= _messages(request_of(exchange), reply.parts, masker, has_failed=bool(error))
        span = self._tracer.start_span(
            f"{operation} {model or ''}".strip(),
            Context(),
            SpanKind.CLIENT,
            {name: value for name, value in attributes.items() if value is not None},
            start_time=int(exchange.started_at * 1e9),
        )
        if error:
            # A provider's error may quote the conversation.
            span.set_status(StatusCode.ERROR, masker.error(error) if self._settings.include_messages else None)
        span.end(int(exchange.finished_at * 1e9))


def _messages(request: list[Entry], reply: list[Part], masker: StorageMasker, *, has_failed: bool) -> JsonObject:
    """Of the request, only what follows the model's last message: the rest is in earlier spans."""
    recent = [*takewhile(lambda entry: entry.role != "assistant", reversed(request))][:_MOST_MESSAGES]
    asked = [entry for entry in reversed(recent) if entry.role != "system"]
    *inputs, output = map(_message, masker.entries([*asked, Entry("assistant", reply)]))
    has_called = any(isinstance(part, ToolCallPart) for part in reply)
    output["finish_reason"] = "error" if has_failed else "tool_call" if has_called else "stop"
    return {"gen_ai.input.messages": jsonio.dumps_text(inputs), "gen_ai.output.messages": jsonio.dumps_text([output])}


def _message(entry: Entry) -> JsonObject:
    return {"role": entry.role, "parts": [_part(entry, part) for part in entry.parts]}


def _part(entry: Entry, part: Part) -> JsonObject:
    if not isinstance(part, ToolCallPart):
        kind = "text" if isinstance(part, TextPart) else "reasoning"
        return {"type": kind, "content": shorten(part.text, _LONGEST_TEXT)}
    if entry.role == "tool":
        response = shorten(part.result or part.error or "", _LONGEST_TEXT)
        return {"type": "tool_call_response", "id": part.id, "response": response}
    text = jsonio.dumps_text(part.arguments)
    arguments = part.arguments if len(text) <= _LONGEST_TEXT else shorten(text, _LONGEST_TEXT)
    return {"type": "tool_call", "id": part.id, "name": part.name, "arguments": arguments}
