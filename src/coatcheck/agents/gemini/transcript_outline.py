"""A Gemini CLI chat: a log of edits to a list of messages, or, in older releases, one JSON document."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Raw

from coatcheck.agents.transcripts.content import (
    InjectedContext,
    blocks,
    call_part,
    output_text,
    result_part,
    typed_texts,
)
from coatcheck.agents.transcripts.discovery import FileHead
from coatcheck.agents.transcripts.lines import Span, read_lines
from coatcheck.agents.transcripts.outline import EntrySlot, FileOutline
from coatcheck.agents.transcripts.rows import (
    count,
    fields,
    mended,
    record,
    records,
    seconds,
    skimmer,
    string,
    whole_row,
)
from coatcheck.model.entries import Part, ReasoningPart, Role, TextPart, Usage
from coatcheck.model.jsonio import Json, JsonObject

_NOTICES = ("info", "warning", "error")
_ROLES: dict[str, Role] = {"user": "user", "gemini": "assistant", **dict.fromkeys(_NOTICES, "system")}
_ENDED = ("success", "error", "cancelled")
_CONTEXT = InjectedContext(
    "session_context hook_context state_snapshot",
    (
        "This is the Gemini CLI. We are setting up the context",
        "System: Please continue",
        "System: Potential loop detected",
    ),
)
# The id of the message that gives the model its environment is the hash of a constant.
_ENVIRONMENT_ID = "d04923d38bb0f6017037e74183378ef4"
_WORKSPACE = re.compile(r"(?:\*\*Workspace Directories:\*\*\s+- |currently working in the directory: )(.+)")

_NAMED = fields("id name")
_PART = fields("text", functionCall=_NAMED, functionResponse=_NAMED)
_LIST = list[Raw]
_skim = skimmer(
    fields(
        "id type timestamp model tokens $rewindTo sessionId startTime kind directories",
        content=str | list[_PART],  # type: ignore[valid-type]
        toolCalls=list[fields("id name status timestamp", result=list[_NAMED] | None)],  # type: ignore[misc, valid-type]
        messages=_LIST,
        **{"$set": fields("", messages=_LIST), "$patch": fields("id removeIds", updates=_LIST)},
    )
)


def wire_id(call: JsonObject) -> str:
    """Gemini CLI puts the tool's name before a call's id, and takes it off again for the wire."""
    return string(call.get("id")).removeprefix(f"{string(call.get('name'))}__")


@dataclass(slots=True)
class _Message:
    kind: str
    spans: list[Span]
    """Its last full form, then the patches to that."""
    time: float | None
    model: str | None
    usage: Usage | None
    calls: dict[str, str] = field(default_factory=dict)
    """Names by id."""
    results: dict[str, float | None] = field(default_factory=dict)
    """Times by id."""
    has_text: bool = False
    is_prompt: bool = False
    is_summary: bool = False
    abandoned: bool = False


class GeminiOutline(FileOutline):
    def __init__(self, path: Path) -> None:
        super().__init__([path])
        self.path = path
        self.is_sub_agent = False
        self._messages: dict[str, _Message] = {}
        self._live: dict[str, None] = {}
        self._since_summary: list[str] | None = None
        """While a compaction rewrites the list: the messages that it added after its summary."""
        for offset, stored in self._records():
            data = mended(stored) if b"\\ud" in stored or b"\\uD" in stored else stored
            if (row := _skim(data)) is None:
                self.broken_rows += 1
            else:
                self._take(row, offset, data)
        self._make_slots()
        self.link_in_order()
        del self._messages, self._live

    def _records(self) -> Iterator[tuple[int, bytes]]:
        if not FileHead(self.path).is_document:
            return read_lines(self.path)
        data = self.path.read_bytes()
        return iter([(len(BOM_UTF8) * data.startswith(BOM_UTF8), data.removeprefix(BOM_UTF8))])

    def _take(self, row: JsonObject, offset: int, data: bytes) -> None:
        if isinstance(target := row.get("$rewindTo"), str):
            live = list(self._live)
            self._remove(live[live.index(target) :] if target in self._live else live, rewound=True)
        elif "$patch" in row:
            self._take_patch(record(row["$patch"]), offset, data)
        elif string(row.get("id")):
            self._take_message(row, (offset, len(data)))
        elif "$set" in row:
            if "messages" in record(row["$set"]):
                kept = self._take_list(row["$set"]["messages"], offset, data)
                self._remove([message_id for message_id in self._live if message_id not in kept])
        elif "sessionId" in row:
            self.started_at = self.started_at or seconds(row.get("startTime"))
            self.is_sub_agent = row.get("kind") == "subagent"
            self.folder = next((string(block.get("text")) for block in blocks(row.get("directories"))), None)
            self._take_list(row.get("messages"), offset, data)
        else:
            self.count_unknown(row.get("type") or next(iter(whole_row(data) or ()), None))

    def _listed(self, listed: Json, offset: int, data: bytes) -> Iterator[tuple[JsonObject, Span]]:
        """The records of a list within a record, each with a span of its own."""
        position = 0
        for raw in listed if isinstance(listed, list) else ():
            stored = bytes(raw) if isinstance(raw, Raw) else b""
            if (row := _skim(stored)) and string(row.get("id")):
                position = data.index(stored, position) + len(stored)
                yield row, (offset + position - len(stored), len(stored))
            else:
                self.broken_rows += 1

    def _take_list(self, listed: Json, offset: int, data: bytes) -> set[str]:
        ids = set()
        for row, span in self._listed(listed, offset, data):
            self._take_message(row, span)
            ids.add(row["id"])
        return ids

    def _take_message(self, row: JsonObject, span: Span) -> None:
        kind, message_id = string(row.get("type")), row["id"]
        if kind not in _ROLES:
            self.count_unknown(kind)
            return
        earlier = self._messages.get(message_id)
        usage = _usage(record(row.get("tokens"))) or (earlier.usage if earlier else None)
        model = sys.intern(string(row.get("model"))) or None
        message = self._messages[message_id] = _Message(kind, [span], seconds(row.get("timestamp")), model, usage)
        self._live[message_id] = None
        for number, call in enumerate(records(row.get("toolCalls"))):
            call_id = wire_id(call) or f"{message_id}:{number}"
            message.calls[call_id] = string(call.get("name"))
            if call.get("status") in _ENDED or call.get("result"):
                message.results[call_id] = seconds(call.get("timestamp"))
        _describe_content(message, message_id, row.get("content"))
        if not self.folder and not message.is_prompt and kind == "user":
            told = _WORKSPACE.search("".join(map(_text, blocks(row.get("content")))))
            self.folder = told[1].strip() if told else None
        if message.is_summary and not earlier:
            self._since_summary = []
        elif usage and not earlier:
            self._since_summary = None
        elif self._since_summary is not None and not earlier:
            self._since_summary.append(message_id)

    def _take_patch(self, patch: JsonObject, offset: int, data: bytes) -> None:
        single = [(patch, (offset, len(data)))] if string(patch.get("id")) else []
        for update, span in [*single, *self._listed(patch.get("updates"), offset, data)]:
            if message := self._messages.get(update["id"]):
                message.spans.append(span)
        if isinstance(removed := patch.get("removeIds"), list):
            self._remove([message_id for message_id in map(string, removed) if message_id in self._live])

    def _remove(self, ids: list[str], *, rewound: bool = False) -> None:
        """What a compaction removes did happen, and what it adds after its summary are copies of that."""
        copies = None if rewound else self._since_summary
        self._since_summary = None
        for message_id in ids:
            del self._live[message_id]
            if message := self._messages.get(message_id):
                message.abandoned = rewound or (copies is None and message.kind not in _NOTICES)
        for message_id in copies if ids and copies else ():
            del self._messages[message_id]

    def _make_slots(self) -> None:
        answered: set[str] = set()
        for message_id, message in self._messages.items():
            if message.is_prompt:
                self.turn_id = message_id
            if message.kind == "gemini":
                answered -= message.calls.keys()
            if message.kind != "user" or message.has_text:
                slot = self._slot(message, "system" if message.is_summary else _ROLES[message.kind], message_id)
                slot.model, slot.usage, slot.compaction = message.model, message.usage, message.is_summary
                slot.injected = slot.role == "system" or message_id == _ENVIRONMENT_ID
                for call_id, name in message.calls.items():
                    self.add_call(slot, call_id, name)
            # A result stands with its call, and again in the next message.
            for call_id, time in message.results.items():
                if call_id not in answered:
                    answered.add(call_id)
                    slot = self._slot(message, "tool", f"{call_id}:result")
                    slot.time = time or slot.time
                    self.add_result(slot, call_id)

    def _slot(self, message: _Message, role: Role, native_id: str) -> EntrySlot:
        slot = self.add(role, native_id, message.time)
        slot.abandoned = message.abandoned
        for span in message.spans:
            slot.hold_span(span)
        return slot

    def parts(self, slot: EntrySlot, rows: list[JsonObject]) -> list[Part]:
        message = _patched(rows)
        content = blocks(message.get("content"))
        if slot.role == "tool":
            return [self._result(slot.call_ids[0], message, content)]
        if slot.role != "assistant":
            return _prompt_parts(content, injected=slot.injected)
        thoughts = [
            "\n".join(filter(None, (string(thought.get("subject")), string(thought.get("description")))))
            for thought in records(message.get("thoughts"))
        ] or [_text(block) for block in content if block.get("thought")]
        parts: list[Part] = [ReasoningPart(thought) for thought in thoughts if thought]
        parts += [TextPart(_text(block)) for block in content if _text(block) and not block.get("thought")]
        calls = _by_id(message, [record(block["functionCall"]) for block in content if "functionCall" in block])
        return parts + [call_part(at, self.tool_names[at], calls.get(at, {}).get("args")) for at in slot.call_ids]

    def _result(self, call_id: str, message: JsonObject, content: list[JsonObject]) -> Part:
        call = _by_id(message, []).get(call_id, {})
        stored = blocks(call.get("result")) or content
        answers = [record(block["functionResponse"]) for block in stored if "functionResponse" in block]
        # A patch gives each call the results of all that ran beside it.
        own = [answer for answer in answers if wire_id(answer) == call_id] or answers[:1]
        response = record(own[0].get("response")) if own else {}
        text = output_text(response.get("error") or response.get("output", response or None))
        if not own and call:
            text = "\n".join(map(_text, blocks(call.get("result")))) or string(call.get("resultDisplay"))
        failed = bool(response.get("error")) or call.get("status") in ("error", "cancelled")
        return result_part(call_id, self.tool_names.get(call_id, ""), text, failed=failed)


def _describe_content(message: _Message, message_id: str, content: Json) -> None:
    for block in blocks(content):
        if call_id := wire_id(record(block.get("functionCall"))):
            message.calls.setdefault(call_id, string(block["functionCall"].get("name")))
        elif call_id := wire_id(record(block.get("functionResponse"))):
            message.results.setdefault(call_id, None)
        elif message.kind == "user" and not {"functionCall", "functionResponse"} & block.keys():
            text = string(block.get("text"))
            message.has_text = True
            message.is_summary |= "<state_snapshot>" in text and text.rstrip().endswith("</state_snapshot>")
            typed = bool(typed_texts(_CONTEXT.split(text)))
            message.is_prompt |= typed and not message.is_summary and message_id != _ENVIRONMENT_ID


def _prompt_parts(content: list[JsonObject], *, injected: bool) -> list[Part]:
    parts: list[Part] = []
    for text in map(_text, content):
        # The files that a prompt names with @ follow it.
        injected = injected or text.lstrip().startswith("--- Content from referenced files ---")
        parts += _CONTEXT.split(text, injected=injected)
    return parts


def _usage(tokens: JsonObject) -> Usage | None:
    if not tokens:
        return None
    spent = count(tokens.get("input")) + count(tokens.get("tool"))
    return Usage(spent, count(tokens.get("output")) + count(tokens.get("thoughts")), count(tokens.get("cached")))


def _patched(rows: list[JsonObject]) -> JsonObject:
    message = dict(rows[0])
    for row in rows[1:]:
        patch = record(row.get("$patch")) or row
        if "content" in patch:
            message["content"] = patch["content"]
        results = {string(call.get("id")): call for call in records(patch.get("toolCalls"))}
        message["toolCalls"] = [
            call | results.get(string(call.get("id")), {}) for call in records(message.get("toolCalls"))
        ]
    return message


def _by_id(message: JsonObject, inline: list[JsonObject]) -> dict[str, JsonObject]:
    listed = enumerate(records(message.get("toolCalls")))
    return {wire_id(call): call for call in inline} | {
        wire_id(call) or f"{message.get('id')}:{number}": call for number, call in listed
    }


def _text(block: JsonObject) -> str:
    return "[file]" if "inlineData" in block or "fileData" in block else string(block.get("text"))
