"""How history reads the Gemini API."""

from itertools import groupby

from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, Part, Role, Usage
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire import reading
from coatcheck.wire.reading import Reply, count, objects, string, table


def _field(holder: JsonObject, first: str, second: str) -> Json:
    """The API takes every name in camel case and in snake case."""
    return holder.get(first + second.title(), holder.get(f"{first}_{second}"))


def read_request(body: JsonObject) -> list[Entry]:
    system = _field(body, "system", "instruction")
    entries = [reading.message("system", table(system).get("parts", system))]
    for content in objects(body.get("contents")):
        role, parts = reading.role_of(content.get("role")), objects(content.get("parts"))
        entries += [_result(table(given)) for part in parts if (given := _field(part, "function", "response"))]
        entries.append(Entry(role, _parts(role, parts)))
    return entries


def _result(given: JsonObject) -> Entry:
    response = table(given.get("response"))
    value = next(iter(response.values())) if len(response) == 1 else response
    text = value if isinstance(value, str) else jsonio.dumps_text(value)
    return reading.result(given.get("id"), text, name=given.get("name"), failed=bool(response.get("error")))


def _parts(role: Role, given: list[JsonObject]) -> list[Part]:
    parts: list[Part] = []
    for (is_text, is_thought), run in groupby(given, lambda part: ("text" in part, bool(part.get("thought")))):
        if not is_text:
            parts += [part for other in run for part in _other_parts(role, other)]
            continue
        texts = [string(part["text"]) for part in run]
        if is_thought:
            parts += reading.reasoning_parts("".join(texts))
        else:
            # The model's text comes in a part for each chunk, and may be sent back that way.
            joined = ["".join(texts)] if role == "assistant" else texts
            parts += [part for text in joined for part in reading.text_parts(role, text)]
    return parts


def _other_parts(role: Role, part: JsonObject) -> list[Part]:
    if call := table(_field(part, "function", "call")):
        return [reading.call(call.get("id"), call.get("name"), call.get("args", {}))]
    if media := table(_field(part, "inline", "data") or _field(part, "file", "data")):
        return reading.text_parts(role, f"[{string(_field(media, 'mime', 'type')) or 'data'}]")
    code = table(_field(part, "executable", "code") or part.get("codeExecutionResult"))
    return reading.text_parts(role, string(code.get("code") or code.get("output")))


def read_reply(chunks: list[JsonObject], reply: Reply) -> None:
    parts = []
    for chunk in (table(chunk.get("response")) or chunk for chunk in chunks):
        reply.id = string(chunk.get("responseId")) or reply.id
        reply.model = string(chunk.get("modelVersion")) or reply.model
        for candidate in objects(chunk.get("candidates")):
            if not candidate.get("index"):
                parts += objects(table(candidate.get("content")).get("parts"))
                reply.finished |= bool(candidate.get("finishReason"))
        if reason := string(table(chunk.get("promptFeedback")).get("blockReason")):
            reply.error = f"the provider refused the prompt: {reason}"
        if usage := table(chunk.get("usageMetadata")):
            reply.usage = Usage(
                count(usage.get("promptTokenCount")) + count(usage.get("toolUsePromptTokenCount")),
                count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
                count(usage.get("cachedContentTokenCount")),
            )
    reply.parts = _parts("assistant", parts)
