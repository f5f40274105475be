"""Tracing on a thread of its own, which neither a request nor the exit waits for long."""

import threading
from importlib.util import find_spec
from queue import SimpleQueue

from coatcheck.model.errors import ConfigError, describe
from coatcheck.model.exchange import Exchange
from coatcheck.model.limits import MIB
from coatcheck.model.sessions import Purpose
from coatcheck.project.workspace import Workspace

_MOST_WAITING = 512
_MOST_WAITING_BYTES = 64 * MIB
_SECONDS_TO_LOAD = 3.0
_SECONDS_TO_SEND = 1.0


class TraceSink:
    """The `ExchangeSink` that exports an OpenTelemetry span for each request."""

    def __init__(self, workspace: Workspace) -> None:
        if not _is_installed():
            raise ConfigError("otlp.endpoint needs the OpenTelemetry SDK: install coatcheck again as coatcheck[otlp]")
        self._workspace = workspace
        self._waiting = SimpleQueue[Exchange | None]()
        self._queued_bytes = self._taken_bytes = 0
        self._spans_made = threading.Event()
        self._has_warned = False
        self._thread = threading.Thread(target=self._run, name="coatcheck-traces", daemon=True)
        self._thread.start()

    def begin(self, exchange: Exchange) -> None:
        pass

    def finish(self, exchange: Exchange) -> None:
        if exchange.api == "unknown" or exchange.purpose == Purpose.COUNT:
            return
        if self._waiting.qsize() < _MOST_WAITING and self._queued_bytes - self._taken_bytes < _MOST_WAITING_BYTES:
            self._queued_bytes += exchange.request_bytes
            self._waiting.put(exchange)
        else:
            self._warn("requests come faster than their spans are made")

    def close(self) -> None:
        self._waiting.put(None)
        self._spans_made.wait(_SECONDS_TO_LOAD)
        self._thread.join(_SECONDS_TO_SEND)
        if self._thread.is_alive():
            self._warn("the collector does not answer")

    def _run(self) -> None:
        spans = None
        while exchange := self._waiting.get():
            self._taken_bytes += exchange.request_bytes
            try:
                from coatcheck.history.otlp.spans import Spans

                spans = spans or Spans(self._workspace, self._warn)
                spans.add(exchange)
            except Exception as error:
                self._warn(describe(error))
        self._spans_made.set()
        if spans:
            spans.close()

    def _warn(self, cause: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._workspace.notify(f"warning: traces are not being exported in full: {cause}")


def _is_installed() -> bool:
    try:
        return all(map(find_spec, ("opentelemetry.sdk", "opentelemetry.exporter.otlp.proto.http")))
    except ModuleNotFoundError:
        return False
