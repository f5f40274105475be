"""Where text and tool calls sit in a request to Anthropic's Messages API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.model.jsonio import JsonObject, objects
from coatcheck.wire import structure
from coatcheck.wire.note import with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape, by, chosen, declaration, each, fields, in_mode, own_words, text

_BLOCKS: dict[str, Shape] = {}
_CACHE_MARKER = fields({}, plain="type ttl scope")
_CONTENT = each(chosen(lambda block: _shape_of(block)))


def _block(known: dict[str, Shape], plain: str = "") -> Shape:
    return fields({"cache_control": _CACHE_MARKER, "content": _CONTENT, **known}, plain=f"type {plain}")


_OTHER_BLOCK = _block({}, "id tool_use_id file_id tool_name")
_SIGNED_THINKING = _block({}, "thinking signature")
_SOURCE = by(
    "type",
    {"base64": fields({"data": structure.media("media_type")}, plain="type media_type")},
    _block({"data": text, "url": text}, "media_type file_id"),
)
_CALLER = fields({}, plain="type tool_id")
_CALL = _block({"input": structure.arguments, "caller": _CALLER}, "id name server_name")
_BLOCKS |= {
    "text": _block({"text": text, "citations": each(fields({}, plain="type encrypted_index file_id"))}),
    "image": _block({"source": _SOURCE}),
    "document": _block({"source": _SOURCE}),
    "thinking": _block({"thinking": own_words}, "signature"),
    "redacted_thinking": _block({}, "data"),
    "compaction": _block({"content": own_words}, "encrypted_content signature"),
    "tool_use": _CALL,
    "server_tool_use": in_mode(Mode.VERBATIM, _CALL),
    "mcp_tool_use": in_mode(Mode.VERBATIM, _CALL),
    "web_search_result": _block({}, "encrypted_content"),
    "encrypted_code_execution_result": _block({}, "encrypted_stdout"),
}


def _shape_of(block: JsonObject) -> Shape:
    kind = str(block.get("type"))
    return _SIGNED_THINKING if kind == "thinking" and block.get("signature") else _BLOCKS.get(kind, _OTHER_BLOCK)


_MESSAGE = fields({"content": _CONTENT}, plain="role")
REQUEST = fields(
    {
        "system": _CONTENT,
        "messages": each(by("role", {"assistant": in_mode(Mode.REPLY, _MESSAGE)}, _MESSAGE)),
        "tools": in_mode(Mode.DECLARATION, each(fields({"cache_control": _CACHE_MARKER}, plain="type name"))),
        "tool_choice": fields({}, plain="type name"),
        "thinking": fields({}, plain="type display", rest=declaration),
        "output_config": fields({}, plain="effort", rest=declaration),
        "cache_control": _CACHE_MARKER,
        "metadata": fields({"user_id": declaration}),
        **dict.fromkeys(("output_format", "context_management"), declaration),
    },
    plain="model container service_tier anthropic_version anthropic_beta inference_geo speed",
)


def call_site(block: JsonObject) -> CallSite:
    return CallSite(block, block.get("id"), "input")


def tool_sites(message: JsonObject) -> Iterator[CallSite | ResultSite]:
    for block in objects(message.get("content")):
        if block.get("type") == "tool_use":
            yield call_site(block)
        elif block.get("type") == "tool_result":
            yield _result_site(block)


def _result_site(block: JsonObject) -> ResultSite:
    return ResultSite(block.get("tool_use_id"), lambda _, reason: block.update(content=reason, is_error=True))


def prepare(request: JsonObject, note: str) -> None:
    request["system"] = with_note(request.get("system"), note, "text")
