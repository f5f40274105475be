"""Where text and tool calls sit in a request to Anthropic's Messages API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import credentials, files, structure
from coatcheck.wire.messages import text_part
from coatcheck.wire.note import NotePlace, with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape, by, chosen, declaration, each, fields, in_mode, own_words, text

_BLOCKS: dict[str, Shape] = {}
_CACHE_MARKER = fields({}, plain="type ttl scope")
_CONTENT = files.parts(chosen(lambda block: _shape_of(block)), text_part)
_TOOLS = in_mode(Mode.DECLARATION, each(fields({"cache_control": _CACHE_MARKER}, plain="type name mcp_server_name")))
_CALLER = fields({}, plain="type tool_id")


def _block(known: dict[str, Shape], plain: str = "") -> Shape:
    members = {"cache_control": _CACHE_MARKER, "content": _CONTENT, "caller": _CALLER, **known}
    return fields(members, plain=f"type {plain}")


_OTHER_BLOCK = _block({}, "id tool_use_id file_id tool_name")
_SOURCE = by(
    "type",
    {"base64": fields({"data": files.media("media_type")}, plain="type media_type")},
    _block({"data": text, "url": files.media_url}, "media_type file_id"),
)
_CALL = _block({"input": structure.arguments}, "id name server_name toolset_name")
_TOOL_CHANGE = _block({"tool": fields({"definition": _TOOLS}, plain="type name server_name")})
_BROWSER_EVENTS = each(fields({}, plain="type tab_id download_id"))
_MODEL = fields({}, plain="model")
_SIGNED = {
    "thinking": _block({}, "thinking signature"),
    "compaction": _block({"content": structure.opaque, "tool_changes": _CONTENT}, "encrypted_content signature"),
}
_BLOCKS |= {
    "text": _block({"text": text, "citations": each(fields({}, plain="type encrypted_index file_id"))}),
    "image": _block({"source": _SOURCE}),
    "document": _block({"source": _SOURCE}),
    "thinking": _block({"thinking": own_words}, "signature"),
    "redacted_thinking": _block({}, "data"),
    "compaction": _block({"content": own_words, "tool_changes": _CONTENT}, "encrypted_content signature"),
    "tool_use": _CALL,
    "tool_result": _block({"content": structure.result(_CONTENT)}, "tool_use_id toolset_name status"),
    "browser_state": _block({"tabs": _BROWSER_EVENTS, "state_changes": _BROWSER_EVENTS}),
    "server_tool_use": in_mode(Mode.VERBATIM, _CALL),
    "mcp_tool_use": in_mode(Mode.VERBATIM, _CALL),
    "web_search_result": _block({}, "encrypted_content"),
    "advisor_redacted_result": _block({}, "encrypted_content stop_reason"),
    "encrypted_code_execution_result": _block({}, "encrypted_stdout"),
    "mcp_tool_listing": _block({"tools": _TOOLS}, "mcp_server_name"),
    "tool_addition": _TOOL_CHANGE,
    "tool_removal": _TOOL_CHANGE,
    "fallback": _block({"from": _MODEL, "to": _MODEL, "trigger": declaration}),
}
_HOSTED_RESULT = in_mode(Mode.VERBATIM, _OTHER_BLOCK)


def _shape_of(block: JsonObject) -> Shape:
    kind = str(block.get("type"))
    if kind in _SIGNED and block.get("signature"):
        return _SIGNED[kind]
    return _BLOCKS.get(kind) or (_HOSTED_RESULT if kind.endswith("_tool_result") else _OTHER_BLOCK)


_MESSAGE = fields({"content": _CONTENT}, plain="role clear_at")
_MCP_SERVER = fields(
    {"url": credentials.provider_url, "authorization_token": credentials.credential},
    plain="type name",
    rest=declaration,
)
_TOKEN = fields({}, plain="type mode token", bare=structure.opaque)
_SKILLS = each(fields({}, plain="type skill_id version"))
REQUEST = fields(
    {
        "system": _CONTENT,
        "messages": each(by("role", {"assistant": in_mode(Mode.REPLY, _MESSAGE)}, _MESSAGE)),
        "tools": _TOOLS,
        "tool_choice": fields({}, plain="type name"),
        "mcp_servers": each(_MCP_SERVER),
        "container": fields({"skills": _SKILLS}, plain="id", bare=structure.opaque),
        "thinking": fields({}, plain="type display", rest=declaration),
        "output_config": fields({}, plain="effort", rest=declaration),
        "fallbacks": each(fields({}, plain="model speed", rest=declaration)),
        "cache_control": _CACHE_MARKER,
        "metadata": fields({"user_id": declaration}),
        **dict.fromkeys(("resumption", "fallback_credit_token"), _TOKEN),
        **dict.fromkeys(("thread", "diagnostics"), fields({}, plain="type previous_message_id")),
        **dict.fromkeys(("output_format", "context_management", "billing_policy"), declaration),
    },
    plain="model service_tier anthropic_version anthropic_beta inference_geo speed",
)
BATCH = fields({"requests": each(fields({"params": REQUEST}, plain="custom_id"))})


def batched_requests(batch: JsonObject) -> list[JsonObject]:
    return [member(entry, "params") for entry in objects(batch.get("requests"))]


def call_site(block: JsonObject) -> CallSite:
    return CallSite(block, block.get("id"), "input")


def tool_sites(message: JsonObject) -> Iterator[CallSite | ResultSite]:
    for block in objects(message.get("content")):
        if block.get("type") == "tool_use":
            yield call_site(block)
        elif block.get("type") == "tool_result":
            yield _result_site(block)


def _result_site(block: JsonObject) -> ResultSite:
    def explain(_: ToolCall, reason: str) -> None:
        block.update(content=reason, is_error=True)

    return ResultSite(block, "content", block.get("tool_use_id"), explain)


def continued_from(request: JsonObject) -> Json:
    return member(request, "thread").get("previous_message_id")


def add_note_to_system(request: JsonObject, note: str) -> NotePlace:
    if not request.get("system"):
        return NotePlace.NOWHERE
    request["system"] = with_note(request["system"], note, "text")
    return NotePlace.CONVERSATION
