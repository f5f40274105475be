"""Requests and replies of the four provider APIs, complete enough for the real agents and SDKs."""

import json
import uuid
from dataclasses import dataclass, field


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


@dataclass
class Call:
    name: str
    arguments: dict | str
    """A string is the input of a free-form tool."""
    id: str = field(default_factory=lambda: new_id("call"))


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)


@dataclass
class Result:
    call: Call
    text: str


def cut(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


class Dialect:
    """A conversation is a list of a user's strings, `Reply`s and `Result`s."""

    def __repr__(self):
        return self.name

    def messages(self, conversation):
        writers = {str: self.user, Reply: self.assistant, Result: self.result}
        return [message for turn in conversation for message in writers[type(turn)](turn)]

    def path(self, stream):
        return self.route


class Anthropic(Dialect):
    name = upstream = "anthropic"
    route = "/v1/messages"

    def user(self, text):
        return [{"role": "user", "content": text}]

    def assistant(self, reply):
        calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in reply.calls]
        return [{"role": "assistant", "content": [{"type": "text", "text": reply.text}] * bool(reply.text) + calls}]

    def result(self, result):
        block = {"type": "tool_result", "tool_use_id": result.call.id, "content": result.text}
        return [{"role": "user", "content": [block]}]

    def request(self, conversation, stream=False, system="Be brief."):
        messages = self.messages(conversation)
        return {"model": "m", "max_tokens": 4096, "stream": stream, "system": system, "messages": messages}

    def whole(self, reply, model="m"):
        return {
            "id": new_id("msg"),
            "type": "message",
            "model": model,
            **self.assistant(reply)[0],
            "stop_reason": "tool_use" if reply.calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 20, "output_tokens": 5},
        }

    def events(self, reply, size, model="m"):
        message = self.whole(reply, model)
        events = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
        for index, block in enumerate(message["content"]):
            if block["type"] == "text":
                empty, deltas = {"text": ""}, [{"type": "text_delta", "text": p} for p in cut(block["text"], size)]
            else:
                pieces = cut(json.dumps(block["input"]), size)
                empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
            events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 5}})
        return [*events, {"type": "message_stop"}]

    def read(self, message):
        blocks = message["content"]
        calls = [Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]
        return Reply("".join(b.get("text", "") for b in blocks), calls)

    def read_events(self, events):
        blocks, pieces = {}, {}
        for event in events:
            if event["type"] == "content_block_start":
                assert event["index"] == len(blocks)
                blocks[event["index"]], pieces[event["index"]] = dict(event["content_block"]), ""
            elif event["type"] == "content_block_delta":
                pieces[event["index"]] += event["delta"].get("text", "") + event["delta"].get("partial_json", "")
            elif event["type"] == "content_block_stop" and (joined := pieces.pop(event["index"])):
                block = blocks[event["index"]]
                block.update({"text": joined} if block["type"] == "text" else {"input": json.loads(joined)})
        return self.read({"content": list(blocks.values())})


class Chat(Dialect):
    name, upstream = "chat", "openai"
    route = "/v1/chat/completions"

    def user(self, text):
        return [{"role": "user", "content": text}]

    def assistant(self, reply):
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.arguments)}}
            for c in reply.calls
        ]
        return [{"role": "assistant", "content": reply.text or None, **({"tool_calls": calls} if calls else {})}]

    def result(self, result):
        return [{"role": "tool", "tool_call_id": result.call.id, "content": result.text}]

    def request(self, conversation, stream=False, system="Be brief."):
        messages = [{"role": "system", "content": system}, *self.messages(conversation)]
        return {"model": "m", "stream": stream, "messages": messages}

    def whole(self, reply, model="m"):
        reason = "tool_calls" if reply.calls else "stop"
        return {
            "id": new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "choices": [{"index": 0, "message": self.assistant(reply)[0], "finish_reason": reason}],
            "usage": {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25},
        }

    def events(self, reply, size, model="m"):
        whole = self.whole(reply, model)
        usage, (choice,) = whole.pop("usage"), whole["choices"]
        deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in cut(reply.text, size))]
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            pieces = [{"function": {"arguments": piece}} for piece in cut(call["function"]["arguments"], size)]
            opening = call | {"function": call["function"] | {"arguments": ""}}
            deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in (opening, *pieces)]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
        chunk = whole | {"object": "chat.completion.chunk"}
        return [*(chunk | {"choices": [each]} for each in choices), chunk | {"choices": [], "usage": usage}, "[DONE]"]

    def read(self, completion):
        message = completion["choices"][0]["message"]
        calls = [
            Call(c["function"]["name"], json.loads(c["function"]["arguments"]), c["id"])
            for c in message.get("tool_calls", [])
        ]
        return Reply(message["content"] or "", calls)

    def read_events(self, events):
        deltas = [choice["delta"] for event in events if event != "[DONE]" for choice in event.get("choices", [])]
        calls = {}
        for piece in (piece for delta in deltas for piece in delta.get("tool_calls", [])):
            if calls.setdefault(piece["index"], piece) is not piece:
                calls[piece["index"]]["function"]["arguments"] += piece["function"]["arguments"]
        text = "".join(delta.get("content") or "" for delta in deltas)
        return self.read({"choices": [{"message": {"content": text, "tool_calls": list(calls.values())}}]})


class Responses(Dialect):
    name, upstream = "responses", "openai"
    route = "/v1/responses"

    def user(self, text):
        return [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}]

    def assistant(self, reply):
        part = {"type": "output_text", "text": reply.text, "annotations": []}
        items = [{"type": "message", "role": "assistant", "content": [part]}] * bool(reply.text)
        for call in reply.calls:
            if isinstance(call.arguments, str):
                item = {"type": "custom_tool_call", "input": call.arguments}
            else:
                item = {"type": "function_call", "arguments": json.dumps(call.arguments)}
            namespace, _, name = call.name.rpartition(".")
            items.append({**item, "call_id": call.id, "name": name, **({"namespace": namespace} if namespace else {})})
        return items

    def result(self, result):
        kind = "custom_tool_call" if isinstance(result.call.arguments, str) else "function_call"
        return [{"type": f"{kind}_output", "call_id": result.call.id, "output": result.text}]

    def request(self, conversation, stream=False, system="Be brief."):
        return {"model": "m", "stream": stream, "instructions": system, "input": self.messages(conversation)}

    def whole(self, reply, model="m"):
        usage = {"input_tokens": 20, "output_tokens": 5, "total_tokens": 25}
        details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        return {
            "id": new_id("resp"),
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": model,
            "output": [item | {"id": new_id("item"), "status": "completed"} for item in self.assistant(reply)],
            "usage": usage | details,
        }

    def events(self, reply, size, model="m"):
        response = self.whole(reply, model)
        events = [("created", {"response": response | {"status": "in_progress", "output": [], "usage": None}})]
        for index, item in enumerate(response["output"]):
            place = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                part, place, empty = item["content"][0], place | {"content_index": 0}, {"content": []}
                inner = [("content_part.added", {"part": part | {"text": ""}})]
                inner += [("output_text.delta", {"delta": piece, "logprobs": []}) for piece in cut(part["text"], size)]
                inner += [("output_text.done", {"text": part["text"], "logprobs": []})]
                inner += [("content_part.done", {"part": part})]
            else:
                key = "input" if "input" in item else "arguments"
                empty = {key: ""}
                inner = [(f"{item['type']}_{key}.delta", {"delta": piece}) for piece in cut(item[key], size)]
                inner += [(f"{item['type']}_{key}.done", {key: item[key]})]
            opened = item | empty | {"status": "in_progress"}
            events.append(("output_item.added", {"output_index": index, "item": opened}))
            events += [(name, place | data) for name, data in inner]
            events.append(("output_item.done", {"output_index": index, "item": item}))
        events.append(("completed", {"response": response}))
        return [{"type": f"response.{name}", "sequence_number": n, **data} for n, (name, data) in enumerate(events)]

    def read(self, response):
        reply = Reply()
        for item in response["output"]:
            if item["type"] == "message":
                reply.text += "".join(part["text"] for part in item["content"])
            else:
                arguments = item["input"] if "input" in item else json.loads(item["arguments"])
                reply.calls.append(Call(item["name"], arguments, item["call_id"]))
        return reply

    def read_events(self, events):
        """Clients read the deltas, the finished items or the whole response, so all three must agree."""
        assert [event["sequence_number"] for event in events] == list(range(len(events)))
        items = {e["output_index"]: e["item"] for e in events if e["type"] == "response.output_item.done"}
        names = {e["output_index"]: e["item"].get("name") for e in events if e["type"] == "response.output_item.added"}
        for index, item in items.items():
            joined = "".join(e["delta"] for e in events if "delta" in e and e["output_index"] == index)
            assert joined == (
                item["content"][0]["text"] if "content" in item else item.get("input", item.get("arguments"))
            )
            assert names[index] == item.get("name")
        reply = self.read({"output": [items[index] for index in sorted(items)]})
        assert all(self.read(e["response"]) == reply for e in events if e["type"] == "response.completed")
        return reply


class Gemini(Dialect):
    name = upstream = "gemini"

    def path(self, stream):
        return f"/v1beta/models/m:{'streamGenerateContent?alt=sse' if stream else 'generateContent'}"

    def user(self, text):
        return [{"role": "user", "parts": [{"text": text}]}]

    def assistant(self, reply):
        calls = [{"functionCall": {"id": c.id, "name": c.name, "args": c.arguments}} for c in reply.calls]
        return [{"role": "model", "parts": [{"text": reply.text}] * bool(reply.text) + calls}]

    def result(self, result):
        response = {"id": result.call.id, "name": result.call.name, "response": {"output": result.text}}
        return [{"role": "user", "parts": [{"functionResponse": response}]}]

    def request(self, conversation, stream=False, system="Be brief."):
        return {"systemInstruction": {"parts": [{"text": system}]}, "contents": self.messages(conversation)}

    def whole(self, reply, model="m"):
        return {
            "candidates": [{"index": 0, "content": self.assistant(reply)[0], "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 20, "candidatesTokenCount": 5, "totalTokenCount": 25},
            "modelVersion": model,
        }

    def events(self, reply, size, model="m"):
        *earlier, last = cut(reply.text, size) or [""]
        chunks = [{"candidates": [{"index": 0, "content": self.assistant(Reply(piece))[0]}]} for piece in earlier]
        return [*chunks, Gemini.whole(self, Reply(last, reply.calls), model)]

    def read(self, response):
        return self.read_events([response])

    def read_events(self, events):
        candidates = [each for event in events for each in event.get("response", event).get("candidates", [])]
        parts = [part for candidate in candidates for part in candidate["content"]["parts"]]
        calls = [Call(c["name"], c["args"], c.get("id")) for part in parts if (c := part.get("functionCall"))]
        return Reply("".join(part.get("text", "") for part in parts), calls)


class GoogleLogin(Gemini):
    name = "google-login"

    def path(self, stream):
        return super().path(stream).replace("/v1beta/models/m", "/v1internal")

    def request(self, conversation, stream=False, system="Be brief."):
        return {"model": "m", "project": "demo", "request": super().request(conversation, stream, system)}

    def whole(self, reply, model="m"):
        return {"response": super().whole(reply, model), "traceId": "t"}

    def events(self, reply, size, model="m"):
        return [{"response": event, "traceId": "t"} for event in super().events(reply, size, model)]


DIALECTS = ANTHROPIC, CHAT, RESPONSES, GEMINI, GOOGLE_LOGIN = Anthropic(), Chat(), Responses(), Gemini(), GoogleLogin()


def frame(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()


def unframe(raw):
    data = [line[6:] for line in raw.split(b"\n") if line.startswith(b"data: ")]
    return ["[DONE]" if each == b"[DONE]" else json.loads(each) for each in data]
