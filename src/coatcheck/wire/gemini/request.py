"""Where text and tool calls sit in a request to the Gemini API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.masking.placeholders import Issued
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import credentials, files, structure
from coatcheck.wire.note import HoldsPlaceholder, NotePlace, message_for_note, with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape, by, chosen, declaration, each, fields, in_mode, text
from coatcheck.wire.typed import texts_in

_ENVELOPES = ("request", "generateContentRequest")


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def _fields(known: dict[str, Shape], plain: str = "") -> Shape:
    """The API takes every name in camelCase and in snake_case."""
    return fields({**known, **{_snake_case(k): v for k, v in known.items()}}, plain=f"{plain} {_snake_case(plain)}")


def key_in(holder: JsonObject, name: str) -> str:
    return name if name in holder or _snake_case(name) not in holder else _snake_case(name)


_BLOBS = {key: fields({"data": files.media(key)}, plain=key) for key in ("mimeType", "mime_type")}
_ANY_PART = chosen(lambda part: _shape_of(part))
_PARTS = files.parts(_ANY_PART, lambda words: {"text": words})
_HOSTED = in_mode(Mode.VERBATIM, _fields({}, "id toolType toolName language outcome"))
_PART_MEMBERS: dict[str, Shape] = {
    "text": text,
    "inlineData": chosen(lambda blob: _BLOBS[key_in(blob, "mimeType")]),
    "fileData": _fields({"fileUri": files.media_url}, "mimeType"),
    "functionCall": _fields({"args": structure.arguments}, "id name"),
    "functionResponse": _fields(
        {"response": structure.result(files.files_only(structure.data)), "parts": files.files_only(_ANY_PART)},
        "id name",
    ),
    **dict.fromkeys(("toolCall", "toolResponse", "executableCode", "codeExecutionResult"), _HOSTED),
}
_PART = _fields(_PART_MEMBERS, "thoughtSignature")
_THOUGHT = in_mode(Mode.VERBATIM, _PART)
_SIGNED_THOUGHT = in_mode(Mode.VERBATIM, _fields({**_PART_MEMBERS, "text": structure.opaque}, "thoughtSignature"))


def _shape_of(part: JsonObject) -> Shape:
    if not part.get("thought"):
        return _PART
    return _SIGNED_THOUGHT if part.get(key_in(part, "thoughtSignature")) else _THOUGHT


_CONTENT = _fields({"parts": _PARTS}, "role")
_SERVICE = _fields(
    {
        **dict.fromkeys(("apiAuth", "authConfig", "headers"), credentials.login),
        **dict.fromkeys(("endpoint", "url"), credentials.provider_url),
        "apiKey": credentials.credential,
    }
)
_TOOL = _fields(
    {
        "functionDeclarations": each(_fields({}, "name")),
        "mcpServers": each(_fields({"streamableHttpTransport": _SERVICE}, "name")),
        "retrieval": _fields({"externalApi": _SERVICE}),
        **dict.fromkeys(("googleMaps", "parallelAiSearch", "exaAiSearch"), _SERVICE),
    }
)
REQUEST: Shape = _fields(
    {
        "contents": each(by("role", {"model": in_mode(Mode.REPLY, _CONTENT)}, _CONTENT)),
        "systemInstruction": _CONTENT,
        "tools": in_mode(Mode.DECLARATION, each(_TOOL)),
        **dict.fromkeys(("toolConfig", "generationConfig", "safetySettings"), declaration),
        **dict.fromkeys(_ENVELOPES, chosen(lambda _: REQUEST)),
    },
    "model project cachedContent userPromptId sessionId requestId continuationToken",
)
_BATCH_INPUT = _fields({"requests": _fields({"requests": each(_fields({"request": REQUEST}))})}, "fileName")
BATCH = _fields({"batch": _fields({"inputConfig": _BATCH_INPUT}, "model")})


def batched_requests(body: JsonObject) -> list[JsonObject]:
    batch = member(body, "batch")
    entries = member(batch, key_in(batch, "inputConfig"), "requests").get("requests")
    return [member(entry, "request") for entry in objects(entries)]


def unwrapped(request: JsonObject) -> JsonObject:
    return next(filter(None, (member(request, key) for key in _ENVELOPES)), request)


def call_site(part: JsonObject) -> CallSite | None:
    call = member(part, key_in(part, "functionCall"))
    return CallSite(call, call.get("id"), "args") if call else None


def tool_sites(content: JsonObject) -> Iterator[CallSite | ResultSite]:
    for part in objects(content.get("parts")):
        if site := call_site(part):
            yield site
        elif result := member(part, key_in(part, "functionResponse")):
            yield _result_site(result)


def _result_site(result: JsonObject) -> ResultSite:
    def explain(call: ToolCall, reason: str) -> None:
        result.update(name=call.name, response={"error": reason})

    return ResultSite(result, "response", result.get("id"), explain, result.get("name"))


def user_texts(request: JsonObject) -> list[list[str]]:
    return [texts_in(each.get("parts")) for each in objects(request.get("contents")) if each.get("role") != "model"]


def continued_from(request: JsonObject) -> Json:
    return request.get(key_in(request, "cachedContent"))


def prepare(request: JsonObject, _: Issued) -> None:
    # Without this option each call arrives whole, as restoring needs it.
    config = member(request, key_in(request, "toolConfig"))
    calling = member(config, key_in(config, "functionCallingConfig"))
    calling.pop(key_in(calling, "streamFunctionCallArguments"), None)


def add_note_to_system(request: JsonObject, note: str) -> NotePlace:
    system = member(request, key_in(request, "systemInstruction"))
    if not system.get("parts"):
        return NotePlace.NOWHERE
    _add_note(system, note)
    return NotePlace.CONVERSATION


def add_note_to_message(request: JsonObject, note: str, holds_placeholder: HoldsPlaceholder) -> bool:
    contents = objects(request.get("contents"))
    if content := message_for_note(contents, holds_placeholder, lambda content: content.get("role") != "model"):
        _add_note(content, note)
    return content is not None


def _add_note(content: JsonObject, note: str) -> None:
    parts = content.get("parts") or []
    content["parts"] = with_note(parts if isinstance(parts, list) else [parts], note, None)


def wants_json(request: JsonObject) -> bool:
    config = member(request, key_in(request, "generationConfig"))
    return config.get(key_in(config, "responseMimeType")) == "application/json"
