"""Where text sits among the items of a request to the Responses API, and where the note goes."""

from functools import partial
from typing import Any

from coatcheck.masking.masker import Mode
from coatcheck.masking.placeholders import Issued
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import credentials, files, structure
from coatcheck.wire.note import HoldsPlaceholder, NotePlace, count_leading, message_for_note, with_note
from coatcheck.wire.offsets import Offsets
from coatcheck.wire.responses.calls import (
    ARGUMENT_KEYS,
    BUILT_IN_CALLS,
    NAMED_CALLS,
    finish_blocked,
    is_hosted_shell,
    text_message,
)
from coatcheck.wire.structure import Container, Document, Shape, chosen, declaration, each, fields, in_mode, text
from coatcheck.wire.typed import texts_in

_FERNET_TOKEN = "gAAAA"

_MEDIA = dict.fromkeys(("image_url", "file_url", "audio_url"), files.media_url)
_PLAIN_PART = fields(
    {
        **_MEDIA,
        "text": text,
        "file_data": files.file_data,
        "input_audio": fields({}, plain="data format"),
        "annotations": each(fields({}, plain="type file_id container_id")),
        # What a tool read of a video.
        **dict.fromkeys(("frames", "audio"), files.files_only(fields(_MEDIA))),
        **dict.fromkeys(("stdout", "stderr"), text),
    },
    plain="type detail file_id video_id",
)
_ENCRYPTED_PART = fields({}, plain="type encrypted_content")
# A message between agents is marked as encrypted even where the provider left it in clear text.
_PART = chosen(
    lambda part: _ENCRYPTED_PART if str(part.get("encrypted_content")).startswith(_FERNET_TOKEN) else _PLAIN_PART
)
_PARTS = files.parts(_PART, lambda words: {"type": "input_text", "text": words})

_TOOLS = in_mode(Mode.DECLARATION, each(chosen(lambda _: _TOOL)))
_CONTAINER = fields(
    {
        "network_policy": fields({"domain_secrets": each(fields({"value": credentials.credential}))}),
        "skills": each(fields({"source": fields({}, plain="type media_type data")}, plain="type skill_id version")),
    },
    plain="type container_id file_ids",
    bare=structure.opaque,
)
_TOOL: Shape = fields(
    {
        # A namespace's tools, and those of an update.
        **dict.fromkeys(("tools", "add", "remove", "replace", "reference", "definition"), _TOOLS),
        **dict.fromkeys(("container", "environment"), _CONTAINER),
        "server_url": credentials.provider_url,
        "authorization": credentials.credential,
        "headers": credentials.login,
        "input_image_mask": fields(_MEDIA, plain="file_id"),
    },
    plain="type name namespace model server_label connector_id tunnel_id vector_store_ids",
)
_CALLER = fields({}, plain="type caller_id")
_SAFETY_CHECKS = each(fields({}, plain="id code"))
_IDS = "id call_id approval_request_id container_id file_id video_id"


def _item(known: dict[str, Shape], plain: str = "") -> Shape:
    members = {
        **dict.fromkeys(("content", "summary"), _PARTS),
        **dict.fromkeys(("pending_safety_checks", "acknowledged_safety_checks"), _SAFETY_CHECKS),
        "output": structure.result(_PARTS),
        "tools": _TOOLS,
        "caller": _CALLER,
        "environment": _CONTAINER,
    }
    return fields(members | known, plain=f"type role status phase name namespace server_label {_IDS} {plain}")


_ITEM = _item({})
_CALL = _item(dict.fromkeys(ARGUMENT_KEYS, structure.arguments))
_SEALED = in_mode(Mode.VERBATIM, _item({}, "encrypted_content signature"))
_REPLY, _HOSTED = in_mode(Mode.REPLY, _ITEM), in_mode(Mode.VERBATIM, _CALL)
_ITEMS: dict[str, Shape] = {
    **dict.fromkeys((*NAMED_CALLS, *BUILT_IN_CALLS), in_mode(Mode.REPLY, _CALL)),
    **dict.fromkeys(("reasoning", "compaction", "compaction_summary", "context_compaction"), _SEALED),
    **dict.fromkeys(("mcp_approval_request", "program_output"), _HOSTED),
    "program": in_mode(Mode.VERBATIM, _item({"code": text}, "fingerprint")),
    "image_generation_call": in_mode(Mode.VERBATIM, _item({}, "result")),
    "configuration_update": _item({"reasoning": declaration, "text": declaration}),
}


def _shape_of(item: JsonObject, hosted_ids: set[str]) -> Shape:
    kind = str(item.get("type"))
    if hosted_ids and str(item.get("call_id")) in hosted_ids:
        return _HOSTED
    if kind in _ITEMS:
        return _ITEMS[kind]
    if kind.endswith("_call"):
        return _HOSTED
    if str(item.get("encrypted_content")).startswith(_FERNET_TOKEN):
        return _SEALED
    return _REPLY if item.get("role") == "assistant" else _ITEM


def _items(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A hosted shell's output is known only by its call. A text about a screenshot needs a message of its own."""
    hosted = [item for item in objects(container[key]) if "environment" in item and is_hosted_shell(item)]
    item = chosen(partial(_shape_of, hosted_ids={str(call.get("call_id") or "") for call in hosted}))
    files.parts(item, partial(text_message, "user"), is_file_alone=False)(document, container, key, mode)


def _variable(document: Document, container: Container, key: Any, mode: Mode) -> None:
    """A part, or a string whose name may say what it is."""
    (_PART if isinstance(container[key], dict) else structure.anything)(document, container, key, mode)


REQUEST = fields(
    {
        "input": _items,
        "instructions": _items,
        "prompt": fields({"variables": fields({}, rest=_variable)}, plain="id version"),
        "tools": _TOOLS,
        "tool_choice": _TOOLS,
        "reasoning": fields({}, plain="effort summary", rest=declaration),
        "text": fields({}, plain="verbosity", rest=declaration),
        "conversation": fields({}, plain="id", bare=structure.opaque),
        "background_options": fields({}, plain="continuation_id"),
        "prompt_cache_options": fields({}, plain="comparison_response_id"),
        "storage_routing": fields({}, plain="routing_key"),
        "client_metadata": declaration,
        **dict.fromkeys(("user", "safety_identifier"), text),
    },
    plain="model include previous_response_id prompt_cache_key prompt_cache_retention service_tier truncation",
)


def user_texts(request: JsonObject) -> list[list[str]]:
    given = request.get("input")
    if isinstance(given, str):
        return [[given]]
    return [texts_in(item.get("content")) for item in objects(given) if item.get("role") == "user"]


def conversation_id(holder: JsonObject) -> Json:
    """Of a request or a response."""
    return member(holder, "conversation").get("id") or holder.get("conversation")


def continued_from(request: JsonObject) -> Json:
    return request.get("previous_response_id") or conversation_id(request)


def shift_annotations(annotations: Json, offsets: Offsets) -> None:
    for annotation in objects(annotations):
        # A file's citation has only `index`, the place in the text where it stands.
        offsets.shift(annotation, "start_index", "index" if "index" in annotation else "end_index")


def prepare(request: JsonObject, issued: Issued) -> None:
    if not isinstance(request.get("input"), list):
        return
    finish_blocked(request["input"])
    for item in objects(request["input"]):
        for part in objects(item.get("content")):
            if part.get("annotations") and isinstance(part.get("text"), str):
                shift_annotations(part["annotations"], Offsets.to_original(part["text"], issued).reversed())


def _is_system(item: JsonObject) -> bool:
    return item.get("role") in ("system", "developer") or item.get("type") == "additional_tools"


def add_note_to_system(request: JsonObject, note: str) -> NotePlace:
    instructions, items = request.get("instructions"), objects(request.get("input"))
    leading = count_leading(request.get("input"), _is_system)
    messages = [item for item in items[:leading] if "content" in item]
    # Compacting returns the system messages that it was sent, the note among them.
    if any(note in texts_in(message["content"]) for message in messages):
        return NotePlace.CONVERSATION
    # A thread keeps its input but not its instructions, so these are where the note stands on each later request.
    if messages and not (instructions and continued_from(request)):
        request["input"].insert(leading, text_message(messages[0].get("role", "developer"), note))
        return NotePlace.CONVERSATION
    if not instructions:
        return NotePlace.NOWHERE
    if isinstance(instructions, list):
        instructions.append({"role": "developer", "content": note})
    else:
        request["instructions"] = with_note(instructions, note, None)
    return NotePlace.THIS_REQUEST


def _is_input(item: JsonObject) -> bool:
    return item.get("role") in ("user", "system", "developer") or str(item.get("type")).endswith("_call_output")


def add_note_to_message(request: JsonObject, note: str, holds_placeholder: HoldsPlaceholder) -> bool:
    given = request.get("input")
    if isinstance(given, str) and holds_placeholder(given):
        request["input"] = with_note(given, note, None)
        return True
    item = message_for_note(objects(given), holds_placeholder, _is_input)
    if item is None:
        return False
    if "content" in item or str(item.get("type")).removesuffix("_output") in NAMED_CALLS:
        key = "content" if "content" in item else "output"
        item[key] = with_note(item.get(key), note, "input_text")
    else:
        after = next(index for index, each in enumerate(request["input"], 1) if each is item)
        request["input"].insert(after, text_message("user", note))
    return True
