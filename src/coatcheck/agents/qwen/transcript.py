"""Qwen Code's sessions: a tree of rows, whose messages have the Gemini API's parts. A sub-agent has its own file."""

import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from coatcheck.agents.transcripts.content import InjectedContext, call_part, output_text, result_part
from coatcheck.agents.transcripts.discovery import FileHead, FoundTranscript, existing, file_candidate, folder_from
from coatcheck.agents.transcripts.lines import Span
from coatcheck.agents.transcripts.outline import EntrySlot, FileOutline, Outline
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.agents.transcripts.rows import count, fields, record, records, seconds, skimmer, string
from coatcheck.agents.transcripts.tree import ROOT, Tree
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.native import Transcript

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool_result": "tool"}
_CONTEXT = InjectedContext("system-reminder session_context task-notification")
_NAMED = fields("id name")
_skim = skimmer(
    fields(
        "type subtype uuid parentUuid timestamp cwd version model usageMetadata provenance",
        message=fields("role", parts=list[fields("", functionCall=_NAMED, functionResponse=_NAMED)]),  # type: ignore[misc]
    )
)


class QwenReader(Reader):
    adapter = "qwen"

    def default_places(self, environ: Mapping[str, str]) -> list[Path]:
        variable = "QWEN_RUNTIME_DIR" if environ.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
        return existing(folder_from(environ, variable, ".qwen"), "projects/*/chats", "projects/*/subagents")

    def recognise(self, head: FileHead) -> list[FoundTranscript] | None:
        for row in islice(head.rows(), 20):
            has_parts = "parts" in record(row.get("message")) or "systemPayload" in row
            if has_parts and "uuid" in row and (session_id := string(row.get("sessionId"))):
                agent_id = string(row.get("agentId")) if row.get("isSidechain") else ""
                return [file_candidate(self.adapter, f"{session_id}:{agent_id}" if agent_id else session_id, head)]
        return None

    def outline(self, transcript: Transcript) -> Outline:
        outline = _QwenOutline(Path(transcript.locator))
        session_id, _, agent_id = transcript.native_id.partition(":")
        if agent_id:
            # The agent's id is its type, a dash, and the id of the call that started it.
            outline.parent_native_id, outline.parent_call_id = session_id, agent_id.rpartition("-")[2]
        return outline


class _QwenOutline(FileOutline):
    def __init__(self, path: Path) -> None:
        super().__init__([path])
        tree = Tree()
        for fallback_id, span, row in self.skim(_skim):
            kind, row_id = string(row.get("type")), string(row.get("uuid")) or fallback_id
            is_root = "parentUuid" in row and row["parentUuid"] is None
            tree.add(row_id, ROOT if is_root else tree.number(string(row.get("parentUuid"))))
            self.folder = self.folder or string(row.get("cwd"))
            self.version = self.version or string(row.get("version"))
            if kind in _ROLES or row.get("subtype") == "chat_compression":
                tree.attach(self._take(_ROLES.get(kind, "system"), row_id, span, row), forks=kind != "tool_result")
            elif kind != "system":
                self.count_unknown(kind)
        tree.mark_abandoned(tree.last)

    def _take(self, role: Role, row_id: str, span: Span, row: JsonObject) -> EntrySlot:
        is_typed = role == "user" and row.get("provenance") in (None, "real_user")
        if is_typed:
            self.turn_id = row_id
        slot = self.add(role, row_id, seconds(row.get("timestamp")))
        slot.hold_span(span)
        slot.injected, slot.compaction = not is_typed, role == "system"
        slot.model = sys.intern(string(row.get("model"))) or None
        if tokens := record(row.get("usageMetadata")):
            spent, output = count(tokens.get("promptTokenCount")), count(tokens.get("candidatesTokenCount"))
            # Whether the output's count includes the reasoning depends on the provider.
            output = max(output, count(tokens.get("totalTokenCount")) - spent)
            slot.usage = Usage(spent, output, count(tokens.get("cachedContentTokenCount")))
        for part in _parts(row.get("message")):
            if role == "assistant" and "functionCall" in part:
                call = record(part["functionCall"])
                self.add_call(slot, string(call.get("id")), string(call.get("name")))
            elif role == "tool" and "functionResponse" in part:
                answer = record(part["functionResponse"])
                self.add_result(slot, string(answer.get("id")))
                self.tool_names.setdefault(slot.call_ids[-1], string(answer.get("name")))
        return slot

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        message = rows[0].get("message")
        if slot.compaction:  # The history that replaces the old one begins with the summary.
            message = next(iter(records(record(rows[0].get("systemPayload")).get("compressedHistory"))), None)
        found: list[Part] = []
        call_ids = iter(slot.call_ids)
        for part in _parts(message):
            text = "[file]" if "inlineData" in part or "fileData" in part else string(part.get("text"))
            if slot.role == "tool":
                found += [self._result(next(call_ids, ""), part, rows[0])] if "functionResponse" in part else []
            elif slot.role != "assistant":
                found += _CONTEXT.split(text, injected=slot.injected)
            elif "functionCall" in part:
                call = record(part["functionCall"])
                found.append(call_part(next(call_ids, ""), string(call.get("name")), call.get("args")))
            elif text:
                found.append(ReasoningPart(text) if part.get("thought") else TextPart(text))
        return found

    def _result(self, call_id: str, part: JsonObject, row: JsonObject) -> Part:
        response = record(record(part["functionResponse"]).get("response"))
        text = output_text(response.get("error") or response.get("output", response or None))
        failed = bool(response.get("error")) or record(row.get("toolCallResult")).get("status") in (
            "error",
            "cancelled",
        )
        return result_part(call_id, self.tool_names.get(call_id, ""), text, failed=failed)


def _parts(message: object) -> list[JsonObject]:
    return records(record(message).get("parts"))
