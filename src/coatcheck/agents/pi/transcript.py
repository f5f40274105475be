"""Pi's sessions: a header, then a tree of rows. In the first version they had no ids, and formed a line."""

import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from coatcheck.agents.transcripts.content import (
    InjectedContext,
    block_text,
    blocks,
    call_part,
    output_text,
    result_part,
)
from coatcheck.agents.transcripts.discovery import (
    UUID,
    FileHead,
    FoundTranscript,
    existing,
    file_candidate,
    folder_from,
)
from coatcheck.agents.transcripts.lines import Span
from coatcheck.agents.transcripts.outline import EntrySlot, FileOutline, Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import count, fields, record, seconds, skimmer, string
from coatcheck.agents.transcripts.tree import ROOT, Tree
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript

_BOOKKEEPING = ("model_change", "thinking_level_change", "context_edit", "custom", "label")
# By a row's type, or by the role of its message.
_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "toolResult": "tool",
    "bashExecution": "user",
    "custom_message": "user",
    "hookMessage": "user",
    "system": "system",
    "usage": "system",
    "compaction": "system",
    "compactionSummary": "system",
    "branch_summary": "system",
    "branchSummary": "system",
}
_CONTEXT = InjectedContext("skill file session_context")
_skim = skimmer(
    fields(
        "type id parentId timestamp cwd version parentSession branchedFrom model usage name",
        message=fields(
            "role model usage stopReason errorMessage toolCallId toolName",
            content=str | list[fields("type id name")],  # type: ignore[misc]
        ),
    )
)


class PiReader(Reader):
    adapter = "pi"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        places = existing(folder_from(environ, "PI_CODING_AGENT_DIR", ".pi/agent"), "sessions")
        chosen = folder_from(environ, "PI_CODING_AGENT_SESSION_DIR", "")
        if environ.get("PI_CODING_AGENT_SESSION_DIR") and chosen and chosen.is_dir():
            places.append(chosen)
        return places

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        for row in islice(head.rows(), 5):
            if row.get("type") == "session" and string(row.get("id")):
                return [file_candidate(self.adapter, row["id"], head)]
            if row.get("type") == "message" and "role" in record(row.get("message")):
                named = UUID.search(head.path.name)
                return [file_candidate(self.adapter, named[0] if named else head.content_id(), head)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        return _PiOutline(Path(transcript.locator))


class _PiOutline(FileOutline):
    def __init__(self, path: Path) -> None:
        super().__init__([path])
        self._forked_at = 0.0
        tree = Tree()
        for fallback_id, span, row in self.skim(_skim):
            kind = string(row.get("type"))
            if kind == "session":
                self._take_header(row)
                continue
            row_id = string(row.get("id")) or fallback_id
            is_root = "parentId" in row and row["parentId"] is None
            tree.add(row_id, ROOT if is_root else tree.number(string(row.get("parentId"))))
            if kind == "message":
                kind = string(record(row.get("message")).get("role"))
                kind = "custom_message" if kind == "custom" else kind
            if kind in _ROLES:
                tree.attach(self._take(kind, row_id, span, row), forks=True)
            elif kind == "session_info":
                self.title = string(row.get("name"))
            elif kind not in _BOOKKEEPING:
                self.count_unknown(kind)
        tree.mark_abandoned(tree.last)

    def _take_header(self, row: JsonObject) -> None:
        self.folder = string(row.get("cwd"))
        self.version = str(count(row.get("version")) or 1)
        self.started_at = seconds(row.get("timestamp"))
        if row.get("parentSession") or row.get("branchedFrom"):
            self._forked_at = self.started_at or 0.0

    def _take(self, kind: str, row_id: str, span: Span, row: JsonObject) -> EntrySlot:
        message = record(row.get("message")) or row
        if kind == "user":
            self.turn_id = row_id
        slot = self.add(_ROLES[kind], row_id, seconds(row.get("timestamp")))
        slot.hold_span(span)
        slot.injected = kind != "user"
        slot.compaction = kind.startswith("compaction")
        slot.model = sys.intern(string(message.get("model"))) or None
        # A fork begins with copies of its origin's rows, whose tokens were spent there.
        if (tokens := record(message.get("usage"))) and (slot.time or self._forked_at) >= self._forked_at:
            read, written = count(tokens.get("cacheRead")), count(tokens.get("cacheWrite"))
            slot.usage = Usage(count(tokens.get("input")) + read + written, count(tokens.get("output")), read, written)
        if message.get("stopReason") in ("error", "aborted"):
            slot.error = string(message.get("errorMessage")) or message["stopReason"]
        if kind == "toolResult":
            self.add_result(slot, _wire_id(message.get("toolCallId")))
            self.tool_names.setdefault(slot.call_ids[0], string(message.get("toolName")))
        elif kind == "assistant":
            for block in blocks(message.get("content")):
                if block.get("type") == "toolCall":
                    self.add_call(slot, _wire_id(block.get("id")), string(block.get("name")))
        return slot

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        message = record(rows[0].get("message")) or rows[0]
        if slot.role == "tool":
            call_id, text = slot.call_ids[0], output_text(message.get("content"))
            return [result_part(call_id, self.tool_names[call_id], text, failed=bool(message.get("isError")))]
        if slot.role != "assistant":
            return [part for text in _texts(message) for part in _CONTEXT.split(text, injected=slot.injected)]
        parts: list[Part] = []
        call_ids = iter(slot.call_ids)
        for block in blocks(message.get("content")):
            if block.get("type") == "toolCall":
                parts.append(call_part(next(call_ids, ""), string(block.get("name")), block.get("arguments")))
            elif thinking := string(block.get("thinking")):
                parts.append(ReasoningPart(thinking))
            elif text := block_text(block):
                parts.append(TextPart(text))
        return parts


def _wire_id(call_id: object) -> str:
    """On the Responses API, Pi joins the call's id and its item's id with a bar."""
    return string(call_id).partition("|")[0]


def _texts(message: JsonObject) -> list[str]:
    if message.get("role") == "bashExecution":
        return [f"$ {string(message.get('command'))}\n{string(message.get('output'))}"]
    return [
        *map(block_text, blocks(message.get("content"))),
        *map(string, record(message.get("sections")).values()),
        string(message.get("summary")),
    ]
