"""A citation marks the same words before and after restoring."""

import json

import pytest

from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES, cut, frame, unframe
from tests.support.provider import Raw
from tests.support.secrets import AWKWARD

streamed_or_not = pytest.mark.parametrize("stream", [False, True])


def sentence(value):
    return f"Café {value} comes first. The key is {value} today. End."


def cited(value):
    return f"The key is {value} today."


def span(value, encode=str):
    start = encode(sentence(value)).index(encode(cited(value)))
    return start, start + len(encode(cited(value)))


def answer(client, body, reply_for, stream):
    """The agent's events, or its one body, when the model answers so around the placeholder that it was shown."""

    def script(seen):
        reply = reply_for(seen.placeholder())
        return Raw(list(map(frame, reply))) if stream else Raw.json(reply)

    client.provider.script = script
    raw = client.send(client.dialect.path(stream), body).read()
    return unframe(raw) if stream else [json.loads(raw)]


def found(value, key):
    """Each object with this key, at any depth."""
    if isinstance(value, dict):
        return [value] if key in value else found(list(value.values()), key)
    return [each for item in value for each in found(item, key)] if isinstance(value, list) else []


def url_citation(value):
    return dict(zip(("start_index", "end_index"), span(value), strict=True))


@streamed_or_not
def test_chat(served, stream):
    def reply(issued):
        annotations = {"annotations": [{"type": "url_citation", "url_citation": url_citation(issued)}]}
        if not stream:
            return {"choices": [{"message": {"content": sentence(issued), **annotations}}]}
        deltas = [*({"content": piece} for piece in cut(sentence(issued), 9)), annotations]
        return [*({"choices": [{"delta": delta}]} for delta in deltas), "[DONE]"]

    events = answer(served.client(CHAT), CHAT.request([AWKWARD]), reply, stream)
    assert found(events, "start_index") == [url_citation(AWKWARD)]


@streamed_or_not
def test_responses(served, stream):
    def item(value):
        annotations = [url_citation(value), {"type": "file_citation", "index": span(value)[1]}]
        part = {"type": "output_text", "text": sentence(value), "annotations": annotations}
        return {"type": "message", "role": "assistant", "content": [part]}

    def reply(issued):
        events = [
            *(("output_text.delta", {"delta": piece}) for piece in cut(sentence(issued), 9)),
            ("output_text.annotation.added", {"annotation": url_citation(issued)}),
            ("content_part.done", {"part": item(issued)["content"][0]}),
            ("output_item.done", {"item": item(issued)}),
            ("completed", {"response": {"output": [item(issued)]}}),
        ]
        events = [{"type": f"response.{kind}", "output_index": 0, "content_index": 0, **data} for kind, data in events]
        return events if stream else events[-1]["response"]

    client = served.client(RESPONSES)
    events = answer(client, RESPONSES.request([AWKWARD]), reply, stream)
    assert found(events, "start_index") == [url_citation(AWKWARD)] * (4 if stream else 1)
    assert found(events, "output")[0]["output"] == [item(AWKWARD)]
    seen = client.forwarded({"instructions": "Hi.", "input": [item(AWKWARD)]})
    assert seen.body["input"] == [item(seen.placeholder())]


@streamed_or_not
def test_gemini_counts_bytes(served, stream):
    def metadata(value):
        offsets = dict(zip(("startIndex", "endIndex"), span(value, str.encode), strict=True))
        return {
            "groundingMetadata": {"groundingSupports": [{"segment": {**offsets, "text": cited(value)}}]},
            "citationMetadata": {"citationSources": [offsets]},
        }

    def reply(issued):
        pieces = cut(sentence(issued), 9 if stream else 999)
        candidates = [{"content": {"parts": [{"text": piece}]}} for piece in pieces]
        candidates[-1] |= {"finishReason": "STOP", **metadata(issued)}
        chunks = [{"candidates": [each]} for each in candidates]
        return chunks if stream else chunks[0]

    events = answer(served.client(GEMINI), GEMINI.request([AWKWARD]), reply, stream)
    assert found(events, "startIndex") == found(metadata(AWKWARD), "startIndex")


def test_a_gemini_segment_counts_in_the_part_that_it_names(served):
    def reply(value):
        start, end = span(value, str.encode)
        supports = [{"segment": {"partIndex": 1, "startIndex": start, "endIndex": end}}]
        parts = [{"text": f"{value}."}, {"text": sentence(value)}]
        content = {"role": "model", "parts": parts}
        return {"candidates": [{"content": content, "groundingMetadata": {"groundingSupports": supports}}]}

    assert answer(served.client(GEMINI), GEMINI.request([AWKWARD]), reply, False) == [reply(AWKWARD)]


@streamed_or_not
def test_anthropic_counts_in_the_agents_document(client, stream):
    def citation(value):
        offsets = dict(zip(("start_char_index", "end_char_index"), span(value), strict=True))
        return {"type": "char_location", "document_index": 1, "cited_text": cited(value), **offsets}

    def message(value):
        return {"role": "assistant", "content": [{"type": "text", "text": "So.", "citations": [citation(value)]}]}

    def reply(issued):
        delta = {"type": "citations_delta", "citation": citation(issued)}
        return [{"type": "content_block_delta", "index": 0, "delta": delta}] if stream else message(issued)

    documents = [{"type": "document", "source": {"type": "text", "data": data}} for data in ("A.", sentence(AWKWARD))]
    body = {"system": "Hi.", "messages": [{"role": "user", "content": documents}]}
    assert found(answer(client, body, reply, stream), "cited_text") == [citation(AWKWARD)]
    seen = client.forwarded(body | {"messages": [*body["messages"], message(AWKWARD), *ANTHROPIC.user("And?")]})
    assert seen.body["messages"][1] == message(seen.placeholder())
