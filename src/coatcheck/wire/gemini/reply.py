"""Restoring a reply of the Gemini API."""

from coatcheck.masking.text_restorer import TextStream
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.model.text import to_bytes
from coatcheck.wire.api import Restorer, Stream
from coatcheck.wire.gemini.request import call_site


def _candidates(reply: JsonObject) -> list[JsonObject]:
    return objects((member(reply, "response") or reply).get("candidates"))


def _is_reply_text(part: JsonObject) -> bool:
    return isinstance(part.get("text"), str) and not part.get("thought")


def _byte_count(text: str) -> int:
    return len(to_bytes(text))


def _restore_citations(candidate: JsonObject, masked_texts: list[str], restorer: Restorer) -> None:
    """Offsets count bytes: of the part that a segment names, or else of all the text so far."""
    supports = objects(member(candidate, "groundingMetadata").get("groundingSupports"))
    metadata = member(candidate, "citationMetadata")
    spans = [member(support, "segment") for support in supports]
    spans += objects(metadata.get("citationSources") or metadata.get("citations"))
    if not spans:
        return
    parts = objects(member(candidate, "content").get("parts"))
    # Only in a reply of one chunk are its parts those that a segment counts.
    is_whole = len(masked_texts) == sum(map(_is_reply_text, parts))
    in_part = {
        index: restorer.offsets(part["text"], _byte_count)
        for index, part in enumerate(parts)
        if is_whole and _is_reply_text(part)
    }
    in_all = restorer.offsets("".join(masked_texts), _byte_count)
    for span in spans:
        index = span.get("partIndex")
        (in_part.get(index, in_all) if isinstance(index, int) else in_all).shift(span, "startIndex", "endIndex")
        restorer.restore_text(span, "text")


class GeminiStream(Stream):
    def __init__(self, restorer: Restorer) -> None:
        super().__init__(restorer)
        self._texts: dict[Json, TextStream] = {}
        self._masked_texts: dict[Json, list[str]] = {}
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
        given = objects(member(candidate, "content").get("parts"))
        masked_texts = self._masked_texts.setdefault(candidate.get("index", 0), [])
        masked_texts += [part["text"] for part in given if _is_reply_text(part)]
        _restore_citations(candidate, masked_texts, self.restorer)
        parts: list[JsonObject] = []

        def flush() -> None:
            tail = stream.flush()
            if parts and _is_reply_text(parts[-1]):
                parts[-1]["text"] += tail
            elif tail:
                parts.append({"text": tail})

        for part in given:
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
    # The answer to making a cache, which later requests go on from.
    restorer.name_thread(reply.get("name"))
    for candidate in _candidates(reply):
        GeminiStream(restorer).restore(candidate, is_last=True)
