"""Gemini, also inside the envelope that a Google login puts around requests and replies."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import structure
from coatcheck.wire.api import Api, CallSite, Restorer, ResultSite, Stream, with_note
from coatcheck.wire.structure import Shape, by, chosen, declaration, each, fields, in_mode, text

_ENVELOPES = ("request", "generateContentRequest")


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def _fields(known: dict[str, Shape], plain: str = "") -> Shape:
    """The API takes every name in camelCase and in snake_case."""
    return fields({**known, **{_snake_case(k): v for k, v in known.items()}}, plain=f"{plain} {_snake_case(plain)}")


def _key(holder: JsonObject, name: str) -> str:
    return name if name in holder or _snake_case(name) not in holder else _snake_case(name)


_BLOBS = {key: fields({"data": structure.media(key)}, plain=key) for key in ("mimeType", "mime_type")}
_PARTS = each(chosen(lambda part: _shape_of(part)))
_PART_MEMBERS: dict[str, Shape] = {
    "text": text,
    "inlineData": chosen(lambda blob: _BLOBS[_key(blob, "mimeType")]),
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
    return _SIGNED_THOUGHT if part.get(_key(part, "thoughtSignature")) else _THOUGHT


_CONTENT = _fields({"parts": _PARTS}, "role")
_DECLARED = each(_fields({}, "name"))
_REQUEST: Shape = _fields(
    {
        "contents": each(by("role", {"model": in_mode(Mode.REPLY, _CONTENT)}, _CONTENT)),
        "systemInstruction": _CONTENT,
        "tools": in_mode(Mode.DECLARATION, each(_fields({"functionDeclarations": _DECLARED}))),
        **dict.fromkeys(("toolConfig", "generationConfig", "safetySettings"), declaration),
        **dict.fromkeys(_ENVELOPES, chosen(lambda _: _REQUEST)),
    },
    "model project cachedContent userPromptId sessionId requestId",
)


def _unwrapped(request: JsonObject) -> JsonObject:
    return next(filter(None, (member(request, key) for key in _ENVELOPES)), request)


def _site(part: JsonObject) -> CallSite | None:
    call = member(part, _key(part, "functionCall"))
    return CallSite(call, call.get("id"), "args") if call else None


def _tool_sites(content: JsonObject) -> Iterator[CallSite | ResultSite]:
    for part in objects(content.get("parts")):
        if site := _site(part):
            yield site
        elif result := member(part, _key(part, "functionResponse")):
            yield _result_site(result)


def _result_site(result: JsonObject) -> ResultSite:
    def explain(name: str, reason: str) -> None:
        result.update(name=name, response={"error": reason})

    return ResultSite(result.get("id"), explain, result.get("name"))


def _prepare(wrapped: JsonObject, note: str) -> None:
    request = _unwrapped(wrapped)
    # Without this option each call arrives whole, as restoring needs it.
    config = member(request, _key(request, "toolConfig"))
    calling = member(config, _key(config, "functionCallingConfig"))
    calling.pop(_key(calling, "streamFunctionCallArguments"), None)
    # The API refuses system text beside a cache.
    if request.get(_key(request, "cachedContent")):
        return
    key = _key(request, "systemInstruction")
    system = request.get(key) or {}
    if isinstance(system, dict):
        parts = system.get("parts") or []
        request[key] = {**system, "parts": with_note(parts if isinstance(parts, list) else [parts], note, None)}


def _wants_json(wrapped: JsonObject) -> bool:
    request = _unwrapped(wrapped)
    config = member(request, _key(request, "generationConfig"))
    return config.get(_key(config, "responseMimeType")) == "application/json"


def _candidates(reply: JsonObject) -> list[JsonObject]:
    return objects((member(reply, "response") or reply).get("candidates"))


def _is_reply_text(part: JsonObject) -> bool:
    return isinstance(part.get("text"), str) and not part.get("thought")


class _Stream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._texts: dict[Json, TextStream] = {}
        self._wrapped = False

    def feed(self, event: JsonObject) -> list[JsonObject]:
        if event.get("error"):
            return [*self.finish(cleanly=False), event]
        self._wrapped = "response" in event
        for candidate in _candidates(event):
            self.restore(candidate, is_last=bool(candidate.get("finishReason")))
        return [event]

    def restore(self, candidate: JsonObject, *, is_last: bool) -> None:
        stream = self._texts.setdefault(candidate.get("index", 0), TextStream(self.restorer.text))
        parts: list[JsonObject] = []

        def flush() -> None:
            tail = stream.flush()
            if parts and _is_reply_text(parts[-1]):
                parts[-1]["text"] += tail
            elif tail:
                parts.append({"text": tail})

        for part in objects(member(candidate, "content").get("parts")):
            if _is_reply_text(part):
                part["text"] = stream.feed(part["text"])
            elif site := _site(part):
                flush()
                self.restorer.restore_call(site)
            parts.append(part)
        if is_last:
            flush()
        if parts:
            candidate["content"] = {"role": "model", **member(candidate, "content"), "parts": parts}

    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        candidates = [
            {"index": index, "content": {"role": "model", "parts": [{"text": tail}]}}
            for index, stream in self._texts.items()
            if (tail := stream.flush())
        ]
        event = {"candidates": candidates}
        return [{"response": event} if self._wrapped else event] if candidates else []


def _restore_whole(reply: JsonObject, restorer: Restorer) -> None:
    for candidate in _candidates(reply):
        _Stream(restorer).restore(candidate, is_last=True)


GEMINI = Api(
    name="gemini",
    request=_REQUEST,
    conversation=lambda request: objects(_unwrapped(request).get("contents")),
    tool_sites=_tool_sites,
    prepare=_prepare,
    wants_json=_wants_json,
    restore_whole=_restore_whole,
    stream=_Stream,
)
