"""Where text and tool calls sit in a request to the Chat Completions API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import JsonObject, member, objects
from coatcheck.wire import files, structure
from coatcheck.wire.messages import text_part
from coatcheck.wire.note import NotePlace, count_leading, with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import by, chosen, declaration, each, fields, in_mode, own_words, text

# The member that holds a call's name and arguments, and the key of those arguments.
ARGUMENT_KEYS = {"function": "arguments", "custom": "input"}

_MEDIA = fields({"url": files.media_url}, plain="detail", bare=files.media_url)
_PART = fields(
    {
        "text": text,
        "thinking": own_words,
        **dict.fromkeys(("image_url", "audio_url", "video_url", "document_url"), _MEDIA),
        "input_audio": fields({}, plain="data format"),
        "file": fields({"file_data": files.file_data}, plain="file_id"),
        "cache_control": fields({}, plain="type ttl"),
    },
    plain="type",
)
_FUNCTION = fields({"arguments": structure.arguments, "input": structure.arguments}, plain="name")
_SIGNATURE = fields({"google": fields({}, plain="thought_signature")})
_SIGNED_REASONING = fields({}, plain="type id format text thinking signature data")
_UNSIGNED_REASONING = in_mode(Mode.VERBATIM, fields({}, plain="type id format data"))
_REASONING = each(chosen(lambda item: _SIGNED_REASONING if item.get("signature") else _UNSIGNED_REASONING))
_MESSAGE = fields(
    {
        "content": structure.result(files.parts(_PART, text_part)),
        "tool_calls": each(
            fields({"function": _FUNCTION, "custom": _FUNCTION, "extra_content": _SIGNATURE}, plain="id type")
        ),
        "function_call": _FUNCTION,
        "extra_content": _SIGNATURE,
        "audio": fields({}, plain="id"),
        **dict.fromkeys(("reasoning_details", "thinking_blocks"), _REASONING),
        **dict.fromkeys(("reasoning", "reasoning_content", "reasoning_text"), own_words),
    },
    plain="role tool_call_id reasoning_opaque",
    rest=text,
)
_NAMED = fields({}, plain="name")
_TOOL = in_mode(Mode.DECLARATION, each(fields({"function": _NAMED, "custom": _NAMED}, plain="type name")))
REQUEST = fields(
    {
        "messages": each(by("role", {"assistant": in_mode(Mode.REPLY, _MESSAGE)}, _MESSAGE)),
        **dict.fromkeys(("tools", "functions", "tool_choice", "function_call"), _TOOL),
        **dict.fromkeys(("response_format", "reasoning", "provider"), declaration),
        **dict.fromkeys(("user", "safety_identifier"), text),
    },
    plain="model models reasoning_effort service_tier verbosity modalities prompt_cache_key prompt_cache_retention",
)


def call_sites(message: JsonObject) -> Iterator[CallSite]:
    for call in objects(message.get("tool_calls")):
        for kind, key in ARGUMENT_KEYS.items():
            if holder := member(call, kind):
                as_text = not isinstance(holder.get(key), dict)
                yield CallSite(holder, call.get("id"), key, as_text, free_form=kind == "custom")
    if holder := member(message, "function_call"):
        yield CallSite(holder, "", "arguments", as_text=True)


def tool_sites(message: JsonObject) -> Iterator[CallSite | ResultSite]:
    def explain(call: ToolCall, reason: str) -> None:
        message.update({"content": reason, "name": call.name} if "name" in message else {"content": reason})

    yield from call_sites(message)
    if message.get("role") in ("tool", "function"):
        yield ResultSite(message, "content", message.get("tool_call_id"), explain, message.get("name"))


def add_note_to_system(request: JsonObject, note: str) -> NotePlace:
    leading = count_leading(request.get("messages"), lambda message: message.get("role") in ("system", "developer"))
    if not leading:
        return NotePlace.NOWHERE
    # Many chat templates take one system message only.
    last = request["messages"][leading - 1]
    last["content"] = with_note(last.get("content"), note, "text")
    return NotePlace.CONVERSATION
