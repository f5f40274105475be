"""Where text and tool calls sit among the items of the Responses API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire import structure
from coatcheck.wire.note import count_leading, with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape, chosen, declaration, each, fields, in_mode, media_url, text

# The calls that the agent runs, and the key of their arguments. The provider runs all others.
NAMED_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
_BUILT_IN_CALLS = {
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
    "computer_call": "action",
}
_FERNET_TOKEN = "gAAAA"

_PLAIN_PART = fields(
    {
        "text": text,
        "image_url": media_url,
        "file_data": structure.file_data,
        "input_audio": fields({}, plain="data format"),
        "annotations": each(fields({}, plain="type file_id container_id")),
    },
    plain="type detail file_id",
)
_ENCRYPTED_PART = fields({}, plain="type encrypted_content")
# A message between agents is marked as encrypted even where the provider left it in clear text.
_PARTS = each(
    chosen(
        lambda part: _ENCRYPTED_PART if str(part.get("encrypted_content")).startswith(_FERNET_TOKEN) else _PLAIN_PART
    )
)
_TOOLS = in_mode(Mode.DECLARATION, each(chosen(lambda _: _TOOL)))
_TOOL: Shape = fields({"tools": _TOOLS}, plain="type name server_label connector_id vector_store_ids")


def _item(known: dict[str, Shape], plain: str = "") -> Shape:
    members = {"content": _PARTS, "summary": _PARTS, "output": _PARTS, "tools": _TOOLS, **known}
    return fields(members, plain=f"type id call_id role status phase name namespace {plain}")


_ITEM = _item({})
_CALL = _item(dict.fromkeys({*NAMED_CALLS.values(), *_BUILT_IN_CALLS.values()}, structure.arguments))
_SEALED = in_mode(Mode.VERBATIM, _item({}, "encrypted_content signature"))
_ITEMS: dict[str, Shape] = {
    **dict.fromkeys((*NAMED_CALLS, *_BUILT_IN_CALLS), in_mode(Mode.REPLY, _CALL)),
    **dict.fromkeys(("reasoning", "compaction", "compaction_summary", "context_compaction"), _SEALED),
    "image_generation_call": in_mode(Mode.VERBATIM, _item({}, "result")),
}
_REPLY, _HOSTED_CALL = in_mode(Mode.REPLY, _ITEM), in_mode(Mode.VERBATIM, _CALL)


def _shape_of(item: JsonObject) -> Shape:
    kind = str(item.get("type"))
    if kind in _ITEMS:
        return _ITEMS[kind]
    if kind.endswith("_call"):
        return _HOSTED_CALL
    if str(item.get("encrypted_content")).startswith(_FERNET_TOKEN):
        return _SEALED
    return _REPLY if item.get("role") == "assistant" else _ITEM


REQUEST = fields(
    {
        "input": each(chosen(_shape_of)),
        "instructions": each(chosen(_shape_of)),
        "tools": _TOOLS,
        "tool_choice": _TOOLS,
        "reasoning": fields({}, plain="effort summary", rest=declaration),
        "text": fields({}, plain="verbosity", rest=declaration),
        "conversation": fields({}, plain="id"),
        "client_metadata": declaration,
        **dict.fromkeys(("user", "safety_identifier"), text),
    },
    plain="model include previous_response_id prompt_cache_key prompt_cache_retention service_tier truncation",
)


class _BuiltInSite(CallSite):
    """A built-in tool has a type and no name. To be blocked, its call becomes a function call."""

    def read(self) -> ToolCall:
        return ToolCall(self.id, self.holder["type"], self.holder.get(self.arguments_key))

    def write(self, call: ToolCall) -> None:
        if call.name == self.holder["type"]:
            self.holder[self.arguments_key] = call.arguments
        else:
            self.holder.pop(self.arguments_key, None)
            self.holder.update(type="function_call", name=call.name, arguments=jsonio.dumps_text(call.arguments))


def call_site(item: JsonObject) -> CallSite | None:
    kind = str(item.get("type"))
    if kind in NAMED_CALLS:
        return CallSite(item, item.get("call_id"), NAMED_CALLS[kind], as_text=True, free_form=kind != "function_call")
    if kind in _BUILT_IN_CALLS:
        return _BuiltInSite(item, item.get("call_id"), _BUILT_IN_CALLS[kind])
    return None


def tool_sites(item: JsonObject) -> Iterator[CallSite | ResultSite]:
    def explain(name: str, reason: str) -> None:
        item.update({"output": reason, "name": name} if "name" in item else {"output": reason})

    if site := call_site(item):
        yield site
    elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield ResultSite(item.get("call_id"), explain)


def continued_from(request: JsonObject) -> Json:
    return request.get("previous_response_id") or request.get("conversation")


def prepare(request: JsonObject, note: str) -> None:
    def is_system(item: JsonObject) -> bool:
        return item.get("role") in ("system", "developer") or item.get("type") == "additional_tools"

    # Input is kept on the server once a response is continued, while instructions are not.
    if not continued_from(request) and (leading := count_leading(request.get("input"), is_system)):
        role = next((item["role"] for item in request["input"][:leading] if "role" in item), "developer")
        message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": note}]}
        request["input"].insert(leading, message)
    elif isinstance(request.get("instructions"), list):
        request["instructions"].append({"role": "developer", "content": note})
    else:
        request["instructions"] = with_note(request.get("instructions"), note, None)
