"""A provider that signs Claude's thinking and verifies what stands before it, as newer models do."""

import hashlib
import json

from tests.support.dialects import ANTHROPIC, frame
from tests.support.provider import Raw

STALE = (
    "messages.{}.content.{}: Invalid `signature` in `thinking` block. The block is bound to a different conversation."
)


def _blocks(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]


def _signature(body, messages):
    # Claude Code's first block of system text is a header, which the provider takes out.
    system = [block for block in _blocks(body.get("system")) if not block["text"].startswith("x-anthropic-billing")]
    said = [[message["role"], block] for message in messages for block in _blocks(message["content"])]
    return hashlib.sha256(json.dumps([system, _blocks(body.get("tools")), said], sort_keys=True).encode()).hexdigest()


class Signing:
    """Wraps a script, and thinks before each of its replies, or after its text with `thinks_last`."""

    def __init__(self, script, thought="Let me see.", *, thinks_last=False):
        self.script, self.thought, self.thinks_last = script, thought, thinks_last
        self.refusals = 0
        self.verified = 0
        """How many blocks the last accepted request had."""

    def __call__(self, received):
        if received.dialect is not ANTHROPIC:
            return self.script(received)
        body, messages, verified = received.body, received.body["messages"], 0
        for at, message in enumerate(messages):
            blocks = _blocks(message["content"])
            for place, block in enumerate(blocks):
                if block["type"] != "thinking":
                    continue
                if block["signature"] != _signature(body, [*messages[:at], message | {"content": blocks[:place]}]):
                    self.refusals += 1
                    error = {"type": "invalid_request_error", "message": STALE.format(at, place)}
                    return Raw.json({"type": "error", "error": error}, 400)
                verified += 1
        self.verified = verified
        return self._answer(body, self.script(received))

    def _answer(self, body, reply):
        whole = ANTHROPIC.whole(reply, body["model"])
        at = len(whole["content"]) if self.thinks_last else 0
        signature = _signature(body, [*body["messages"], {"role": "assistant", "content": whole["content"][:at]}])
        if not body.get("stream"):
            whole["content"].insert(at, {"type": "thinking", "thinking": self.thought, "signature": signature})
            return Raw.json(whole)
        start, *events, ending, stop = ANTHROPIC.events(reply, 7, body["model"])
        thinking = [
            {"type": "content_block_start", "content_block": {"type": "thinking", "thinking": "", "signature": ""}},
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": self.thought}},
            {"type": "content_block_delta", "delta": {"type": "signature_delta", "signature": signature}},
            {"type": "content_block_stop"},
        ]
        events = [event | {"index": event["index"] + (event["index"] >= at)} for event in events]
        events = sorted([*events, *(event | {"index": at} for event in thinking)], key=lambda event: event["index"])
        return Raw(map(frame, [start, *events, ending, stop]))


class Conversation:
    """An agent that keeps Claude's thinking, and moves its cache marker to the latest message."""

    def __init__(self, client, model, *, stream=False, system="Be brief."):
        self.client, self.model, self.stream, self.system, self.messages = client, model, stream, system, []

    def say(self, text, files=()):
        """Returns what the provider received last."""
        self.client.provider.script = self.model
        marked = {
            "role": "user",
            "content": [*files, {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}],
        }
        body = ANTHROPIC.request([], self.stream, self.system) | {"messages": [*self.messages, marked]}
        response = self.client.send(ANTHROPIC.route, body)
        raw = response.read()
        assert response.status == 200, raw
        content = _streamed_blocks(raw) if self.stream else json.loads(raw)["content"]
        said = [*files, {"type": "text", "text": text}] if files else text
        self.messages += [{"role": "user", "content": said}, {"role": "assistant", "content": content}]
        return self.client.provider.last


def _streamed_blocks(raw):
    blocks = []
    for event in (json.loads(line[5:]) for line in raw.splitlines() if line.startswith(b"data:")):
        if event["type"] == "content_block_start":
            blocks.append(event["content_block"])
        elif event["type"] == "content_block_delta":
            for field in event["delta"].keys() - {"type"}:
                blocks[event["index"]][field] += event["delta"][field]
    return blocks
