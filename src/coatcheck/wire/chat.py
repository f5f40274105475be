"""OpenAI Chat Completions, and the many providers that copy it."""

from collections.abc import Iterator
from io import StringIO

from coatcheck.masking.masker import Mode
from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import structure
from coatcheck.wire.api import Api, CallSite, Restorer, ResultSite, Stream, count_leading, with_note
from coatcheck.wire.structure import by, chosen, declaration, each, fields, in_mode, media_url, own_words, text

_TEXT_KEYS = ("content", "refusal")
# The member that holds a call's name and arguments, and the key of those arguments.
_ARGUMENT_KEYS = {"function": "arguments", "custom": "input"}

_PART = fields(
    {
        "text": text,
        "thinking": own_words,
        "image_url": fields({"url": media_url}, plain="detail", bare=media_url),
        "input_audio": fields({}, plain="data format"),
        "file": fields({"file_data": structure.file_data}, plain="file_id"),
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
        "content": each(_PART),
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
_REQUEST = fields(
    {
        "messages": each(by("role", {"assistant": in_mode(Mode.REPLY, _MESSAGE)}, _MESSAGE)),
        **dict.fromkeys(("tools", "functions", "tool_choice", "function_call"), _TOOL),
        **dict.fromkeys(("response_format", "reasoning", "provider"), declaration),
        **dict.fromkeys(("user", "safety_identifier"), text),
    },
    plain="model models reasoning_effort service_tier verbosity modalities prompt_cache_key prompt_cache_retention",
)


def _call_sites(message: JsonObject) -> Iterator[CallSite]:
    for call in objects(message.get("tool_calls")):
        for kind, key in _ARGUMENT_KEYS.items():
            if holder := member(call, kind):
                as_text = not isinstance(holder.get(key), dict)
                yield CallSite(holder, call.get("id"), key, as_text, free_form=kind == "custom")
    if holder := member(message, "function_call"):
        yield CallSite(holder, "", "arguments", as_text=True)


def _tool_sites(message: JsonObject) -> Iterator[CallSite | ResultSite]:
    def explain(name: str, reason: str) -> None:
        message.update({"content": reason, "name": name} if "name" in message else {"content": reason})

    yield from _call_sites(message)
    if message.get("role") in ("tool", "function"):
        yield ResultSite(message.get("tool_call_id"), explain, message.get("name"))


def _prepare(request: JsonObject, note: str) -> None:
    messages = request.get("messages")
    # Many chat templates take one system message only.
    if leading := count_leading(messages, lambda message: message.get("role") in ("system", "developer")):
        last = request["messages"][leading - 1]
        last["content"] = with_note(last.get("content"), note, "text")
    elif isinstance(messages, list):
        messages.insert(0, {"role": "system", "content": note})


def _restore_whole(reply: JsonObject, restorer: Restorer) -> None:
    for choice in objects(reply.get("choices")):
        message = member(choice, "message")
        for key in _TEXT_KEYS:
            restorer.restore_text(message, key)
        for part in objects(message.get("content")):
            restorer.restore_text(part, "text")
        _restore_calls(message, choice.get("finish_reason"), restorer)


def _restore_calls(message: JsonObject, finish_reason: Json, restorer: Restorer) -> None:
    for site in _call_sites(message):
        # Cut-off JSON does not parse, but cut-off free-form text would run.
        restorer.restore_call(site, whole=not (site.free_form and finish_reason == "length"))


class _Choice:
    """What is held of one choice. Nothing marks the end of a call, so calls wait for the end of the choice."""

    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._texts = {key: TextStream(restorer.text) for key in _TEXT_KEYS}
        self._calls: list[JsonObject] = []
        self._legacy_call: JsonObject = {}

    @property
    def holds_call(self) -> bool:
        return bool(self._calls or self._legacy_call)

    def take(self, delta: JsonObject) -> bool:
        """Restore the delta's text and take its pieces of calls out of it. Whether there were any."""
        holders = [(delta, key, key) for key in _TEXT_KEYS]
        holders += [(part, "text", "content") for part in objects(delta.get("content"))]
        for holder, key, stream in holders:
            if isinstance(holder.get(key), str):
                holder[key] = self._texts[stream].feed(holder[key])
        pieces, legacy_piece = objects(delta.get("tool_calls")), member(delta, "function_call")
        for piece in pieces:
            _extend(self._call_for(piece), piece)
        _extend(self._legacy_call, legacy_piece)
        if pieces or legacy_piece:
            delta.pop("tool_calls", None)
            delta.pop("function_call", None)
        return bool(pieces or legacy_piece)

    def release(self, finish_reason: Json, *, with_calls: bool) -> JsonObject:
        delta: JsonObject = {key: tail for key, stream in self._texts.items() if (tail := stream.flush())}
        if with_calls:
            held = {"tool_calls": list(map(_joined, self._calls)), "function_call": _joined(self._legacy_call)}
            delta |= {key: value for key, value in held.items() if value}
            _restore_calls(delta, finish_reason, self._restorer)
        self._calls, self._legacy_call = [], {}
        return delta

    def _call_for(self, piece: JsonObject) -> JsonObject:
        # Some providers give every call the same index, or none, and tell them apart by id.
        for call in reversed(self._calls):
            same_id = not piece.get("id") or call.get("id") in (None, "", piece["id"])
            if call.get("index") == piece.get("index") and same_id:
                return call
        self._calls.append({})
        return self._calls[-1]


def _extend(held: JsonObject, piece: JsonObject) -> None:
    for key, value in piece.items():
        earlier = held.get(key)
        if key in _ARGUMENT_KEYS and isinstance(value, dict):
            held[key] = earlier if isinstance(earlier, dict) else {}
            _extend(held[key], value)
        elif key in _ARGUMENT_KEYS.values() and isinstance(value, str):
            if not isinstance(earlier, StringIO):
                held[key] = StringIO(newline="")
            held[key].write(value)
        elif not earlier:
            held[key] = earlier if value is None else value
        elif key == "name" and isinstance(value, str) and value != earlier:
            held[key] = earlier + value


def _joined(held: Json) -> Json:
    if isinstance(held, dict):
        return {key: _joined(value) for key, value in held.items()}
    return held.getvalue() if isinstance(held, StringIO) else held


class _Stream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._choices: dict[Json, _Choice] = {}
        self._envelope: JsonObject = {}

    def feed(self, event: JsonObject) -> list[JsonObject]:
        if event.get("error"):
            return [*self.finish(cleanly=False), event]
        choices = objects(event.get("choices"))
        if choices:
            self._envelope = event
        released, emptied = [], 0
        for choice in choices:
            index, delta = choice.get("index", 0), member(choice, "delta")
            if index not in self._choices:
                self._choices[index] = _Choice(self.restorer)
            held_piece = self._choices[index].take(delta)
            if reason := choice.get("finish_reason"):
                if held := self._choices[index].release(reason, with_calls=True):
                    released += [self._chunk(index, each) for each in (delta, held) if each]
                    choice["delta"] = {}
            elif held_piece and not any(delta.values()):
                emptied += 1
        is_spent = choices and emptied == len(choices) and not event.get("usage")
        return released if is_spent else [*released, event]

    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        deltas = {index: choice.release(None, with_calls=cleanly) for index, choice in self._choices.items()}
        return [self._chunk(index, delta) for index, delta in deltas.items() if delta]

    def no_op(self) -> JsonObject | None:
        return next((self._chunk(index, {}) for index, choice in self._choices.items() if choice.holds_call), None)

    def _chunk(self, index: Json, delta: JsonObject) -> JsonObject:
        envelope = {key: value for key, value in self._envelope.items() if key != "usage"}
        return {**envelope, "choices": [{"index": index, "delta": delta, "finish_reason": None}]}


CHAT = Api(
    name="chat",
    request=_REQUEST,
    conversation=lambda request: objects(request.get("messages")),
    tool_sites=_tool_sites,
    prepare=_prepare,
    wants_json=lambda request: member(request, "response_format").get("type") in ("json_object", "json_schema"),
    restore_whole=_restore_whole,
    stream=_Stream,
)
