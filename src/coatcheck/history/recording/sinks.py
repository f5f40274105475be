"""Where the gateway's exchanges go: to history and records, and to traces. The store's code is loaded late."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from coatcheck.history.recording.annotations import Annotation
from coatcheck.history.recording.worker import RecordingWorker, Writer
from coatcheck.model.exchange import Exchange, ExchangeSink
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.model.settings import STORE_FILE, Settings
from coatcheck.project.workspace import Workspace

if TYPE_CHECKING:
    from coatcheck.history.recording.recorder import Recorder

_SECONDS_TO_LAUNCH = 0.7


class Recording:
    """The `ExchangeSink` of a workspace: it passes each exchange to the sinks that the settings turn on."""

    def __init__(self, worker: RecordingWorker | None, traces: ExchangeSink | None) -> None:
        self._worker = worker
        self._sinks: list[ExchangeSink] = [sink for sink in (worker, traces) if sink]

    def begin(self, exchange: Exchange) -> None:
        for sink in self._sinks:
            sink.begin(exchange)

    def finish(self, exchange: Exchange) -> None:
        for sink in self._sinks:
            sink.finish(exchange)

    def annotate(self, session: SessionRef, annotation: Annotation) -> None:
        if self._worker:
            self._worker.annotate(session, annotation)


@contextmanager
def open_recorder(workspace: Workspace) -> Iterator[Recording]:
    """Returns at once: the store is opened by the recording thread, when there is something to write or to scrub."""
    settings, traces = workspace.settings, None
    with ExitStack() as stack:
        if settings.otlp.endpoint:
            from coatcheck.history.otlp.sink import TraceSink

            traces = stack.enter_context(closing(TraceSink(workspace)))
        open_writer = partial(_spooler if settings.store.url else _recorder, workspace)
        worker = stack.enter_context(closing(RecordingWorker(open_writer, workspace.notify)))
        if settings.store.url and any(workspace.home.glob("spool/*/*.zst")):
            worker.request_upkeep()
        if is_recording(settings):
            workspace.on_learned(worker.learned)
            # An agent may stay open for hours without a request, and an earlier run may have left a scrub pending.
            stack.enter_context(_loading_after_launch(partial(_scrub_if_stored, workspace, worker, None)))
        else:
            # Tasks, and what was recorded earlier, are still scrubbed: at the end too, for what others have learned.
            workspace.on_learned(partial(_scrub_if_stored, workspace, worker))
            stack.callback(_scrub_if_stored, workspace, worker, None)
        yield Recording(worker if is_recording(settings) else None, traces)


def is_recording(settings: Settings) -> bool:
    return settings.history.enabled or settings.record.enabled


def load_recorder() -> None:
    """Imports the store's code, which would take half of the second in which the first turn is to reach the disk."""
    # The first write meets the same fault, and reports it.
    with suppress(Exception):
        import_module("coatcheck.history.opening")


@contextmanager
def _loading_after_launch(on_loaded: Callable[[], None]) -> Iterator[None]:
    def load() -> None:
        load_recorder()
        on_loaded()

    timer = threading.Timer(_SECONDS_TO_LAUNCH, load)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


def _scrub_if_stored(workspace: Workspace, worker: RecordingWorker, learner: Project | None) -> None:
    if not (workspace.settings.store.url or (workspace.home / STORE_FILE).exists()):
        return
    if learner:
        worker.learned(learner)
    else:
        worker.request_upkeep()


def _recorder(workspace: Workspace) -> "Recorder":
    from coatcheck.history.activity import Presence
    from coatcheck.history.recording.recorder import Recorder
    from coatcheck.history.stores import open_store

    return Recorder(open_store(workspace), workspace, Presence(workspace.home))


def _spooler(workspace: Workspace) -> Writer:
    from coatcheck.history.recording.courier import Courier
    from coatcheck.history.recording.spooler import Spooler
    from coatcheck.history.recording.spooling import spool_of

    spool = spool_of(workspace)
    return Spooler(spool, workspace, Courier(spool, partial(_recorder, workspace), workspace.notify))
