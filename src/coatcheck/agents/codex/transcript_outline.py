"""A Codex rollout: the items that went over the wire, among events that repeat them and count their tokens."""

import sys
from pathlib import Path

from coatcheck.agents.codex import transcript_items as items
from coatcheck.agents.transcripts.content import call_part, result_part
from coatcheck.agents.transcripts.discovery import UUID
from coatcheck.agents.transcripts.lines import Span
from coatcheck.agents.transcripts.outline import EntrySlot, FileOutline
from coatcheck.agents.transcripts.rows import count, fields, record, seconds, skimmer, string
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, ToolCallPart, Usage
from coatcheck.model.jsonio import Json, JsonObject

_BOOKKEEPING = ("world_state", "inter_agent_communication_metadata", "additional_tools", "ghost_snapshot")
_OPAQUE_COMPACTION = ("compaction", "compaction_summary", "compaction_trigger", "context_compaction")
_EVENT_MESSAGES: dict[str, Role] = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_COPYING_SECONDS = 1.0

_ITEM = "type id role call_id name function content internal_chat_message_metadata_passthrough"
_skim = skimmer(
    fields(
        f"{_ITEM} timestamp created_at ordinal record_type",
        metadata=fields("compaction_output"),
        payload=fields(
            f"""
            {_ITEM} timestamp cwd cli_version source parent_thread_id forked_from_id subagent_history_start_ordinal
            model turn_id usage info error reason num_turns message history_base
            """,
            item=fields("type"),
        ),
    )
)
# Without `replacement_history`, a compaction's copy of the conversation.
_BODY = "type content message summary arguments input action revised_prompt output tools"
_body = skimmer(
    fields(
        f"{_BODY} result",
        payload=fields(f"{_BODY} result item internal_chat_message_metadata_passthrough"),
    )
)


class _Inheritance:
    """Which rows a fork or a sub-agent copied from the thread that it came from."""

    def __init__(self, meta: JsonObject, written_at: float | None) -> None:
        self._first_own = count(meta.get("subagent_history_start_ordinal"))
        self._born = _time_in_id(meta.get("id"))
        self._written_at = written_at
        self.copying = bool(self._first_own or (meta.get("forked_from_id") and not meta.get("history_base")))
        self.certain = False

    def advance(self, row: JsonObject, payload: JsonObject, time: float | None) -> None:
        if self._first_own and "ordinal" in row:
            self.copying, self.certain = count(row["ordinal"]) < self._first_own, True
        elif self._born and (turn_began := _time_in_id(payload.get("turn_id"))):
            self.copying, self.certain = turn_began < self._born, True
        elif not self.certain:
            # Copies are all written, with new times, the moment that the thread is made.
            self.copying = bool(time and self._written_at and time < self._written_at + _COPYING_SECONDS)


class CodexOutline(FileOutline):
    def __init__(self, paths: list[Path], thread_id: str) -> None:
        super().__init__(paths, _body)
        self._thread_id = thread_id
        self._inherited = _Inheritance({}, None)
        self._model: str | None = None
        self._open_reply: EntrySlot | None = None
        self._last_reply: EntrySlot | None = None
        self._total: Json = None
        self._has_usage_records = False
        self._prompts: list[int] = []
        self._ordinal = 0
        self._ordinals: list[int] = []
        """Of each entry's first row."""
        self._told: list[tuple[Role, str, float | None, Span]] = []
        """Messages as events tell them, until an item shows that the rollout has the real ones."""
        self._has_messages = False
        self._row_id, self._span = "", (0, 0)
        self._time: float | None = None
        for self._row_id, self._span, row in self.skim(_skim):  # noqa: B020
            self._time = seconds(row.get("timestamp") or row.get("created_at"))
            self._ordinal = count(row.get("ordinal"))
            self._take(row, record(row.get("payload")))
        if not self._has_messages:
            self._use_told_messages()
        self.link_in_order()

    def _take(self, row: JsonObject, payload: JsonObject) -> None:
        kind = string(row.get("type"))
        if self._inherited.copying:
            self._inherited.advance(row, payload, self._time)
        if kind == "session_meta":
            self._take_meta(payload)
        elif self._inherited.copying and self._inherited.certain and self.parent_native_id:
            self._total = record(payload.get("info")).get("total_token_usage") or self._total
        elif kind == "turn_context":
            self._model = sys.intern(string(payload.get("model"))) or self._model
            self.turn_id = string(payload.get("turn_id")) or self.turn_id
            self.folder = self.folder or string(payload.get("cwd"))
        elif kind == "event_msg":
            self._take_event(payload)
        elif kind == "token_usage_record":
            self._has_usage_records = True
            self._take_usage(record(payload.get("usage")))
        elif kind == "compacted":
            self._take_compaction()
        elif not kind and "role" not in row and ("record_type" in row or "id" in row):
            self.started_at = self.started_at or self._time
        else:
            self._take_item(payload if kind == "response_item" else row, row)

    def _take_meta(self, meta: JsonObject) -> None:
        if meta.get("id") != self._thread_id:
            return
        if self.started_at:
            if first_undone := count(record(meta.get("history_base")).get("end_ordinal_exclusive")):
                self._revert(first_undone)
            return
        self.started_at = seconds(meta.get("timestamp")) or self._time
        self.folder = string(meta.get("cwd"))
        self.version = string(meta.get("cli_version"))
        spawn = record(record(record(meta.get("source")).get("subagent")).get("thread_spawn"))
        self.parent_native_id = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
        self._inherited = _Inheritance(meta, self._time)

    def _add(self, role: Role, item_id: str = "") -> EntrySlot:
        self._open_reply = None
        self._ordinals.append(self._ordinal)
        return self.add(role, item_id or self._row_id, self._time)

    def _reply(self, item_id: str = "") -> EntrySlot:
        """Items that the model gave in a row are one entry."""
        if not self._open_reply or self._open_reply.is_full:
            self._open_reply = self._last_reply = self._add("assistant", item_id)
            self._open_reply.model = self._model
        return self._open_reply

    def _take_item(self, item: JsonObject, row: JsonObject) -> None:
        kind = string(item.get("type")) or ("message" if "role" in item else "")
        item_id = string(item.get("id"))
        if kind == "message" and item.get("role") != "assistant":
            slot = self._take_input(item, item_id)
        elif kind in ("message", "reasoning"):
            self._has_messages |= kind == "message"
            slot = self._reply(item_id)
            slot.compaction |= bool(record(row.get("metadata")).get("compaction_output"))
        elif kind in items.CALLS or kind in items.HOSTED_CALLS:
            slot = self._reply(item_id)
            self.add_call(slot, string(item.get("call_id")) or item_id, sys.intern(items.call_name(item)))
        elif kind in items.RESULTS:
            slot = self._add("tool", item_id)
            self.add_result(slot, string(item.get("call_id")))
        elif kind == "agent_message":
            slot = self._add("user", item_id)
            slot.injected = not "".join(items.texts(item)).startswith("Message Type: NEW_TASK")
        else:
            if kind not in _BOOKKEEPING and kind not in _OPAQUE_COMPACTION:
                self.count_unknown(kind)
            return
        slot.hold_span(self._span)

    def _take_input(self, item: JsonObject, item_id: str) -> EntrySlot:
        slot = self._add("user" if item.get("role") == "user" else "system", item_id)
        slot.injected = slot.role == "system" or ("content" in item and not items.is_prompt(item))
        if not slot.injected:
            self._has_messages = True
            self._last_reply = None
            self._prompts.append(len(self.slots) - 1)
        return slot

    def _take_event(self, event: JsonObject) -> None:
        kind = string(event.get("type"))
        if kind == "token_count":
            info = record(event.get("info"))
            # The same totals are told again whenever a rate limit changes.
            total = info.get("total_token_usage")
            if info and not self._has_usage_records and (total is None or total != self._total):
                self._take_usage(record(info.get("last_token_usage")) or _growth(record(self._total), record(total)))
            self._total = total or self._total
        elif kind in ("task_started", "turn_started"):
            self.turn_id = string(event.get("turn_id")) or None
            self._open_reply = self._last_reply = None
        elif kind == "thread_rolled_back":
            self._roll_back(count(event.get("num_turns")))
        elif kind == "turn_aborted":
            self._fail(string(event.get("reason")) or "interrupted")
        elif kind == "error" or (kind in ("task_complete", "turn_complete") and event.get("error")):
            self._fail(string((record(event.get("error")) or event).get("message")) or "The turn failed.")
        elif not self._has_messages and (role := _EVENT_MESSAGES.get(string(items.item_of(event).get("type")))):
            self._told.append((role, self._row_id, self._time, self._span))

    def _take_usage(self, tokens: JsonObject) -> None:
        usage = Usage(
            count(tokens.get("input_tokens")),
            count(tokens.get("output_tokens")),
            count(tokens.get("cached_input_tokens")),
            count(tokens.get("cache_write_input_tokens")),
        )
        if self._inherited.copying or usage == Usage():
            return
        if self._last_reply and not self._last_reply.usage:
            self._last_reply.usage = usage
            self._open_reply = None
        else:
            # Some releases write the count before the reply, and a compaction has none.
            self._open_reply = None
            self._reply().usage = usage

    def _take_compaction(self) -> None:
        """The reply that made the summary becomes the compaction, and so keeps its tokens."""
        slot = self.slots[-1] if self.slots else None
        if not (slot and slot is self._last_reply and not slot.error and (slot.compaction or not slot.places)):
            slot = self._add("system")
        slot.role = "system"
        slot.clear()
        slot.hold_span(self._span)
        slot.compaction = slot.injected = True
        self._open_reply = self._last_reply = None

    def _fail(self, reason: str) -> None:
        if not (self.slots and self.slots[-1].error == reason):
            self._add("assistant").error = reason

    def _roll_back(self, turns: int) -> None:
        if turns and self._prompts:
            for slot in self.slots[self._prompts[-turns:][0] :]:
                slot.abandoned = True
            del self._prompts[-turns:]
        self._open_reply = self._last_reply = None

    def _revert(self, first_undone: int) -> None:
        for slot, ordinal in zip(self.slots, self._ordinals, strict=True):
            slot.abandoned |= ordinal >= first_undone
        self._open_reply = self._last_reply = None

    def _use_told_messages(self) -> None:
        for role, row_id, time, span in self._told:
            self.add(role, f"{row_id}:told", time).hold_span(span)
        if self._told:
            self.slots.sort(key=lambda slot: slot.time or 0.0)

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        parts: list[Part] = []
        call_ids = iter(slot.call_ids)
        for item in map(items.item_of, rows):
            kind = item.get("type")
            if slot.role in ("user", "system"):
                parts += items.prompt_parts(item, injected=slot.injected)
            elif slot.role == "tool":
                call_id, (text, failed) = next(call_ids, ""), items.call_outcome(item)
                parts.append(result_part(call_id, self.tool_names.get(call_id, ""), text, failed=failed))
            elif kind in items.CALLS or kind in items.HOSTED_CALLS:
                call_id = next(call_ids, "")
                name, arguments = self.tool_names.get(call_id, ""), items.call_arguments(item)
                hosted = kind in items.HOSTED_CALLS
                parts.append(
                    ToolCallPart(call_id, name, "completed", arguments)
                    if hosted
                    else call_part(call_id, name, arguments)
                )
            elif kind == "reasoning":
                parts += [ReasoningPart(text)] if (text := items.reasoning(item)) else []
            else:
                parts += [TextPart(text) for text in items.texts(item) if text]
        return parts


def _time_in_id(value: Json) -> int:
    """The millisecond at which a version 7 UUID was made, or 0."""
    text = string(value)
    return int(text[:8] + text[9:13], 16) if UUID.fullmatch(text) and text[14] == "7" else 0


def _growth(before: JsonObject, after: JsonObject) -> JsonObject:
    return {name: count(total) - count(before.get(name)) for name, total in after.items()}
