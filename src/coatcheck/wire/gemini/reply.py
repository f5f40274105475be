"""Restoring a reply of the Gemini API."""

from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.api import Restorer, Stream
from coatcheck.wire.gemini.request import call_site


def _candidates(reply: JsonObject) -> list[JsonObject]:
    return objects((member(reply, "response") or reply).get("candidates"))


def _is_reply_text(part: JsonObject) -> bool:
    return isinstance(part.get("text"), str) and not part.get("thought")


class GeminiStream(Stream):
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
            elif site := call_site(part):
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


def restore_whole(reply: JsonObject, restorer: Restorer) -> None:
    for candidate in _candidates(reply):
        GeminiStream(restorer).restore(candidate, is_last=True)
