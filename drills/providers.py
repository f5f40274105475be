"""A provider that stalls, cuts its reply or sends garbage, in the middle of a tool call with two secrets."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from itertools import product
from random import Random

from drills.scene import scene, stored
from drills.trial import Trial
from tests.support.dialects import DIALECTS, Call, Dialect, Reply, frame
from tests.support.gateway import Client, Served
from tests.support.provider import Raw, Received, every_string
from tests.support.secrets import random_text

FAULTS = ("stalls", "breaks the connection", "ends early", "goes on with garbage", "sends only garbage")

_VALUES = {"FIRST_PASSWORD": random_text("first", 20), "SECOND_PASSWORD": random_text("second", 20)}
_PIECE = 7
# Only the call's arguments hold this character, and each piece of them holds it or a secret.
_SIGN = "~"
_ENDING = re.compile(rb'"finish_reason": "|"message_delta"|"response.completed"|"finishReason"')
_GARBAGE = (
    b"<html><h1>Bad gateway</h1></html>",
    b"data: {]\n\n",
    b"data: null\n\ndata: [1]\n\n",
    b'data: {"type": 7, "choices": 7, "candidates": 7}\n\n',
    b'{"unexpected": true}',
    b"[]",
    b"\xff\xfe\x00",
    b" ",
)


def run(trial: Trial) -> str:
    expected = {}
    cases = list(product(range(trial.size(2, 40)), DIALECTS, (True, False), FAULTS))
    with scene() as (user, provider):
        (user.project / ".env").write_text("".join(f"{name}={value}\n" for name, value in _VALUES.items()))
        with Served(user, provider) as served:
            for number, (_, dialect, streamed, fault) in enumerate(cases):
                case = f"case {number}, {dialect}, {'streamed' if streamed else 'whole'}, {fault}"
                with trial.surviving(case):
                    got = _exchange(served.client(dialect), case, streamed, fault, trial.random(number))
                    trial.expect(_is_whole_or_absent(got), f"{case}: the agent got part of a call: {got[-300:]!r}")
                    expected[case] = "failed"
            for dialect in DIALECTS:
                case = f"afterwards, {dialect}"
                reply = served.client(dialect).ask([_prompt(case)], _reply)
                is_right = [call.arguments for call in reply.calls] == [{"command": _command(*_VALUES.values())}]
                trial.expect(is_right, f"{case}: a sound reply was not restored")
                expected[case] = "running"  # It waits for the result of its call.
        rows = stored(user, "SELECT title, status FROM sessions JOIN turns ON session_id = id")
        trial.expect("Traceback" not in served.log.read_text(), "the gateway printed a traceback")
    recorded = {title.partition(":")[0]: status for title, status in rows}
    for case, status in expected.items():
        trial.expect(recorded.get(case) == status, f"{case}: the turn is recorded as {recorded.get(case)}")
    return f"{len(cases):,} broken replies in {len(DIALECTS)} APIs"


def _prompt(case: str) -> str:
    return f"{case}: deploy with {' and '.join(_VALUES.values())}"


def _command(first: str, second: str) -> str:
    return f"cp {_SIGN}/a {first} {_SIGN}/b {second} {_SIGN}/c"


def _reply(received: Received) -> Reply:
    return Reply("Copying now.", [Call("bash", {"command": _command(*map(received.placeholder, _VALUES))})])


def _exchange(client: Client, case: str, streamed: bool, fault: str, random: Random) -> bytes:
    """All that the agent receives. It gives up on a provider that has stalled."""
    stalled, over = threading.Event(), threading.Event()

    def chunks(received: Received) -> Iterator[bytes | None]:
        if fault != "sends only garbage":
            yield _beginning(client.dialect, _reply(received), streamed, random)
        if fault == "stalls":
            stalled.set()
            over.wait(60)
        if "garbage" in fault:
            yield random.choice([*_GARBAGE, random.randbytes(200)])
        elif fault != "ends early":
            yield None

    def give_up() -> None:
        if stalled.wait(60) and not over.wait(0.1):
            client.connection.sock.shutdown(2)

    kind = "text/event-stream" if streamed else "application/json"
    client.provider.script = lambda received: Raw(chunks(received), headers={"content-type": kind})
    if fault == "stalls":
        threading.Thread(target=give_up, daemon=True).start()
    got = b""
    with suppress(ConnectionError, HTTPException):
        response = client.send(client.dialect.path(streamed), client.dialect.request([_prompt(case)], streamed))
        while piece := response.read1():
            got += piece
    over.set()
    client.connection.close()
    return got


def _beginning(dialect: Dialect, reply: Reply, streamed: bool, random: Random) -> bytes:
    """It stops short of the event that ends the reply: between two events, or at any byte."""
    if not streamed:
        whole = json.dumps(dialect.whole(reply)).encode()
        return whole[: random.randrange(1, len(whole))]
    frames = list(map(frame, dialect.events(reply, _PIECE)))
    count = random.randint(1, next(at for at, each in enumerate(frames) if _ENDING.search(each)))
    return b"".join(frames[:count]) + frames[count][: random.choice([0, random.randrange(len(frames[count]) - 2)])]


def _is_whole_or_absent(got: bytes) -> bool:
    """An agent acts on what parses, so each such text that has any of the call must be all of it, restored."""
    texts = []
    for line in got.splitlines():
        with suppress(ValueError):
            texts += every_string(json.loads(line.removeprefix(b"data: ")))
    telling = (_SIGN, "MASKED", *(value[:_PIECE] for value in _VALUES.values()))
    return all(_command(*_VALUES.values()) in text for text in texts if any(sign in text for sign in telling))
