"""What Claude's signed thinking depends on goes out as it did before, and nothing else does."""

import json

import pytest

from tests.support.dialects import CHAT, Reply
from tests.support.provider import Raw
from tests.support.secrets import PLAIN, random_text
from tests.support.signing import STALE, Conversation, Signing


@pytest.fixture
def model():
    return Signing(lambda _: Reply("Done."))


@pytest.fixture
def late(request):
    """A value that no rule finds."""
    return random_text(request.node.name, 14).lower()


def learn(served, value):
    (served.user.project / f".env.{value[:4]}").write_text(f"LATE_SECRET={value}\n")


def said(received, at):
    return json.dumps(received.body["messages"][at])


@pytest.mark.parametrize("stream", [False, True])
def test_a_late_value_stays_where_it_went_out_and_is_masked_everywhere_else(served, model, late, stream):
    talk = Conversation(served.client(), model, stream=stream, system=f"Box [{late}].")
    assert late in said(talk.say(f"See [{late}] and {PLAIN}"), 0)
    learn(served, late)

    talk.say(f"See [{late}] and {PLAIN}")
    sent = talk.say("Go on.")

    assert (model.refusals, model.verified) == (0, 2)
    assert late in said(sent, 0)
    assert late not in said(sent, 2)
    assert PLAIN not in sent.text


def test_another_session_and_another_api_are_masked_with_all_that_is_known(served, model, late):
    talk = Conversation(served.client(), model)
    talk.say(f"See [{late}]")
    learn(served, late)
    body = talk.client.dialect.request([]) | {"messages": [*talk.messages, {"role": "user", "content": "Go on."}]}

    assert late in talk.client.forwarded(body).text
    assert late not in served.client().forwarded(body).text
    assert late not in served.client(CHAT, talk.client.headers).forwarded(body).text


def test_a_message_that_no_thinking_follows_is_masked_anew(served, late):
    client = served.client()
    client.ask([f"See [{late}]"])
    learn(served, late)
    client.ask([f"See [{late}]", Reply("Done."), "Go on."])
    assert late not in served.provider.last.text


def test_a_message_that_the_provider_refused_is_not_kept(served, model, late):
    client = served.client()
    served.provider.script = lambda _: Raw.json({}, 529)
    client.send("/v1/messages", client.dialect.request([f"See [{late}]"])).read()
    learn(served, late)
    thought = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]}
    body = client.dialect.request([f"See [{late}]"])
    assert late not in client.forwarded(body | {"messages": [*body["messages"], thought]}).text


@pytest.mark.parametrize("stream", [False, True])
def test_text_that_the_model_wrote_before_it_thought_goes_back_as_it_wrote_it(served, late, stream):
    model = Signing(lambda seen: Reply(f"Use [{late}] for {seen.placeholder().lower()}."), thinks_last=True)
    talk = Conversation(served.client(), model, stream=stream)
    talk.say(f"Mine is {PLAIN}")
    learn(served, late)
    assert PLAIN not in talk.say("Go on.").text
    assert (model.refusals, model.verified) == (0, 1)


def test_it_holds_after_a_restart_and_after_a_value_is_allowed(serve, model, late):
    served = serve()
    talk = Conversation(served.client(), model)
    talk.say(f"See [{late}] and {PLAIN}")
    served.stop()
    learn(served, late)
    assert served.user.run("vault", "allow", "DB_PASSWORD").returncode == 0
    served.start()

    sent = talk.say(f"See [{late}] or {PLAIN}")

    assert (model.refusals, model.verified) == (0, 1)
    assert (late in said(sent, 0), PLAIN in said(sent, 0)) == (True, False)
    assert (late in said(sent, 2), PLAIN in said(sent, 2)) == (False, True)


def test_stale_thinking_is_dropped_once_and_later_thinking_is_kept(serve, model):
    served = serve()
    talk = Conversation(served.client(), model)
    talk.say(f"Mine is {PLAIN}")
    talk.say("And then?")
    talk.messages[2]["content"] = "An edit that voids the second block."

    talk.say("Go on.")
    assert (model.refusals, model.verified) == (1, 1)
    sent = talk.say("And on.")

    assert (model.refusals, model.verified) == (1, 2)
    assert PLAIN not in sent.text
    assert served.log.read_text().count("without that reasoning") == 1


def test_stale_thinking_among_messages_that_are_not_read_again_is_dropped_once_too(served, model):
    talk = Conversation(served.client(), model)
    for text in ["An ordinary line of a file.\n" * 700, *"abcde"]:
        talk.say(text)
    talk.system = "A change that voids every block."

    for text in "fgh":
        talk.say(text)

    assert (model.refusals, model.verified) == (1, 2)


@pytest.mark.parametrize(("message", "tries"), [(STALE.format(1, 0), 2), ("max_tokens is too large", 1)])
def test_an_error_that_a_second_try_does_not_mend_reaches_the_agent(served, model, message, tries):
    talk = Conversation(served.client(), model)
    talk.say("Hello.")
    served.provider.received.clear()
    served.provider.script = lambda _: Raw.json({"error": {"message": message}}, 400)

    response = talk.client.send("/v1/messages", talk.client.dialect.request([]) | {"messages": talk.messages})

    assert (response.status, json.load(response)["error"]["message"]) == (400, message)
    assert len(served.provider.received) == tries
