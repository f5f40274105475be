"""Copilot CLI's sessions: a log of events, as its `session-events.schema.json` describes them.

A sub-agent's events stand among its parent's, and are left out: the call that started it has its prompt and answer.
"""

import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from coatcheck.agents.transcripts.content import InjectedContext, call_part, result_part
from coatcheck.agents.transcripts.discovery import FileHead, FoundTranscript, existing, file_candidate, folder_from
from coatcheck.agents.transcripts.lines import Span
from coatcheck.agents.transcripts.outline import EntrySlot, FileOutline, Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import count, fields, record, records, seconds, skimmer, string
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript

_COMPACTION = "session.compaction_complete"
_ROLES: dict[str, Role] = {
    "user.message": "user",
    "assistant.message": "assistant",
    "tool.execution_complete": "tool",
    "system.message": "system",
    "system.notification": "user",
    "session.error": "assistant",
    _COMPACTION: "system",
}
_BOOKKEEPING = (
    *("session.", "assistant.", "tool.", "subagent.", "permission.", "hook.", "skill.", "mcp.", "abort"),
    *("tool_search.", "external_tool.", "human_response."),
)
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_CONTEXT = InjectedContext("current_datetime system_reminder system_notification session_context")
_skim = skimmer(
    fields(
        "type id timestamp agentId",
        data=fields(
            "context copilotVersion usage model source toolCallId parentToolCallId success message",
            toolRequests=list[fields("toolCallId name")],  # type: ignore[misc]
        ),
    )
)


class CopilotReader(Reader):
    adapter = "copilot"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        folder = folder_from(environ, "COPILOT_HOME", ".copilot")
        return existing(folder, "session-state/*/events.jsonl", "session-state/*.jsonl")

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        for row in islice(head.rows(), 5):
            data = record(row.get("data"))
            if row.get("type") == "session.start" and string(data.get("sessionId")):
                return [file_candidate(self.adapter, data["sessionId"], head)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        return _CopilotOutline(Path(transcript.locator))


class _CopilotOutline(FileOutline):
    def __init__(self, path: Path) -> None:
        super().__init__([path])
        self._unassigned_usage: Usage | None = None
        for fallback_id, span, row in self.skim(_skim):
            kind, data = string(row.get("type")), record(row.get("data"))
            if row.get("agentId") or data.get("parentToolCallId") or (kind == _COMPACTION and not data.get("success")):
                continue
            if kind in _ROLES:
                self._take(kind, string(row.get("id")) or fallback_id, span, row)
            elif kind == "session.start":
                self.folder = string(record(data.get("context")).get("cwd"))
                self.version, self.started_at = string(data.get("copilotVersion")), seconds(row.get("timestamp"))
            elif kind == "session.usage_record":  # It comes just before its reply.
                self._unassigned_usage = Usage(*(count(record(data.get("usage")).get(key)) for key in _TOKENS))
            elif not kind.startswith(_BOOKKEEPING):
                self.count_unknown(kind)
        self.link_in_order()

    def _take(self, kind: str, row_id: str, span: Span, row: JsonObject) -> None:
        data = record(row.get("data"))
        is_typed = kind == "user.message" and data.get("source") in (None, "user")
        if is_typed:
            self.turn_id = row_id
        slot = self.add(_ROLES[kind], row_id, seconds(row.get("timestamp")))
        slot.hold_span(span)
        slot.injected, slot.compaction = not is_typed, kind == _COMPACTION
        if kind == "session.error":
            slot.error = string(data.get("message")) or "error"
        elif slot.role == "tool":
            self.add_result(slot, string(data.get("toolCallId")))
        elif slot.role == "assistant":
            slot.model = sys.intern(string(data.get("model"))) or None
            slot.usage, self._unassigned_usage = self._unassigned_usage, None
            for call in records(data.get("toolRequests")):
                self.add_call(slot, string(call.get("toolCallId")), string(call.get("name")))

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        data = record(rows[0].get("data"))
        if slot.role == "tool":
            text = string(record(data.get("result")).get("content") or record(data.get("error")).get("message"))
            call_id = slot.call_ids[0]
            return [result_part(call_id, self.tool_names.get(call_id, ""), text, failed=data.get("success") is False)]
        text = string(data.get("summaryContent") or data.get("content"))
        if slot.role != "assistant":
            return _CONTEXT.split(text, injected=slot.injected)
        reasoning = string(data.get("reasoningText"))
        parts: list[Part] = [*([ReasoningPart(reasoning)] if reasoning else []), *([TextPart(text)] if text else [])]
        calls = zip(slot.call_ids, records(data.get("toolRequests")), strict=False)
        return parts + [call_part(at, string(call.get("name")), call.get("arguments")) for at, call in calls]
