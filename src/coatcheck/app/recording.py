"""Wiring the gateway to history."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from coatcheck.app.workspace import Workspace
from coatcheck.history.recording.worker import RecordingWorker
from coatcheck.model.exchange import Exchange, ExchangeSink

if TYPE_CHECKING:
    from coatcheck.history.recording.recorder import Recorder


class _Unrecorded:
    def begin(self, exchange: Exchange) -> None:
        pass

    def finish(self, exchange: Exchange) -> None:
        pass


@contextmanager
def open_recorder(workspace: Workspace) -> Iterator[ExchangeSink]:
    """Returns at once: the store is loaded by the recording thread, when there is something to write."""
    if not (workspace.settings.history.enabled or workspace.settings.record.enabled):
        yield _Unrecorded()
        return

    def start() -> "Recorder":
        from coatcheck.app.history import notice_learning, open_store
        from coatcheck.history.recording.recorder import Recorder

        store = open_store(workspace)
        notice_learning(workspace, store)
        return Recorder(store, workspace.settings, workspace.redactor)

    worker = RecordingWorker(start, workspace.notify)
    workspace.on_learned(worker.learned)
    try:
        yield worker
    finally:
        worker.close()
