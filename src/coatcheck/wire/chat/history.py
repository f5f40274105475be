"""How history reads the Chat Completions API."""

from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, Part, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire import reading
from coatcheck.wire.reading import Reply, count, objects, string, table


def read_request(body: JsonObject) -> list[Entry]:
    return [_entry(message) for message in objects(body.get("messages"))]


def _entry(message: JsonObject) -> Entry:
    if message.get("role") in ("tool", "function"):
        text = reading.content_text(message.get("content"))
        return reading.result(message.get("tool_call_id"), text, name=message.get("name"))
    role = reading.role_of(message.get("role"))
    return (
        Entry(role, _assistant_parts([message]))
        if role == "assistant"
        else reading.message(role, message.get("content"))
    )


def _assistant_parts(deltas: list[JsonObject]) -> list[Part]:
    """A whole message reads like a stream of one delta."""
    reasoning, text = [], []
    calls: list[tuple[str, list[str], list[str]]] = []
    places: dict[int, int] = {}
    for delta in deltas:
        reasoning.append(string(delta.get("reasoning_content")) or string(delta.get("reasoning")))
        for block in reading.blocks(delta.get("content") or delta.get("refusal")):
            if block.get("type") == "thinking":
                reasoning.append(reading.content_text(block.get("thinking")))
            else:
                text.append(reading.block_text(block))
        for position, piece in enumerate(objects(delta.get("tool_calls") or delta.get("function_call"))):
            index, call_id = count(piece.get("index", position)), string(piece.get("id"))
            # Some providers give every call the index 0, and only the id tells them apart.
            if index not in places or call_id not in ("", calls[places[index]][0]):
                places[index] = len(calls)
                calls.append((call_id, [], []))
            function = table(piece.get("function") or piece.get("custom") or piece)
            _, name, arguments = calls[places[index]]
            if string(function.get("name")) not in name:
                name.append(string(function.get("name")))
            given = function.get("arguments", function.get("input"))
            arguments.append(jsonio.dumps_text(given) if isinstance(given, dict) else string(given))
    return [
        *reading.reasoning_parts("".join(reasoning)),
        *reading.text_parts("assistant", "".join(text)),
        *(reading.call(key, "".join(name), reading.parsed_arguments("".join(pieces))) for key, name, pieces in calls),
    ]


def read_reply(chunks: list[JsonObject], reply: Reply) -> None:
    deltas = []
    for chunk in chunks:
        reply.id, reply.model = string(chunk.get("id")) or reply.id, string(chunk.get("model")) or reply.model
        for choice in objects(chunk.get("choices")):
            if not choice.get("index"):
                deltas.append(table(choice.get("message") or choice.get("delta")))
                reply.finished |= bool(choice.get("finish_reason"))
        if usage := table(chunk.get("usage")):
            details = table(usage.get("prompt_tokens_details"))
            reply.usage = Usage(
                count(usage.get("prompt_tokens")),
                count(usage.get("completion_tokens")),
                count(details.get("cached_tokens")),
                count(details.get("cache_write_tokens")),
            )
    reply.parts = _assistant_parts(deltas)
