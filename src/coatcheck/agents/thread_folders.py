"""The working folders of an agent that serves an editor, which names one for each conversation.

ACP and Codex's app server are both JSON-RPC, one message a line, and both call the folder `cwd`.
"""

from pathlib import Path

from coatcheck.agents.requests import dig, first_id
from coatcheck.model.jsonio import Json, loads_or_none

_PROMPTS = ("session/prompt", "turn/start", "turn/steer", "review/start", "thread/compact/start")
_OPENINGS = (
    "session/new",
    "session/load",
    "session/resume",
    "session/fork",
    "thread/start",
    "thread/resume",
    "thread/fork",
)


class ThreadFolders:
    """Reads each line before its receiver does, so that a folder is known before any model request from it."""

    def __init__(self, launch_folder: Path) -> None:
        self._launch_folder = self._latest = launch_folder
        self._by_thread: dict[str, Path] = {}
        self._being_opened: dict[str, Path | None] = {}

    @property
    def folders(self) -> set[Path]:
        """Those of all conversations so far."""
        return {self._latest, *self._by_thread.copy().values()}

    def folder_of(self, *native_ids: str | None) -> Path:
        """A request that names no known thread, such as one for a title, belongs to the thread that was used last."""
        return next(filter(None, (self._by_thread.get(each or "") for each in native_ids)), self._latest)

    def from_editor(self, line: bytes) -> None:
        message = loads_or_none(line)
        method, params = dig(message, "method"), dig(message, "params")
        thread, folder = first_id(dig(params, "sessionId"), dig(params, "threadId")), self._folder_in(params)
        if method in _OPENINGS:
            self._being_opened[repr(dig(message, "id"))] = folder
        if thread and folder and not str(method).endswith("/fork"):
            self._by_thread[thread] = folder
        if method in (*_OPENINGS, *_PROMPTS):
            self._latest = folder or self.folder_of(thread)

    def from_agent(self, line: bytes) -> None:
        message = loads_or_none(line) if self._being_opened else None
        if dig(message, "method") or (request := repr(dig(message, "id"))) not in self._being_opened:
            return
        asked, result = self._being_opened.pop(request), dig(message, "result")
        if thread := first_id(dig(result, "sessionId"), dig(result, "thread", "id")):
            # A thread that is resumed without a folder goes on in its own, which only the answer tells.
            told = self._folder_in(result) or asked or self._folder_in(dig(result, "thread"))
            self._latest = self._by_thread[thread] = told or self._launch_folder

    def _folder_in(self, holder: Json) -> Path | None:
        named = dig(holder, "cwd")
        return self._launch_folder / named if named and isinstance(named, str) else None
