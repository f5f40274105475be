"""Requests and replies of the provider APIs as entries. A body of any shape gives what can be read of it."""

from urllib.parse import unquote

from msgspec.structs import replace

from coatcheck.model.entries import Entry, Part, ToolCallPart
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire.reading import Reply, error_text, objects, string, table
from coatcheck.wire.registry import APIS

__all__ = [
    "Reply",
    "continued_reply",
    "conversation_fields",
    "read_reply",
    "read_request",
    "requested_model",
    "without_note",
]


def read_request(api_name: str, body: Json) -> list[Entry]:
    """One entry for each message or tool result. What the assistant said in a row is one entry, as its reply was."""
    api = APIS.get(api_name)
    entries: list[Entry] = []
    for entry in api.history.read_request(api.unwrap(table(body))) if api else ():
        if entry.role == "assistant" and entries and entries[-1].role == "assistant":
            entries[-1].parts += entry.parts
        elif entry.parts:
            entries.append(entry)
    return entries


def read_reply(api_name: str, events: list[Json]) -> Reply:
    """From the data of a stream's events, or from a list that holds the whole body."""
    reply = Reply(finished="[DONE]" in events[-1:])
    # A stream may also come as one array of chunks.
    chunks = [chunk for event in events for chunk in objects(event)]
    if api := APIS.get(api_name):
        api.history.read_reply(chunks, reply)
    for chunk in chunks:
        if chunk.get("error") or chunk.get("type") == "error":
            reply.error = error_text(chunk)
    return reply


def without_note(entries: list[Entry], note: str) -> list[Entry]:
    """A request's entries as the agent sent them. The note ends a system text, a message or a tool's result."""
    return [
        replace(entry, parts=parts) if parts != entry.parts else entry
        for entry in entries
        if (parts := [each for part in entry.parts if (each := _without_note(part, note))])
    ]


def _without_note(part: Part, note: str) -> Part | None:
    for name in ("result", "error") if isinstance(part, ToolCallPart) else ("text",):
        if (text := getattr(part, name)) and text.endswith(note):
            own = text.removesuffix(note).removesuffix("\n").removesuffix("\n")
            return replace(part, **{name: own}) if own or isinstance(part, ToolCallPart) else None
    return part


def requested_model(body: Json, route: str) -> str | None:
    model = table(body).get("model")
    on_bedrock = unquote(route.partition("/model/")[2].rpartition("/")[0])
    return model if isinstance(model, str) else route.partition("/models/")[2].partition(":")[0] or on_bedrock or None


def continued_reply(api_name: str, body: Json) -> str | None:
    """The reply that a request goes on from, where the provider keeps the conversation."""
    api = APIS.get(api_name)
    return string(api.continued_from(api.unwrap(table(body)))) or None if api else None


def conversation_fields(api_name: str, body: Json) -> JsonObject:
    """What the model reads as its context, without the tool declarations and options.

    On an unknown route, those are the fields that any API would read so.
    """
    apis = [APIS[api_name]] if api_name in APIS else APIS.values()
    return {
        key: value
        for api in apis
        for key, value in api.unwrap(table(body)).items()
        if key in api.history.context_fields
    }
