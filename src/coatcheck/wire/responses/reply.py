"""Restoring a reply of the Responses API, which repeats each text and call in up to five events."""

from collections.abc import Hashable

from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.api import Restorer, Stream
from coatcheck.wire.hold import Hold
from coatcheck.wire.responses.calls import NAMED_CALLS, call_site
from coatcheck.wire.responses.request import conversation_id, shift_annotations

_TEXT_KEYS = ("text", "refusal")
_TEXT_DELTAS = ("response.output_text.delta", "response.refusal.delta")
_TEXT_ENDS = ("response.output_text.done", "response.refusal.done", "response.content_part.done")
_CALL_DELTAS = ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta")
_CALL_ENDS = ("response.function_call_arguments.done", "response.custom_tool_call_input.done")
_ENDS = ("response.completed", "response.done", "response.incomplete", "response.failed", "error")
_ADDED = "response.output_item.added"
_SHELL_COMMAND = "response.shell_call_command."
_PATCH_DIFF = "response.apply_patch_call_operation_diff."


def restore_whole(response: JsonObject, restorer: Restorer) -> None:
    _name_thread(response, restorer)
    for item in objects(response.get("output")):
        _restore_item(item, restorer, is_cut=response.get("status") in ("incomplete", "failed"))
    restorer.restore_text(response, "output_text")


def _name_thread(response: JsonObject, restorer: Restorer) -> None:
    restorer.name_thread(response.get("id"))
    restorer.name_thread(conversation_id(restorer.request))


def _restore_item(item: JsonObject, restorer: Restorer, *, is_cut: bool = False) -> bool:
    """Whether it is a call, and changed."""
    if site := call_site(item, restorer.request):
        status = item.get("status")
        return restorer.restore_call(site, whole=status == "completed" or not (is_cut or status == "incomplete"))
    if item.get("type") == "message":
        restorer.restore_text(item, "content")
        for part in objects(item.get("content")):
            _restore_part(part, restorer)
    return False


def _restore_part(part: JsonObject, restorer: Restorer) -> None:
    if part.get("annotations") and isinstance(part.get("text"), str):
        shift_annotations(part["annotations"], restorer.offsets(part["text"]))
    if part.get("type") != "reasoning_text":
        for key in _TEXT_KEYS:
            restorer.restore_text(part, key)


def _rewrite_piece(event: JsonObject, item: JsonObject, written: set[int]) -> bool:
    """Makes an event with a piece of a built-in call agree with the restored item. Whether it is still needed."""
    kind, index = str(event.get("type")), event.get("command_index", 0)
    commands = member(item, "action").get("commands")
    whole: Json = None
    if kind.startswith(_PATCH_DIFF):
        key, whole = "diff", member(item, "operation").get("diff")
    elif kind.startswith(_SHELL_COMMAND) and isinstance(commands, list) and index in range(len(commands)):
        key, whole = "command", commands[int(index)]
    if whole is None or not isinstance(index, int):
        return False
    if kind.endswith(".delta"):
        event["delta"], is_first = whole, index not in written
        written.add(index)
        return is_first
    event[key] = whole if kind.endswith(".done") else ""
    return True


class ResponsesStream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._hold = Hold()
        self._texts: dict[tuple[Hashable, Hashable], tuple[TextStream, JsonObject]] = {}
        """Each block of text, with its last delta as the pattern for one more."""
        self._masked_texts: dict[tuple[Hashable, Hashable], list[str]] = {}
        self._response: JsonObject = {}
        self._item_at: dict[Hashable, Hashable] = {}
        self._sequence: int | None = None

    def feed(self, event: JsonObject) -> list[JsonObject]:
        kind, item, place = event.get("type"), member(event, "item"), self._place_of(event)
        if self._sequence is None and isinstance(event.get("sequence_number"), int):
            self._sequence = event["sequence_number"]
        if kind in _TEXT_DELTAS and isinstance(event.get("delta"), str):
            block = (place, event.get("content_index"))
            stream = self._texts[block][0] if block in self._texts else TextStream(self.restorer.text)
            self._texts[block] = stream, event
            self._masked_texts.setdefault(block, []).append(event["delta"])
            event["delta"] = stream.feed(event["delta"])
        elif kind == "response.output_text.annotation.added":
            masked = "".join(self._masked_texts.get((place, event.get("content_index")), ()))
            shift_annotations([event.get("annotation")], self.restorer.offsets(masked))
        elif kind in _TEXT_ENDS:
            self._flush_text(place)
            _restore_part(member(event, "part") or event, self.restorer)
        elif kind in _CALL_DELTAS or kind in _CALL_ENDS or (kind == _ADDED and call_site(item, self.restorer.request)):
            self._hold.open.setdefault(place, [])
        elif kind == "response.output_item.done":
            self._flush_text(place)
            self._end_item(item, self._hold.open.pop(place, []))
        elif kind == "response.created":
            self._response = member(event, "response")
            _name_thread(self._response, self.restorer)
        elif kind in _ENDS:
            self._end_response(member(event, "response"))
        self._hold.add(event, place)
        return self._numbered(self._hold.release())

    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        self._end_response({})
        return self._numbered(self._hold.release())

    def no_op(self) -> JsonObject | None:
        if not self._hold.open:
            return None
        brief: JsonObject = {
            key: self._response[key] for key in ("id", "object", "created_at", "model") if key in self._response
        }
        response = brief | {"status": "in_progress", "output": []}
        return self._numbered([{"type": "response.in_progress", "response": response}])[0]

    def _place_of(self, event: JsonObject) -> Hashable:
        """The item that an event is about. Providers give its index, its id or both."""
        item_id = event.get("item_id") or member(event, "item").get("id")
        place: Hashable = event.get("output_index", self._item_at.get(item_id, item_id))
        if item_id:
            self._item_at[item_id] = place
        return place

    def _flush_text(self, place: Hashable) -> None:
        for block in [block for block in self._texts if block[0] == place]:
            stream, last_delta = self._texts.pop(block)
            if tail := stream.flush():
                self._hold.add({**last_delta, "delta": tail}, place)

    def _end_item(self, item: JsonObject, earlier: list[JsonObject], *, is_cut: bool = False) -> None:
        key = NAMED_CALLS.get(str(item.get("type")), "")
        deltas = [event for event in earlier if event.get("type") in _CALL_DELTAS]
        if key and deltas and not item.get(key):
            item[key] = "".join(event["delta"] for event in deltas if isinstance(event.get("delta"), str))
        if not _restore_item(item, self.restorer, is_cut=is_cut):
            return
        written: set[int] = set()
        for event in earlier:
            if event.get("type") == _ADDED:
                event["item"] = {**member(event, "item"), "name": item["name"], key: ""} if key else dict(item)
            elif key and event.get("type") in _CALL_ENDS:
                event.update({key: item[key], "name": item["name"]} if "name" in event else {key: item[key]})
            elif key and deltas and event is deltas[0]:
                event["delta"] = item[key]
            elif not _rewrite_piece(event, item, written):
                self._hold.drop([event])

    def _end_response(self, response: JsonObject) -> None:
        for place in dict.fromkeys(place for place, _ in self._texts):
            self._flush_text(place)
        _name_thread(response, self.restorer)
        is_cut = response.get("status") in ("incomplete", "failed")
        for index, item in enumerate(objects(response.get("output"))):
            earlier = self._hold.open.pop(self._item_at.get(item.get("id"), index), [])
            self._end_item(item, earlier, is_cut=is_cut)
        self._hold.abandon()

    def _numbered(self, events: list[JsonObject]) -> list[JsonObject]:
        """Events are added and dropped, so they are numbered afresh."""
        if self._sequence is not None:
            for event in events:
                event["sequence_number"] = self._sequence
                self._sequence += 1
        return events
