"""Where Gemini CLI keeps its chats, and which session a file is."""

import glob
from codecs import BOM_UTF8
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from coatcheck.agents.gemini.transcript_outline import GeminiOutline, wire_id
from coatcheck.agents.transcripts.discovery import FileHead, FoundTranscript, existing, file_candidate, folder_from
from coatcheck.agents.transcripts.lines import rows_mentioning
from coatcheck.agents.transcripts.outline import Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import fields, records, skimmer, string
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript, TranscriptError

_header = skimmer(fields("sessionId projectHash startTime"))


class GeminiReader(Reader):
    adapter = "gemini"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        # Under the macOS sandbox it writes to the second.
        home = folder_from(environ, "GEMINI_CLI_HOME", "")
        return existing(home, ".gemini/tmp/*/chats", ".cache/.gemini/tmp/*/chats")

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        if head.is_document:
            if b'"messages"' not in head.start and b'"projectHash"' not in head.start:
                return None
            header = _header(head.path.read_bytes().removeprefix(BOM_UTF8))
            if header is None and b'"projectHash"' in head.start:
                raise TranscriptError("a Gemini CLI chat that is cut short or damaged")
            return [file_candidate(self.adapter, header["sessionId"], head)] if header and _is_header(header) else None
        for row in islice(head.rows(), 8):
            if _is_header(row):
                # Resuming a chat of the older form copies it to the newer one, and leaves it behind.
                return [file_candidate(self.adapter, row["sessionId"], head, precedence=int("messages" not in row))]
            if row.get("type") == "gemini" or "$set" in row:
                return [file_candidate(self.adapter, head.content_id(), head)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        path = Path(transcript.locator)
        outline = GeminiOutline(path)
        outline.folder = _project_root(path) or outline.folder
        if outline.is_sub_agent:
            _link_to_parent(outline, transcript.native_id)
        return outline


def _is_header(row: JsonObject) -> bool:
    return bool(string(row.get("sessionId"))) and ("projectHash" in row or "startTime" in row) and "type" not in row


def _project_root(path: Path) -> str | None:
    for chats in (folder for folder in path.parents[:2] if folder.name == "chats"):
        try:
            return (chats.parent / ".project_root").read_text("utf-8-sig", errors="replace").strip()
        except OSError:
            return None
    return None


def _link_to_parent(outline: GeminiOutline, native_id: str) -> None:
    """A sub-agent's file is in a folder named after its parent, beside the parent's own file."""
    folder = outline.path.parent
    parents = sorted(folder.parent.glob(f"session-*{glob.escape(folder.name[:8])}.json*"))
    if parents or folder.parent.name == "chats":
        outline.parent_native_id = folder.name
    for row in rows_mentioning(parents, native_id):
        for call in records(row.get("toolCalls")):
            if call.get("agentId") == native_id:
                outline.parent_call_id = wire_id(call)
                return
