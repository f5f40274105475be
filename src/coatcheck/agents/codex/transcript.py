"""Where Codex keeps its rollouts, and which thread a file is."""

import glob
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from coatcheck.agents.codex.transcript_outline import CodexOutline
from coatcheck.agents.transcripts.discovery import (
    UUID,
    FileHead,
    FoundTranscript,
    existing,
    file_candidate,
    folder_from,
)
from coatcheck.agents.transcripts.lines import read_lines, rows_mentioning
from coatcheck.agents.transcripts.outline import Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import record, seconds, string
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript

_FOLDERS = ("sessions", "archived_sessions")


class CodexReader(Reader):
    adapter = "codex"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        return existing(folder_from(environ, "CODEX_HOME", ".codex"), *_FOLDERS)

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        for row in islice(head.rows(), 5):
            meta = record(row.get("payload"))
            if row.get("type") == "session_meta":
                thread_id = string(meta.get("id"))
            elif "type" not in row and {"id", "timestamp", "instructions"} <= row.keys():
                thread_id = string(row["id"])
            elif _is_rollout_row(row):
                thread_id = ""
            else:
                continue
            named = UUID.search(head.path.name)
            thread_id = thread_id or (named[0] if named else head.content_id())
            continued_at = seconds(row.get("timestamp")) if meta.get("history_base") else None
            return [file_candidate(self.adapter, thread_id, head, precedence=continued_at or 0)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        outline = CodexOutline(_thread_files(transcript), transcript.native_id)
        if outline.parent_native_id:
            rollouts = _rollouts_of(outline.parent_native_id, Path(transcript.locator))
            outline.parent_call_id = _parent_call_id(rollouts, transcript.native_id)
        return outline

    def stored_rows(self, transcript: Transcript) -> Iterator[bytes]:
        return (line for path in _thread_files(transcript) for _, line in read_lines(path))


def _is_rollout_row(row: JsonObject) -> bool:
    if row.get("type") in ("response_item", "event_msg", "turn_context"):
        return "payload" in row
    return "record_type" in row or ("role" in row and (row.get("type") == "message" or "created_at" in row))


def _rollouts_of(thread_id: str, near: Path) -> Iterator[Path]:
    """A thread's files: first those beside `near`, then those of other days."""
    name = f"rollout-*{glob.escape(Path(thread_id).name)}*.jsonl*"
    yield from near.parent.glob(name)
    for home in (folder.parent for folder in near.parents[:4] if folder.name in _FOLDERS):
        for folder in _FOLDERS:
            yield from (home / folder).rglob(name)


def _thread_files(transcript: Transcript) -> list[Path]:
    """Undoing a turn goes on in a new file, `…<thread id>_<rollout id>.jsonl`, whose ids sort by time."""

    def rollout_id(path: Path) -> str:
        return path.name.partition(transcript.native_id)[2].partition(".")[0]

    last = Path(transcript.locator)
    if not rollout_id(last).startswith("_"):
        return [last]
    files = {rollout_id(path): path for path in _rollouts_of(transcript.native_id, last)}
    return [files[earlier] for earlier in sorted(files) if earlier < rollout_id(last)] + [last]


def _parent_call_id(rollouts: Iterator[Path], thread_id: str) -> str | None:
    for row in rows_mentioning(rollouts, thread_id):
        payload = record(row.get("payload"))
        item = record(payload.get("item"))
        if thread_id == item.get("agent_thread_id") or item.get("tool") == "spawn_agent":
            return string(item.get("id"))
        if payload.get("type") in ("collab_agent_spawn_end", "sub_agent_activity", "function_call_output"):
            return string(payload.get("call_id") or payload.get("event_id"))
    return None
