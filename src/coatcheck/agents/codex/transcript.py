"""Where Codex keeps its rollouts, and which thread a file is."""

import glob
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

from coatcheck.agents.codex.transcript_outline import CodexOutline
from coatcheck.agents.transcripts.discovery import UUID, Candidate, Head, existing, file_candidate, folder_from
from coatcheck.agents.transcripts.lines import rows_mentioning
from coatcheck.agents.transcripts.outline import Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import record, string
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript

_FOLDERS = ("sessions", "archived_sessions")


class CodexReader(Reader):
    adapter = "codex"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        return existing(folder_from(environ, "CODEX_HOME", ".codex"), *_FOLDERS)

    def recognise(self, head: Head) -> list[Candidate] | None:
        for row in islice(head.rows(), 5):
            if row.get("type") == "session_meta":
                thread_id = string(record(row.get("payload")).get("id"))
            elif "type" not in row and {"id", "timestamp", "instructions"} <= row.keys():
                thread_id = string(row["id"])
            elif _is_rollout_row(row):
                thread_id = ""
            else:
                continue
            named = UUID.search(head.path.name)
            return [file_candidate(self.adapter, thread_id or (named[0] if named else head.content_id()), head)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        path = Path(transcript.locator)
        outline = CodexOutline(path, transcript.native_id)
        if outline.parent_native_id:
            outline.parent_call_id = _parent_call_id(path, outline.parent_native_id, transcript.native_id)
        return outline


def _is_rollout_row(row: JsonObject) -> bool:
    if row.get("type") in ("response_item", "event_msg", "turn_context"):
        return "payload" in row
    return "record_type" in row or ("role" in row and (row.get("type") == "message" or "created_at" in row))


def _parent_call_id(path: Path, parent_id: str, thread_id: str) -> str | None:
    name = f"rollout-*{glob.escape(Path(parent_id).name)}*.jsonl*"
    homes = [folder.parent for folder in path.parents[:4] if folder.name in _FOLDERS]
    elsewhere = (found for home in homes for folder in _FOLDERS for found in (home / folder).rglob(name))
    for row in rows_mentioning(chain(path.parent.glob(name), elsewhere), thread_id):
        payload = record(row.get("payload"))
        item = record(payload.get("item"))
        if thread_id == item.get("agent_thread_id") or item.get("tool") == "spawn_agent":
            return string(item.get("id"))
        if payload.get("type") in ("collab_agent_spawn_end", "sub_agent_activity", "function_call_output"):
            return string(payload.get("call_id") or payload.get("event_id"))
    return None
