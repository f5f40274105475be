"""Bedrock's routes of the Messages API."""

import base64
import json

import pytest
from botocore.eventstream import EventStreamBuffer

from tests.support.bedrock import EVENT_STREAM, binary_events, binary_frame
from tests.support.dialects import ANTHROPIC, Call, Reply
from tests.support.provider import PLACEHOLDER, Raw
from tests.support.secrets import PLAIN

MODEL = "/model/arn%3Aaws%3Abedrock%3A%2Fclaude-v1:0"
REQUEST = {"anthropic_version": "bedrock-2023-05-31", "messages": [{"role": "user", "content": PLAIN}]}


def send(client, route, body, script):
    client.provider.script = script
    return client.send(f"{MODEL}/{route}", body)


def frames_in(data):
    buffer = EventStreamBuffer()
    buffer.add_data(data)
    return list(buffer)


@pytest.mark.parametrize("size", [1, 61, 10**6])
def test_a_stream_is_restored_however_it_is_cut_and_keeps_its_exception(client, size):
    def script(seen):
        reply = Reply(seen.placeholder(), calls=[Call("Bash", {"command": f"echo {seen.placeholder()}"})])
        throttled = binary_frame(
            {"message": "Slow down."}, message_type="exception", exception_type="throttlingException"
        )
        data = b"".join([*binary_events(reply), throttled])
        return Raw([data[at : at + size] for at in range(0, len(data), size)], headers=EVENT_STREAM)

    *chunks, last = frames_in(send(client, "invoke-with-response-stream", REQUEST, script).read())
    deltas = [json.loads(base64.b64decode(json.loads(each.payload)["bytes"])).get("delta", {}) for each in chunks]

    assert "".join(delta.get("text", "") for delta in deltas) == PLAIN
    assert json.loads("".join(delta.get("partial_json", "") for delta in deltas)) == {"command": f"echo {PLAIN}"}
    assert (last.headers[":exception-type"], json.loads(last.payload)) == (
        "throttlingException",
        {"message": "Slow down."},
    )
    assert client.provider.last.path.startswith(MODEL)


def test_a_whole_reply_is_restored(client):
    response = send(client, "invoke", REQUEST, lambda seen: Raw.json(ANTHROPIC.whole(Reply(seen.placeholder()))))
    assert json.loads(response.read())["content"][0]["text"] == PLAIN


def test_the_request_inside_a_token_count_is_masked(client):
    def count(text):
        return send(
            client, "count-tokens", {"input": {"invokeModel": {"body": text}}}, lambda _: Raw.json({"inputTokens": 1})
        )

    assert json.loads(count(base64.b64encode(json.dumps(REQUEST).encode()).decode()).read()) == {"inputTokens": 1}
    inner = json.loads(base64.b64decode(client.provider.last.body["input"]["invokeModel"]["body"]))
    assert PLACEHOLDER.search(json.dumps(inner["messages"])) and PLAIN not in json.dumps(inner)
    assert count("not base64").status == 400
