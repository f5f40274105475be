"""Wiring the gateway to history, and to traces."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from coatcheck.history.recording.worker import RecordingWorker, Writer
from coatcheck.model.exchange import Exchange, ExchangeSink
from coatcheck.model.settings import Settings
from coatcheck.project.workspace import Workspace

if TYPE_CHECKING:
    from coatcheck.history.recording.recorder import Recorder


class _Unrecorded:
    def begin(self, exchange: Exchange) -> None:
        pass

    def finish(self, exchange: Exchange) -> None:
        pass


@contextmanager
def open_recorder(workspace: Workspace) -> Iterator[ExchangeSink]:
    """Returns at once: the store is opened by the recording thread, when there is something to write."""
    settings = workspace.settings
    with ExitStack() as stack:
        sink: ExchangeSink = _Unrecorded()
        if settings.otlp.endpoint:
            from coatcheck.history.otlp.sink import TraceSink

            sink = stack.enter_context(closing(TraceSink(settings.otlp, workspace.redactor, workspace.notify)))
        if is_recording(settings):
            start = partial(_spooler if settings.store.url else _recorder, workspace)
            has_backlog = bool(settings.store.url) and any(workspace.home.glob("spool/*/*.zst"))
            sink = worker = RecordingWorker(
                start, workspace.notify, sink.finish, has_chores=has_backlog, prepare=load_recorder
            )
            stack.callback(worker.close)
            workspace.on_learned(worker.learned)
        yield sink


def load_recorder() -> None:
    """Importing the store's code takes half of the second in which a finished turn is to reach the disk."""
    import_module("coatcheck.history.opening")


def is_recording(settings: Settings) -> bool:
    return settings.history.enabled or settings.record.enabled


def _recorder(workspace: Workspace) -> "Recorder":
    from coatcheck.history.opening import notice_learning
    from coatcheck.history.recording.recorder import Recorder
    from coatcheck.history.stores import open_store

    store = open_store(workspace)
    return Recorder(store, workspace.settings, workspace.redactor, partial(notice_learning, workspace, store))


def _spooler(workspace: Workspace) -> Writer:
    from coatcheck.history.recording.courier import Courier
    from coatcheck.history.recording.spooler import Spooler
    from coatcheck.history.recording.spooling import spool_of

    spool = spool_of(workspace)
    return Spooler(spool, workspace.redactor, Courier(spool, partial(_recorder, workspace), workspace.notify))
