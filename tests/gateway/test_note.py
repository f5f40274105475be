import json

import pytest

from coatcheck.masking.note import note
from coatcheck.wire.normalize import read_request, without_note
from tests.support.dialects import ANTHROPIC, CHAT, GEMINI, RESPONSES, Call, Reply, Result, unframe
from tests.support.provider import Raw
from tests.support.secrets import PLAIN

NOTE = note("MASKED", one_way=False)
INVENTED = "MASKED_DB_PASSWORD_aaaaaaaaaaaa"
every_api = pytest.mark.parametrize("dialect", [ANTHROPIC, CHAT, RESPONSES, GEMINI], ids=repr)


def without_system(dialect, conversation):
    key = {RESPONSES: "input", GEMINI: "contents"}.get(dialect, "messages")
    return {"model": "m", key: dialect.messages(conversation)}, key


def notes_in(value):
    return json.dumps(value).count(json.dumps(NOTE)[1:-1])


def answered(client, body, reply=None, *, stream=False):
    """The reply's body, or the events of its stream."""
    client.provider.script = lambda _: reply or Reply("Done.")
    raw = client.send(client.dialect.path(stream), body | {"stream": stream}).read()
    return unframe(raw) if stream else json.loads(raw)


@every_api
def test_without_system_text_or_placeholder_a_request_is_unchanged(served, dialect):
    body, _ = without_system(dialect, ["Hi."])
    assert served.client(dialect).forwarded(body).body == body


@every_api
@pytest.mark.parametrize("holder", ["user", "call", "result"])
def test_without_system_text_the_note_ends_the_first_input_with_a_placeholder(served, dialect, holder):
    def conversation(value):
        call = Call("bash", {"command": value if holder == "call" else "ls"}, "call_1")
        first = [value if holder == "user" else "Go.", Reply("", [call]), Result(call, value)]
        return ["Hi.", Reply("Hello."), *first, Reply("Ok."), value]

    body, key = without_system(dialect, conversation(PLAIN))
    seen = served.client(dialect).forwarded(body)
    assert seen.body.keys() == body.keys()
    assert [at for at, message in enumerate(seen.body[key]) if notes_in(message)] == [2 if holder == "user" else 4]
    unnoted, _ = without_system(dialect, conversation(seen.placeholder()))
    assert without_note(read_request(dialect.name, seen.body), NOTE) == read_request(dialect.name, unnoted)


def test_an_input_that_is_one_string_takes_the_note_at_its_end(served):
    seen = served.client(RESPONSES).forwarded({"input": PLAIN})
    assert seen.body == {"input": f"{seen.placeholder()}\n\n{NOTE}"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("system", "expected"), [({"system": "Mine."}, [1, 0, 0]), ({}, [0, 1, 0])])
def test_an_anthropic_thread_gets_the_note_once(client, system, expected, stream):
    fields, counts = {"thread": {"type": "create"}, **system}, []
    for text in ("Hi.", PLAIN, PLAIN):
        answer = answered(client, {"messages": ANTHROPIC.user(text), **fields}, stream=stream)
        assert ("system" in client.provider.last.body) == ("system" in fields)
        counts.append(notes_in(client.provider.last.body))
        message = answer[0]["message"] if stream else answer
        fields = {"thread": {"type": "continue", "previous_message_id": message["id"]}}
    assert counts == expected


@pytest.mark.parametrize(
    ("opening", "later", "expected"),
    [
        ({"instructions": "Mine."}, {"instructions": "Mine."}, [1, 1, 1]),
        ({"instructions": "Mine."}, {}, [1, 1, 0]),
        ({"input": [{"role": "developer", "content": "Mine."}]}, {"instructions": "Mine."}, [1, 0, 0]),
        ({}, {}, [0, 1, 0]),
    ],
)
def test_a_responses_thread_always_has_the_note_once(served, opening, later, expected):
    client, body, counts = served.client(RESPONSES), {"input": "Hi.", **opening}, []
    for _ in expected:
        previous = answered(client, body, stream=True)[0]["response"]["id"]
        counts.append(notes_in(client.provider.last.body))
        body = {"input": PLAIN, "previous_response_id": previous, **later}
    assert counts == expected


def test_a_conversation_and_a_cache_get_the_note_once(served):
    client = served.client(RESPONSES)
    body = {"input": PLAIN, "conversation": {"id": "conv_once"}}
    assert [notes_in(client.forwarded(body).body) for _ in range(2)] == [1, 0]

    client = served.client(GEMINI)
    for text, expected in (("Hi.", 1), (PLAIN, 0)):
        client.provider.script = lambda _: Raw.json({"name": "cachedContents/a"})
        client.send("/v1beta/cachedContents", {"contents": GEMINI.user(text)}).read()
        sent = client.forwarded({"cachedContent": "cachedContents/a", "contents": GEMINI.user(PLAIN)}).body
        assert (notes_in(sent), "systemInstruction" in sent) == (expected, False)


def test_a_thread_that_began_elsewhere_gets_no_note(client):
    body = {"thread": {"type": "continue", "previous_message_id": "msg_unseen"}, "messages": ANTHROPIC.user(PLAIN)}
    sent = client.forwarded(body).body
    assert (sent.keys(), notes_in(sent)) == (body.keys(), 0)


def test_in_a_thread_the_model_is_told_why_its_call_was_blocked(client):
    call = Call("bash", {"command": f"login {INVENTED}"})
    opening = {"system": "Mine.", "thread": {"type": "create"}, "messages": ANTHROPIC.user("Hi.")}
    thread = {"type": "continue", "previous_message_id": answered(client, opening, Reply("", [call]))["id"]}
    sent = client.forwarded({"thread": thread, "messages": ANTHROPIC.result(Result(call, "No such tool"))}).body
    (result,) = sent["messages"][0]["content"]
    assert result["content"].startswith("coatcheck blocked this call:") and result["is_error"]
