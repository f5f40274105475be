"""Restoring a reply of the Chat Completions API."""

from io import StringIO

from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.api import Restorer, Stream
from coatcheck.wire.chat.request import ARGUMENT_KEYS, call_sites

_TEXT_KEYS = ("content", "refusal")


def restore_whole(reply: JsonObject, restorer: Restorer) -> None:
    for choice in objects(reply.get("choices")):
        message = member(choice, "message")
        if isinstance(message.get("content"), str):
            _shift_citations(message, [message["content"]], restorer)
        for key in _TEXT_KEYS:
            restorer.restore_text(message, key)
        for part in objects(message.get("content")):
            restorer.restore_text(part, "text")
        _restore_calls(message, choice.get("finish_reason"), restorer)


def _shift_citations(message: JsonObject, masked_pieces: list[str], restorer: Restorer) -> None:
    if annotations := objects(message.get("annotations")):
        offsets = restorer.offsets("".join(masked_pieces))
        for annotation in annotations:
            offsets.shift(member(annotation, "url_citation") or annotation, "start_index", "end_index")


def _restore_calls(message: JsonObject, finish_reason: Json, restorer: Restorer) -> None:
    for site in call_sites(message):
        # Cut-off JSON does not parse, but cut-off free-form text would run.
        restorer.restore_call(site, whole=not (site.free_form and finish_reason == "length"))


class _Choice:
    """What is held of one choice. Nothing marks the end of a call, so calls wait for the end of the choice."""

    def __init__(self, restorer: Restorer) -> None:
        self._restorer = restorer
        self._texts = {key: TextStream(restorer.text) for key in _TEXT_KEYS}
        self._masked_content: list[str] = []
        self._calls: list[JsonObject] = []
        self._legacy_call: JsonObject = {}

    @property
    def holds_call(self) -> bool:
        return bool(self._calls or self._legacy_call)

    def take(self, delta: JsonObject) -> bool:
        """Restore the delta's text and take its pieces of calls out of it. Whether there were any."""
        if isinstance(delta.get("content"), str):
            self._masked_content.append(delta["content"])
        _shift_citations(delta, self._masked_content, self._restorer)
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
        if key in ARGUMENT_KEYS and isinstance(value, dict):
            held[key] = earlier if isinstance(earlier, dict) else {}
            _extend(held[key], value)
        elif key in ARGUMENT_KEYS.values() and isinstance(value, str):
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


class ChatStream(Stream):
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
