"""Restoring a reply of Anthropic's Messages API."""

from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.anthropic.citations import CitedDocuments
from coatcheck.wire.anthropic.request import call_site
from coatcheck.wire.api import Restorer, Stream
from coatcheck.wire.hold import Hold
from coatcheck.wire.sites import CallSite


def restore_whole(message: JsonObject, restorer: Restorer) -> None:
    restorer.name_thread(message.get("id"))
    documents = CitedDocuments(restorer.request, restorer.text.issued)
    for block in objects(message.get("content")):
        if block.get("type") == "text":
            restorer.restore_text(block, "text")
            documents.restore(block.get("citations"), restorer)
        elif block.get("type") == "tool_use":
            is_cut = message.get("stop_reason") == "max_tokens" and block is message["content"][-1]
            restorer.restore_call(call_site(block), whole=not is_cut)


class AnthropicStream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._texts: dict[Json, TextStream] = {}
        self._hold = Hold()
        self._documents = CitedDocuments(restorer.request, restorer.text.issued)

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
            restore_whole(member(event, "message"), self.restorer)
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
        self._documents.restore(holder.get("citations") or [holder.get("citation")], self.restorer)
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
            self.restorer.restore_call(call_site(block))
        elif self.restorer.restore_call(CallSite(call, block.get("id"), "input", as_text=True)):
            block.update(name=call["name"], input={})
            pieces[0]["delta"]["partial_json"] = call["input"]
            self._hold.drop(pieces[1:])
