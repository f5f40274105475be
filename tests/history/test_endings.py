"""What the stored statuses do not tell: stops, refusals, and whether anything is still at work."""

import subprocess
import sys
import time

import pytest

from coatcheck.history.activity import Presence
from coatcheck.history.endings import Endings, is_stop
from coatcheck.history.recording.annotations import TurnOver
from coatcheck.history.views import StoredEntry
from coatcheck.model.entries import ToolCallPart
from coatcheck.model.exchange import HUNG_UP
from tests.history.recorded import OK

# As each agent words it.
REFUSALS = {
    "claude": "The user doesn't want to proceed with this tool use. The tool use was rejected",
    "codex": "Script failed\nWall time 0.3 seconds\nOutput:\n\nScript error:\n"
    'exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }',
    "copilot": "The user rejected this tool call. User feedback: no",
    "gemini": 'Tool "run_shell_command" was canceled by the user.',
    "opencode": "The user rejected permission to use this specific tool call.",
    "pi": "The user did not approve this call.",
    "qwen": "[Operation Cancelled] Reason: User did not allow tool call",
}
STOPS = {
    "claude": REFUSALS["claude"] + ". Correction to the text above: this call was stopped while running, not refused",
    "codex": "aborted by user after 0.9s",
    "copilot": "The execution of this tool, or a previous tool was interrupted.",
    "gemini": "Response was lost or interrupted.",
    "opencode": "one\ntwo\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>",
    "pi": "Command aborted",
    "qwen": "The tool had already completed; its output was discarded.",
}


def ending(adapter="pi", status="pending", said=None, approval=None, error=None, open_turn=None):
    entry = StoredEntry("tool", [], id="", seq=1, turn=2, turn_id="", parent_seq=None, error=error)
    return Endings(adapter, {(2, "c"): approval}, open_turn).of(entry, ToolCallPart("c", "bash", status, result=said))


@pytest.mark.parametrize("adapter", REFUSALS)
def test_a_refusal_is_known_by_its_agents_words_and_a_quotation_of_them_is_none(adapter):
    assert ending(adapter, "completed", REFUSALS[adapter]) == "refused"
    assert ending(adapter, "completed", f"notes.txt: {REFUSALS[adapter]}") is None
    assert ending("another", "completed", REFUSALS[adapter]) is None


@pytest.mark.parametrize("adapter", STOPS)
def test_a_stopped_call_never_ran_if_its_approval_was_still_open(adapter):
    endings = [
        ending(adapter, "completed", STOPS[adapter], each) for each in (None, "granted", "requested", "withdrawn")
    ]
    assert endings == ["stopped", "stopped", "never ran", "never ran"]


def test_a_call_without_a_result_waits_only_while_its_turn_is_open():
    assert (ending(open_turn=2), ending(open_turn=3), ending()) == (None, "never finished", "never finished")
    assert (ending(approval="requested", open_turn=2), ending(approval="requested")) == (None, "never ran")
    assert (ending(approval="denied"), ending(status="failed", error="HTTP 500")) == ("refused", "never ran")
    assert ending("codex", "completed", "aborted by user after 2s") == "stopped"
    assert [is_stop("codex", error) for error in ("interrupted", HUNG_UP, "HTTP 500", None)] == [1, 1, 0, 0]


def test_an_agent_that_hung_up_was_stopped_unless_its_driver_saw_it_fail(recorded):
    exchange = recorded.send(["hi"], [], error=HUNG_UP)
    assert [turn.stopped for turn in recorded.history.find("s1").turns()] == [True]
    recorded.recorder.annotate(exchange.session, TurnOver("hi", exchange.started_at, time.time(), "failed", "crash"))
    assert [(turn.error, turn.stopped) for turn in recorded.history.find("s1").turns()] == [("crash", False)]


@pytest.mark.parametrize(("rest", "typed"), [("", []), ("\n", []), ("\nGo on", ["Go on"])])
def test_the_mark_of_an_interruption_is_not_the_users(recorded, rest, typed):
    recorded.send(["hi", OK, f"[Request interrupted by user]{rest}"])
    assert [text for text in recorded.said() if text != "ok"] == ["hi", *typed]


def test_a_turn_runs_for_as_long_as_its_gateway_lives(recorded):
    recorded.recorder.begin(recorded.exchange(["hi"]))
    recorded.recorder.begin(recorded.exchange(["hi"], session="old", started_at=time.time() - 3600))
    recorded.send(["hi"], session="done")
    program = (
        "import pathlib, sys; from coatcheck.history.activity import Presence; "
        "held = Presence(pathlib.Path(sys.argv[1])); held.add('s1'); print(flush=True); input()"
    )
    presence = Presence(recorded.home)
    presence.add("old")
    presence.add("done")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, recorded.home], **pipes) as gateway:
        gateway.stdout.readline()
        assert recorded.history.activity() == {"s1": "running", "old": "silent"}
        gateway.kill()
    assert recorded.history.activity() == {"old": "silent"}
    presence.close()
    assert (recorded.history.activity(), list((recorded.home / "recording").iterdir())) == ({}, [])
