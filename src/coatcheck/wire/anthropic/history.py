"""How history reads Anthropic's Messages API."""

from collections import defaultdict

from coatcheck.model.entries import Entry, Part, Role, ToolCallPart
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire import reading
from coatcheck.wire.anthropic.usage import read_usage
from coatcheck.wire.reading import Reply, blocks, count, objects, string, table

_DELTA_FIELDS = ("text", "thinking", "partial_json", "content")


def read_request(body: JsonObject) -> list[Entry]:
    entries = [reading.message("system", body.get("system"))]
    for message in objects(body.get("messages")):
        role = reading.role_of(message.get("role"))
        parts: list[Part] = []
        for block in blocks(message.get("content")):
            if role != "assistant" and string(block.get("type")).endswith("tool_result"):
                text = reading.content_text(block.get("content"))
                entries.append(reading.result(block.get("tool_use_id"), text, failed=block.get("is_error") is True))
            else:
                _add_block(parts, role, block)
        entries.append(Entry(role, parts))
    return entries


def _add_block(parts: list[Part], role: Role, block: JsonObject) -> None:
    kind = string(block.get("type"))
    if kind.endswith("tool_use"):
        call = reading.call(block.get("id"), block.get("name"), block.get("input"))
        if kind != "tool_use":
            # The provider runs this tool itself, so the agent sends no result.
            call.status = "completed"
        parts.append(call)
    elif kind.endswith("tool_result"):
        for part in parts:
            if isinstance(part, ToolCallPart) and part.id == block.get("tool_use_id"):
                part.result = reading.content_text(block.get("content"))
    elif kind.endswith("thinking"):
        parts += reading.reasoning_parts(block.get("thinking"))
    else:
        parts += reading.text_parts(role, string(block.get("content")) or reading.block_text(block))


def read_reply(events: list[JsonObject], reply: Reply) -> None:
    content: dict[int, JsonObject] = {}
    deltas: dict[tuple[int, str], list[str]] = defaultdict(list)
    usage: JsonObject = {}
    for event in events:
        index = count(event.get("index"))
        message = event if "content" in event else table(event.get("message"))
        if message:
            reply.id, reply.model = string(message.get("id")) or None, string(message.get("model")) or None
            content = {number: dict(block) for number, block in enumerate(objects(message.get("content")))}
        if "content_block" in event:
            content[index] = dict(table(event["content_block"]))
        delta = table(event.get("delta"))
        for name in _DELTA_FIELDS:
            if name in delta:
                deltas[index, name].append(string(delta[name]))
        # A later count replaces an earlier one.
        counts = table(message.get("usage") or event.get("usage"))
        usage |= {name: n for name, n in counts.items() if count(n) or (name == "iterations" and n)}
        reply.finished |= event.get("type") == "message_stop" or bool(delta.get("stop_reason"))
    for (index, name), pieces in deltas.items():
        block = content.setdefault(index, {})
        block[name] = string(block.get(name)) + "".join(pieces)
    for block in content.values():
        if block.get("partial_json"):
            block["input"] = reading.parsed_arguments(block["partial_json"])
        _add_block(reply.parts, "assistant", block)
    if usage:
        reply.usage, reply.side_usage = read_usage(usage)
