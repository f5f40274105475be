"""How history reads the Responses API."""

from collections import defaultdict

from coatcheck.model.entries import Entry, ToolCallPart, Usage
from coatcheck.model.jsonio import JsonObject
from coatcheck.wire import reading
from coatcheck.wire.reading import Reply, count, objects, string, table


def read_request(body: JsonObject) -> list[Entry]:
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
    return [reading.message("system", body.get("instructions")), *map(_entry, items)]


def _entry(item: JsonObject) -> Entry:
    kind = string(item.get("type"))
    if kind == "reasoning":
        texts = [block.get("text") for block in objects(item.get("summary")) + objects(item.get("content"))]
        return Entry("assistant", reading.reasoning_parts("\n\n".join(filter(None, map(string, texts)))))
    if kind.endswith("_output"):
        text = reading.content_text(item.get("output", item.get("tools")))
        return reading.result(item.get("call_id") or item.get("id"), text, failed=item.get("status") == "failed")
    if kind.endswith("_call"):
        return Entry("assistant", [_call(kind, item)])
    return reading.message(reading.role_of(item.get("role")), item.get("content"))


def _call(kind: str, item: JsonObject) -> ToolCallPart:
    if "arguments" in item:
        arguments = reading.parsed_arguments(item["arguments"])
    else:
        arguments = next(
            (item[key] for key in ("input", "actions", "action", "operation", "code", "queries") if item.get(key)), {}
        )
    call = reading.call(
        item.get("call_id") or item.get("id"), item.get("name") or kind.removesuffix("_call"), arguments
    )
    if not item.get("call_id"):
        # The provider runs this tool itself, so the agent sends no result.
        call.status = "failed" if item.get("error") or item.get("status") == "failed" else "completed"
        call.result = string(item.get("output")) or None
    return call


def read_reply(events: list[JsonObject], reply: Reply) -> None:
    done: list[JsonObject] = []
    unfinished: dict[int, list[str]] = defaultdict(list)
    response: JsonObject = {}
    for event in events:
        kind = event.get("type")
        response = event if "output" in event else table(event.get("response")) or response
        if kind == "response.output_text.delta":
            unfinished[count(event.get("output_index"))].append(string(event.get("delta")))
        elif kind == "response.output_item.done":
            done.append(table(event.get("item")))
            unfinished.pop(count(event.get("output_index")), None)
        reply.finished |= kind in ("response.completed", "response.incomplete", "response.done")
    # Behind a ChatGPT login the final response has no output, and only the items' own events hold it.
    final = objects(response.get("output"))
    items = final or [*done, *({"role": "assistant", "content": "".join(text)} for text in unfinished.values())]
    reply.parts = [part for entry in map(_entry, items) if entry.role == "assistant" for part in entry.parts]
    reply.id, reply.model = string(response.get("id")) or None, string(response.get("model")) or None
    if response.get("error"):
        reply.error = reading.error_text(response)
    if usage := table(response.get("usage")):
        cached = count(table(usage.get("input_tokens_details")).get("cached_tokens"))
        reply.usage = Usage(count(usage.get("input_tokens")), count(usage.get("output_tokens")), cached)
