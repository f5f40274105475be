import time
from email.utils import formatdate
from pathlib import Path

import pytest

from coatcheck.agents.drivers.contract import ToolFinished, ToolStarted
from coatcheck.gateway.replies import _retry_time
from coatcheck.model.exchange import HUNG_UP, Exchange
from coatcheck.model.sessions import Project, Purpose, SessionRef
from coatcheck.sessions.driven.delays import SECONDS_TO_NOTICE, Delays

SESSION = SessionRef("s", "s", Project(Path("/p"), Path("/p")))
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


def exchange(purpose=Purpose.TURN, **fields):
    return Exchange(SESSION, "anthropic", "/v1/messages", purpose, time.time(), **fields)


@pytest.fixture
def delays():
    delays = Delays()
    delays.begin_turn()
    return delays


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"http_status": 403}, "login"),
        ({"http_status": 402}, "limit"),
        ({"http_status": 404}, "rejected"),
        ({"http_status": 529}, "provider-error"),
        ({"http_status": 502, "error": "cannot reach the provider", "never_left": True}, "unreachable"),
        ({"http_status": 400, "error": "cannot get AWS credentials", "never_left": True}, "rejected"),
        ({"http_status": 500, "error": "could not be masked", "status": "failed"}, "rejected"),
        ({"http_status": 200, "streamed": True, "reply": [OVERLOADED]}, "broken-reply"),
        ({"http_status": 200, "streamed": True, "reply": [{"type": "message_stop"}]}, None),
        ({"http_status": 426, "error": "use HTTP"}, None),
        ({"error": HUNG_UP}, None),
        ({"http_status": 429, "purpose": Purpose.TITLE}, None),
    ],
)
def test_a_failed_request_is_named_by_its_cause(delays, fields, kind):
    delays.answered(exchange(**fields))
    assert getattr(delays.current(), "kind", None) == kind


def test_failures_are_counted_until_a_retry_is_answered(delays):
    for _ in range(2):
        delays.answered(exchange(http_status=500))
    delays.asked(retry := exchange())
    assert delays.current().failures == 2
    retry.heard_at = time.time()
    assert delays.current() is None


def test_silence_is_put_down_to_whoever_owes_the_next_step(delays, monkeypatch):
    def after_a_while():
        later = time.time() + SECONDS_TO_NOTICE + 1
        assert delays.current() is None
        monkeypatch.setattr(time, "time", lambda: later)
        return delays.current().kind

    delays.asked(request := exchange(error=HUNG_UP))
    assert after_a_while() == "silent-provider"
    delays.answered(request)
    delays.heard(ToolStarted("c1", "bash"))
    assert after_a_while() == "tool"
    delays.heard(ToolFinished("c1", failed=False))
    assert after_a_while() == "silent-agent"


def test_retry_after_holds_seconds_or_a_date():
    assert _retry_time("30") == pytest.approx(time.time() + 30, abs=5)
    assert _retry_time(formatdate(2e9, usegmt=True)) == 2e9
    assert {_retry_time(header) for header in ("", "soon", "-1", "nan", "9" * 400)} == {None}
