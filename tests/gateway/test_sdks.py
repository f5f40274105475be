"""The providers' own SDKs read what the gateway writes."""

import json

import pytest

from tests.support.dialects import Call, Reply
from tests.support.secrets import AWKWARD

INVENTED = "MASKED_API_KEY_" + "q2w3e4r5t6y7"


@pytest.fixture(autouse=True)
def script(served):
    def reply(seen):
        issued = seen.placeholder()
        return Reply(f"It is {issued}, MAS", [Call("note", {"text": issued}), Call("note", {"text": INVENTED})])

    served.provider.script = reply


def check(text, calls):
    assert text == f"It is {AWKWARD}, MAS"
    assert calls[0] == ("note", {"text": AWKWARD})
    assert calls[1][0].startswith("coatcheck_blocked_")


def test_anthropic(served):
    import anthropic

    client = anthropic.Anthropic(base_url=served.bases["anthropic"], api_key="made-up")
    with client.messages.stream(model="m", max_tokens=99, messages=[{"role": "user", "content": AWKWARD}]) as stream:
        text, *calls = stream.get_final_message().content
    check(text.text, [(call.name, call.input) for call in calls])


@pytest.fixture
def openai_client(served):
    import openai

    return openai.OpenAI(base_url=served.bases["openai"] + "/v1", api_key="made-up")


def test_openai_chat(openai_client):
    with openai_client.chat.completions.stream(model="m", messages=[{"role": "user", "content": AWKWARD}]) as stream:
        message = stream.get_final_completion().choices[0].message
    check(message.content, [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls])


def test_openai_responses(openai_client):
    with openai_client.responses.stream(model="m", input=AWKWARD) as stream:
        text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
        calls = stream.get_final_response().output[1:]
    check(text, [(call.name, json.loads(call.arguments)) for call in calls])


def test_google(served):
    from google import genai

    client = genai.Client(api_key="made-up", vertexai=False, http_options={"base_url": served.bases["gemini"]})
    chunks = client.models.generate_content_stream(model="m", contents=AWKWARD)
    parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
    calls = [(part.function_call.name, part.function_call.args) for part in parts if part.function_call]
    check("".join(part.text or "" for part in parts), calls)
