"""A request that is read without the messages which it repeats goes out exactly as if it had been read whole."""

import json
import random

import pytest

from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project import request_audit
from coatcheck.project.holdings import Secrets
from coatcheck.project.requests import mask_request
from coatcheck.project.settled import SettledRuns
from coatcheck.project.workspace import open_workspace
from coatcheck.wire.head import Head
from coatcheck.wire.registry import route_for
from coatcheck.wire.resent import RequestBody
from tests.support.dialects import ANTHROPIC, DIALECTS, RESPONSES, Call, Reply, Result
from tests.support.secrets import PLAIN, github_token, random_text

FILLER = "An ordinary line of a file.\n" * 700
LATE = random_text("settled", 14).lower()


class Gateway:
    def __init__(self, workspace):
        self.workspace, self.runs, self.used_run = workspace, SettledRuns(), False

    def send(self, dialect, request, session="session", *, with_runs=True, purpose=Purpose.TURN):
        path, data = dialect.path(False), json.dumps(request).encode()
        route, settled = route_for(path), self.runs.find("headers", data) if with_runs else None
        body = RequestBody(route, data, run=settled and settled.run)
        ref, head = SessionRef(session, session, self.workspace.project), Head(route, "up", "http://up", path, "", [])
        masked = mask_request(self.workspace.protection, ref, purpose, head, body, settled)
        masked.accepted()
        if with_runs:
            self.used_run = bool(body.run)
            self.runs.keep("headers", masked.settle or (lambda: None), settled)
        assert json.loads(masked.data) == masked.request.body
        return masked.data.decode()


@pytest.fixture
def gateway(tmp_path):
    (tmp_path / ".env").write_text(f"DB_PASSWORD={PLAIN}\n")
    with open_workspace(tmp_path, pytest.fail, watch=False) as workspace:
        yield Gateway(workspace)


def turn(*results):
    calls = [Call("bash", {"command": "cat notes.txt"}) for _ in results]
    return [Reply("Reading.", calls), *map(Result, calls, results)]


def settled_conversation(gateway, dialect=ANTHROPIC):
    conversation = ["Look.", *turn(f"{FILLER}[{LATE}] {PLAIN}"), *turn("a"), *turn("b")]
    gateway.send(dialect, dialect.request(conversation))
    gateway.send(dialect, dialect.request(conversation := [*conversation, *turn("c")]))
    assert gateway.used_run
    return conversation


@pytest.mark.parametrize("dialect", DIALECTS, ids=repr)
def test_a_conversation_goes_out_as_if_each_request_were_read_whole(gateway, dialect):
    chance, conversation, runs_used = random.Random(22), ["Look.", *turn(FILLER)], 0
    values = [random_text(number, 14).lower() for number in range(6)]
    for step in range(40):
        texts = [f"[{chance.choice(values)}]", PLAIN, 'é "x"', "ok", "ok", github_token(step // 10)]
        conversation += chance.choice([turn(chance.choice(texts)), turn("one", "two"), [Reply("So."), "Go on."]])
        if step % 8 == 7:
            Secrets(gateway.workspace.protection).add(values[step // 8])
        if step == 20:
            Secrets(gateway.workspace.protection).allow(PLAIN)
        request = dialect.request(conversation)
        assert gateway.send(dialect, request) == gateway.send(dialect, request, with_runs=False)
        runs_used += gateway.used_run
    assert runs_used > 20


def test_a_value_that_the_new_messages_give_away_is_masked_in_the_old(gateway):
    conversation = [*settled_conversation(gateway), *turn(f"SESSION_SECRET={LATE}")]
    assert LATE not in gateway.send(ANTHROPIC, ANTHROPIC.request(conversation))


def test_a_value_that_a_file_gains_is_masked_in_the_old_messages(gateway, tmp_path):
    conversation = settled_conversation(gateway)
    (tmp_path / ".env.local").write_text(f"SESSION_SECRET={LATE}\n")
    assert LATE not in gateway.send(ANTHROPIC, ANTHROPIC.request(conversation))


@pytest.mark.parametrize("teacher", ["file", "request"])
def test_a_value_that_the_model_repeats_from_the_old_messages_is_a_credential(gateway, tmp_path, teacher):
    conversation = settled_conversation(gateway)
    if teacher == "file":
        (tmp_path / ".env.local").write_text(f"SESSION_SECRET={LATE}\n")
    conversation += [Reply(f"SESSION_SECRET={LATE}" if teacher == "request" else f"It is [{LATE}]"), "Go on."]
    gateway.send(ANTHROPIC, ANTHROPIC.request(conversation))
    protection = gateway.workspace.protection
    [secret] = [each for each in protection.masker("session").known_secrets() if each.value == LATE]
    assert protection.knowledge.is_credential(secret)
    assert gateway.workspace.open_exposures() == {gateway.workspace.project.id: 1}


def test_an_exposure_in_the_old_messages_of_a_very_long_conversation_is_noted(gateway, monkeypatch):
    monkeypatch.setattr(request_audit, "_MOST_TEXTS", 3)
    conversation = settled_conversation(gateway)
    Secrets(gateway.workspace.protection).add(LATE)
    gateway.send(ANTHROPIC, ANTHROPIC.request(conversation))
    assert gateway.workspace.open_exposures() == {gateway.workspace.project.id: 1}


def test_a_host_counts_as_typed_though_a_count_of_tokens_held_it_first(gateway):
    request = ANTHROPIC.request([FILLER, Reply("So."), "Use api.example-shop.com", *turn("a"), *turn("b")])
    gateway.send(ANTHROPIC, request, purpose=Purpose.COUNT)
    gateway.send(ANTHROPIC, request)
    assert ("typed", "session", "api.example-shop.com") in gateway.workspace.protection.surroundings.mentions


def test_the_note_is_no_part_of_a_run(gateway):
    request = RESPONSES.request(["Look.", *turn(FILLER), *turn("a"), *turn("b")])
    request["input"][:0] = [{"type": "additional_tools", "tools": []}, {"role": "developer", "content": "Be kind."}]
    assert gateway.send(RESPONSES, request) == gateway.send(RESPONSES, request)
    assert gateway.used_run


def test_another_session_masks_the_same_messages_itself(gateway):
    conversation = settled_conversation(gateway)
    gateway.send(ANTHROPIC, ANTHROPIC.request(conversation), "other")
    assert gateway.workspace.protection.knowledge.scope("other").issued.count == 1


def test_the_same_bytes_elsewhere_in_a_body_are_no_run(gateway):
    request = ANTHROPIC.request(settled_conversation(gateway))
    sent = gateway.send(ANTHROPIC, {"copy": request["messages"], **request})
    assert not gateway.used_run and PLAIN not in sent


def test_signed_thinking_stays_valid_when_a_value_is_learned_after_turns_that_used_a_run(gateway):
    messages = [{"role": "user", "content": FILLER}]
    for step in range(8):
        thought = {"type": "thinking", "thinking": "Hm.", "signature": f"signed{step}"}
        messages += [{"role": "assistant", "content": [thought]}, {"role": "user", "content": f"See [{LATE}]"}]
        before = json.loads(gateway.send(ANTHROPIC, ANTHROPIC.request([]) | {"messages": messages}))["messages"]
    assert gateway.used_run
    Secrets(gateway.workspace.protection).add(LATE)

    after = json.loads(gateway.send(ANTHROPIC, ANTHROPIC.request([]) | {"messages": messages}))["messages"]

    assert after[:-1] == before[:-1] and LATE not in after[-1]["content"]
