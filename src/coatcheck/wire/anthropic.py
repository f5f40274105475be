"""Anthropic Messages."""

from collections.abc import Iterator

from coatcheck.masking.masker import Mode
from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire import structure
from coatcheck.wire.api import Api, CallSite, Restorer, ResultSite, Stream, with_note
from coatcheck.wire.hold import Hold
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
_REQUEST = fields(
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


def _site(block: JsonObject) -> CallSite:
    return CallSite(block, block.get("id"), "input")


def _tool_sites(message: JsonObject) -> Iterator[CallSite | ResultSite]:
    for block in objects(message.get("content")):
        if block.get("type") == "tool_use":
            yield _site(block)
        elif block.get("type") == "tool_result":
            yield _result_site(block)


def _result_site(block: JsonObject) -> ResultSite:
    return ResultSite(block.get("tool_use_id"), lambda _, reason: block.update(content=reason, is_error=True))


def _prepare(request: JsonObject, note: str) -> None:
    request["system"] = with_note(request.get("system"), note, "text")


def _restore_whole(message: JsonObject, restorer: Restorer) -> None:
    for block in objects(message.get("content")):
        if block.get("type") == "text":
            restorer.restore_text(block, "text")
        elif block.get("type") == "tool_use":
            is_cut = message.get("stop_reason") == "max_tokens" and block is message["content"][-1]
            restorer.restore_call(_site(block), whole=not is_cut)


class _Stream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._texts: dict[Json, TextStream] = {}
        self._hold = Hold()

    def feed(self, event: JsonObject) -> list[JsonObject]:
        kind, index = event.get("type"), event.get("index")
        if kind == "ping":
            return [event]
        if kind == "error":
            return [*self.finish(cleanly=False), event]
        if kind == "content_block_start" and member(event, "content_block").get("type") == "tool_use":
            self._hold.open[index] = []
        elif kind == "content_block_start":
            self._restore_text(index, member(event, "content_block"))
        elif kind == "content_block_delta":
            self._restore_text(index, member(event, "delta"))
        elif kind == "content_block_stop":
            self._end_block(index)
        elif kind == "message_start":
            _restore_whole(member(event, "message"), self.restorer)
        elif kind in ("message_delta", "message_stop"):
            for unfinished in (*self._texts, *self._hold.open):
                self._end_block(unfinished)
        self._hold.add(event, index)
        return self._hold.release()

    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        self._hold.abandon()
        for index in list(self._texts):
            self._end_block(index)
        return self._hold.release()

    def no_op(self) -> JsonObject | None:
        return {"type": "ping"} if self._hold.open else None

    def _restore_text(self, index: Json, holder: JsonObject) -> None:
        if holder.get("type") in ("text", "text_delta") and isinstance(holder.get("text"), str):
            if index not in self._texts:
                self._texts[index] = TextStream(self.restorer.text)
            holder["text"] = self._texts[index].feed(holder["text"])

    def _end_block(self, index: Json) -> None:
        if index in self._hold.open:
            self._restore_call(*self._hold.open.pop(index))
        elif index in self._texts and (tail := self._texts.pop(index).flush()):
            delta = {"type": "text_delta", "text": tail}
            self._hold.add({"type": "content_block_delta", "index": index, "delta": delta}, index)

    def _restore_call(self, start: JsonObject, *rest: JsonObject) -> None:
        block = start["content_block"]
        pieces = [event for event in rest if isinstance(member(event, "delta").get("partial_json"), str)]
        call = {"name": block.get("name"), "input": "".join(event["delta"]["partial_json"] for event in pieces)}
        if not call["input"]:
            self.restorer.restore_call(_site(block))
        elif self.restorer.restore_call(CallSite(call, block.get("id"), "input", as_text=True)):
            block.update(name=call["name"], input={})
            pieces[0]["delta"]["partial_json"] = call["input"]
            self._hold.drop(pieces[1:])


ANTHROPIC = Api(
    name="anthropic",
    request=_REQUEST,
    conversation=lambda request: objects(request.get("messages")),
    tool_sites=_tool_sites,
    prepare=_prepare,
    wants_json=lambda request: bool(member(request, "output_config", "format") or member(request, "output_format")),
    restore_whole=_restore_whole,
    stream=_Stream,
)
