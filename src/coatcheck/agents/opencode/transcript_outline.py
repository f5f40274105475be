"""An opencode session: messages with parts, of which one holds both a call and its result."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coatcheck.agents.opencode.transcript_stores import OpencodeStore, Row, one_session, open_store
from coatcheck.agents.transcripts.content import InjectedContext, block_text, call_part, output_text, result_part
from coatcheck.agents.transcripts.outline import EntrySlot, Fetch, Outline
from coatcheck.agents.transcripts.rows import count, fields, record, records, seconds, skimmer, string, whole_row
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, Usage
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.text import to_bytes

_ROLES: dict[str, Role] = {
    "user": "user",
    "assistant": "assistant",
    "synthetic": "user",
    "shell": "user",
    "system": "system",
    "compaction": "system",
}
_SETTINGS = ("agent-switched", "model-switched", "location-switched", "idle")
_SHOWN_PARTS = ("text", "reasoning", "tool", "file", "subtask")
_BOOKKEEPING_PARTS = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry", "compaction")
_CONTEXT = InjectedContext("system-reminder session_context")

_PART = fields("type id callID tool name tokens time", state=fields("status time"))
_skim_part = skimmer(_PART)
_skim_message = skimmer(
    fields("role time modelID model tokens error path", summary=bool | str | fields("") | None, content=list[_PART])  # type: ignore[valid-type]
)


class OpencodeOutline(Outline):
    def __init__(self, path: Path, session_id: str) -> None:
        super().__init__()
        self._path = path
        with open_store(path) as store:
            session = one_session(store, session_id)
            self.folder, self.version, self.started_at = session.folder, session.version, session.created_at
            self.parent_native_id = session.parent_id
            first_undone = None
            for row in store.messages(session_id):
                if row.id == session.reverted_from:
                    first_undone = len(self.slots)
                self._take(row, iter(()) if row.kind else store.parts(session_id, row.id))
            if session.parent_id:
                self.parent_call_id = _parent_call_id(store, session.parent_id, session_id)
        for slot in self.slots[first_undone:] if first_undone is not None else ():
            slot.abandoned = True
        self.link_in_order()

    def _take(self, row: Row, part_rows: Iterator[Row]) -> None:
        message = _skim_message(row.data)
        if message is None:
            self.broken_rows += 1
            return
        kind = row.kind or string(message.get("role"))
        if kind not in _ROLES:
            if kind not in _SETTINGS:
                self.count_unknown(kind)
            return
        parts = [(part, row) for part in records(message.get("content"))] if row.kind else self._skim_parts(part_rows)
        if kind == "user" and parts and all(part.get("type") == "compaction" for part, _ in parts):
            return  # The summary that follows stands for the compaction.
        if kind == "user":
            self.turn_id = row.id
        compaction = kind == "compaction" or message.get("summary") is True
        slot = self.add("system" if compaction else _ROLES[kind], row.id, _time(message, "created"))
        slot.compaction, slot.injected = compaction, compaction or kind not in ("user", "assistant")
        if kind == "assistant":
            self._describe_reply(slot, message, [part for part, _ in parts])
        if row.kind:
            slot.hold(row.place, len(row.data))
        for part, source in parts:
            self._take_part(slot, part, source)

    def _skim_parts(self, rows: Iterator[Row]) -> list[tuple[JsonObject, Row]]:
        parts = [(_skim_part(row.data), row) for row in rows]
        self.broken_rows += sum(part is None for part, _ in parts)
        return [(part, row) for part, row in parts if part is not None]

    def _describe_reply(self, slot: EntrySlot, message: JsonObject, parts: list[JsonObject]) -> None:
        model = record(message.get("model"))
        slot.model = sys.intern(string(message.get("modelID") or model.get("modelID") or model.get("id"))) or None
        slot.error = _error(message.get("error")) or None
        self.folder = self.folder or string(record(message.get("path")).get("cwd"))
        # A fork begins with copies of its origin's messages, whose tokens were spent there.
        if slot.time is None or slot.time >= (self.started_at or 0):
            # A message of several steps tells only the tokens of its last.
            steps = [record(part.get("tokens")) for part in parts if part.get("type") == "step-finish"]
            slot.usage = _usage([step for step in steps if step] or records([message.get("tokens")]))

    def _take_part(self, slot: EntrySlot, part: JsonObject, source: Row) -> None:
        kind = part.get("type")
        if kind not in _SHOWN_PARTS:
            if kind not in _BOOKKEEPING_PARTS:
                self.count_unknown(kind)
            return
        if not source.kind:
            slot.hold(source.place, len(source.data))
        if kind == "tool":
            self.add_call(slot, _call_id(part), string(part.get("tool") or part.get("name")))
            state, call_id = record(part.get("state")), slot.call_ids[-1]
            if state.get("status") in ("completed", "error"):
                result = self.add("tool", f"{call_id}:result", _time(state, "end") or _time(part, "completed"))
                result.time = result.time or slot.time
                result.hold(source.place, len(source.data))
                self.add_result(result, call_id)

    @contextmanager
    def open(self) -> Iterator[Fetch]:
        with open_store(self._path) as store:
            yield lambda place: {**(whole_row(store.read(place)) or {}), "inline": place[0] == "session_message"}

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        stored = _inline_parts(rows[0]) if rows and rows[0]["inline"] else rows
        if slot.role == "tool":
            call_id = slot.call_ids[0]
            own = next((part for part in stored if _call_id(part) == call_id), stored[0] if stored else {})
            return [_result(call_id, self.tool_names[call_id], record(own.get("state")))]
        parts: list[Part] = []
        call_ids = iter(slot.call_ids)
        for part in stored:
            text = block_text(part) or string(part.get("prompt"))
            injected = slot.injected or bool(part.get("synthetic"))
            if part.get("type") == "tool":
                call_id = next(call_ids, "")
                parts.append(
                    call_part(call_id, self.tool_names.get(call_id, ""), record(part.get("state")).get("input"))
                )
            elif slot.role == "user":
                parts += _CONTEXT.split(text, injected=injected)
            elif text:
                parts.append(ReasoningPart(text) if part.get("type") == "reasoning" else TextPart(text, injected))
        return parts


def _inline_parts(message: JsonObject) -> list[JsonObject]:
    if "command" in message:
        return [{"text": f"$ {string(message['command'])}\n{output_text(message.get('output'))}"}]
    return records(message.get("content")) or [{"text": message.get("text") or message.get("summary")}]


def _call_id(part: JsonObject) -> str:
    return string(part.get("callID") or part.get("id"))


def _time(holder: JsonObject, name: str) -> float | None:
    return seconds(record(holder.get("time")).get(name))


def _error(error: Json) -> str:
    details = record(error)
    return string(error) or string(
        record(details.get("data")).get("message") or details.get("message") or details.get("name")
    )


def _usage(steps: list[JsonObject]) -> Usage | None:
    """opencode counts cached input and reasoning apart from the rest."""
    usage = Usage()
    for tokens in steps:
        cache = record(tokens.get("cache"))
        read, written = count(cache.get("read")), count(cache.get("write"))
        usage.input_tokens += count(tokens.get("input")) + read + written
        usage.output_tokens += count(tokens.get("output")) + count(tokens.get("reasoning"))
        usage.cache_read_tokens += read
        usage.cache_write_tokens += written
    return usage if steps else None


def _result(call_id: str, name: str, state: JsonObject) -> Part:
    text = _error(state.get("error")) or output_text(state.get("output", state.get("content")))
    failed = state.get("status") == "error" or bool(record(state.get("metadata")).get("exit"))
    return result_part(call_id, name, text, failed=failed)


def _parent_call_id(store: OpencodeStore, parent_id: str, session_id: str) -> str | None:
    wanted = to_bytes(session_id)
    for message in store.messages(parent_id):
        for row in [message] if message.kind else store.parts(parent_id, message.id):
            stored = (whole_row(row.data) or {}) if wanted in row.data else {}
            for part in records(stored.get("content")) if message.kind else [stored]:
                state = record(part.get("state"))
                told = record(state.get("metadata")) | record(state.get("structured"))
                if session_id in (told.get("sessionId"), told.get("sessionID")):
                    return _call_id(part)
    return None
