"""Where text and tool calls sit in a request to the Gemini API."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.model.jsonio import JsonObject, member, objects
from coatcheck.wire import structure
from coatcheck.wire.note import with_note
from coatcheck.wire.sites import CallSite, ResultSite
from coatcheck.wire.structure import Shape, by, chosen, declaration, each, fields, in_mode, text

_ENVELOPES = ("request", "generateContentRequest")


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def _fields(known: dict[str, Shape], plain: str = "") -> Shape:
    """The API takes every name in camelCase and in snake_case."""
    return fields({**known, **{_snake_case(k): v for k, v in known.items()}}, plain=f"{plain} {_snake_case(plain)}")


def key_in(holder: JsonObject, name: str) -> str:
    return name if name in holder or _snake_case(name) not in holder else _snake_case(name)


_BLOBS = {key: fields({"data": structure.media(key)}, plain=key) for key in ("mimeType", "mime_type")}
_PARTS = each(chosen(lambda part: _shape_of(part)))
_PART_MEMBERS: dict[str, Shape] = {
    "text": text,
    "inlineData": chosen(lambda blob: _BLOBS[key_in(blob, "mimeType")]),
    "fileData": _fields({"fileUri": declaration}, "mimeType"),
    "functionCall": _fields({"args": structure.arguments}, "id name"),
    "functionResponse": _fields({"response": structure.data, "parts": _PARTS}, "id name"),
}
_PART = _fields(_PART_MEMBERS, "thoughtSignature")
_THOUGHT = in_mode(Mode.VERBATIM, _PART)
_SIGNED_THOUGHT = _fields({**_PART_MEMBERS, "text": structure.opaque}, "thoughtSignature")


def _shape_of(part: JsonObject) -> Shape:
    if not part.get("thought"):
        return _PART
    return _SIGNED_THOUGHT if part.get(key_in(part, "thoughtSignature")) else _THOUGHT


_CONTENT = _fields({"parts": _PARTS}, "role")
_DECLARED = each(_fields({}, "name"))
REQUEST: Shape = _fields(
    {
        "contents": each(by("role", {"model": in_mode(Mode.REPLY, _CONTENT)}, _CONTENT)),
        "systemInstruction": _CONTENT,
        "tools": in_mode(Mode.DECLARATION, each(_fields({"functionDeclarations": _DECLARED}))),
        **dict.fromkeys(("toolConfig", "generationConfig", "safetySettings"), declaration),
        **dict.fromkeys(_ENVELOPES, chosen(lambda _: REQUEST)),
    },
    "model project cachedContent userPromptId sessionId requestId",
)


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
    def explain(name: str, reason: str) -> None:
        result.update(name=name, response={"error": reason})

    return ResultSite(result.get("id"), explain, result.get("name"))


def prepare(request: JsonObject, note: str) -> None:
    # Without this option each call arrives whole, as restoring needs it.
    config = member(request, key_in(request, "toolConfig"))
    calling = member(config, key_in(config, "functionCallingConfig"))
    calling.pop(key_in(calling, "streamFunctionCallArguments"), None)
    # The API refuses system text beside a cache.
    if request.get(key_in(request, "cachedContent")):
        return
    key = key_in(request, "systemInstruction")
    system = request.get(key) or {}
    if isinstance(system, dict):
        parts = system.get("parts") or []
        request[key] = {**system, "parts": with_note(parts if isinstance(parts, list) else [parts], note, None)}


def wants_json(request: JsonObject) -> bool:
    config = member(request, key_in(request, "generationConfig"))
    return config.get(key_in(config, "responseMimeType")) == "application/json"
