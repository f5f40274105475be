"""Where Claude Code keeps its sessions, and which session a file is."""

from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.claude.transcript_outline import BOOKKEEPING, ClaudeOutline
from coatcheck.agents.transcripts.content import blocks
from coatcheck.agents.transcripts.discovery import (
    UUID,
    FileHead,
    FoundTranscript,
    existing,
    file_candidate,
    folder_from,
)
from coatcheck.agents.transcripts.lines import rows_mentioning
from coatcheck.agents.transcripts.outline import Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import record, string
from coatcheck.model.native import Transcript


class ClaudeReader(Reader):
    adapter = "claude"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        places = existing(folder_from(environ, "CLAUDE_CONFIG_DIR", ".claude"), "projects")
        if not environ.get("CLAUDE_CONFIG_DIR"):
            # Some 1.0 releases kept them here.
            places += existing(folder_from(environ, "XDG_CONFIG_HOME", ".config"), "claude/projects")
        return places

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        session_id = agent_id = ""
        recognised = False
        for row in head.rows():
            kind = string(row.get("type"))
            session_id = session_id or string(row.get("sessionId"))
            if kind in ("user", "assistant") and "message" in row:
                recognised = True
                agent_id = string(row.get("agentId")) if row.get("isSidechain") else ""
                break
            recognised = recognised or (
                kind in BOOKKEEPING and not {"sessionId", "leafUuid", "snapshot"}.isdisjoint(row)
            )
        if not recognised:
            return None
        if agent_id:
            folder = _session_folder(head.path)
            if folder and (UUID.fullmatch(folder.name) or session_id.startswith("agent-")):
                session_id = folder.name
            return [file_candidate(self.adapter, f"{session_id}:{agent_id}", head)]
        # The name is what Claude Code goes by: a file may begin with rows of the session that it continues.
        if UUID.fullmatch(head.path.stem) and head.path.suffix == ".jsonl":
            session_id = head.path.stem
        return [file_candidate(self.adapter, session_id or head.content_id(), head)]

    def outline(self, transcript: Transcript) -> Outline:
        path = Path(transcript.locator)
        session_id, _, agent_id = transcript.native_id.partition(":")
        outline = ClaudeOutline(path, session_id, is_sub_agent=bool(agent_id))
        if agent_id:
            meta = next(rows_mentioning([path.with_suffix(".meta.json")], "toolUseId"), {})
            above = string(meta.get("parentAgentId"))
            outline.parent_native_id = f"{session_id}:{above}" if above else session_id
            outline.parent_call_id = string(meta.get("toolUseId")) or _parent_call_id(path, session_id, agent_id)
        return outline


def _session_folder(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents[:3] if folder.name == "subagents"), None)


def _parent_call_id(path: Path, session_id: str, agent_id: str) -> str | None:
    project = (_session_folder(path) or path).parent
    for row in rows_mentioning([project / f"{Path(session_id).name}.jsonl"], agent_id):
        if record(row.get("toolUseResult")).get("agentId") == agent_id:
            for block in blocks(record(row.get("message")).get("content")):
                return string(block.get("tool_use_id"))
    return None
