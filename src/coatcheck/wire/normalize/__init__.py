"""Requests and replies of the provider APIs as entries. A body of any shape gives what can be read of it."""

from collections.abc import Callable

from coatcheck.model.entries import Entry
from coatcheck.model.exchange import ApiName
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire.normalize import anthropic, chat, gemini, responses
from coatcheck.wire.normalize.reading import Reply, error_text, objects, table

__all__ = ["Reply", "continued_reply", "conversation_fields", "read_reply", "read_request", "requested_model"]

_REQUESTS: dict[ApiName, Callable[[JsonObject], list[Entry]]] = {
    "anthropic": anthropic.read_request,
    "chat": chat.read_request,
    "responses": responses.read_request,
    "gemini": gemini.read_request,
}
_REPLIES: dict[ApiName, Callable[[list[JsonObject], Reply], None]] = {
    "anthropic": anthropic.read_reply,
    "chat": chat.read_reply,
    "responses": responses.read_reply,
    "gemini": gemini.read_reply,
}
_CONVERSATION_FIELDS = frozenset(
    {"system", "instructions", "systemInstruction", "system_instruction", "messages", "input", "contents", "prompt"}
)


def read_request(api: ApiName, body: Json) -> list[Entry]:
    """One entry for each message or tool result. What the assistant said in a row is one entry, as its reply was."""
    entries: list[Entry] = []
    for entry in _REQUESTS[api](table(body)) if api in _REQUESTS else ():
        if entry.role == "assistant" and entries and entries[-1].role == "assistant":
            entries[-1].parts += entry.parts
        elif entry.parts:
            entries.append(entry)
    return entries


def read_reply(api: ApiName, events: list[Json]) -> Reply:
    """From the data of a stream's events, or from a list that holds the whole body."""
    reply = Reply(finished="[DONE]" in events[-1:])
    # Gemini without `alt=sse` answers with an array of chunks.
    chunks = [chunk for event in events for chunk in objects(event)]
    if api in _REPLIES:
        _REPLIES[api](chunks, reply)
    for chunk in chunks:
        if chunk.get("error") or chunk.get("type") == "error":
            reply.error = error_text(chunk)
    return reply


def requested_model(body: Json, route: str) -> str | None:
    model = table(body).get("model")
    return model if isinstance(model, str) else route.partition("/models/")[2].partition(":")[0] or None


def continued_reply(body: Json) -> str | None:
    """The reply that a request goes on from, where the provider keeps the conversation."""
    previous = table(body).get("previous_response_id")
    return previous if isinstance(previous, str) else None


def conversation_fields(body: Json) -> JsonObject:
    """What the model reads as its context, without the tool declarations and options."""
    return {key: value for key, value in gemini.unwrap(table(body), "request").items() if key in _CONVERSATION_FIELDS}
