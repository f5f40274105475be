"""Each real agent leaves a complete trace, which a later process reads and a resumed agent continues."""

import json

import pytest

from tests.history.recorded import files_holding
from tests.support.agents import AGENTS, ANSWER, API_KEY, Desk, Shell
from tests.support.dialects import Call, Reply
from tests.support.secrets import PLAIN

TASK = {"prompt": "Look around"}
DELEGATIONS = {
    "claude": (Call("Agent", {**TASK, "description": "look", "run_in_background": False}), Reply("Seen.")),
    "gemini": (
        Call("invoke_agent", {**TASK, "agent_name": "generalist"}),
        Reply(calls=[Call("complete_task", {"result": {"response": "Seen."}})]),
    ),
}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_run_and_its_resumption_are_one_complete_session(agent, tmp_path):
    with Desk(tmp_path) as desk:
        desk.write(".env", f"DB_PASSWORD={PLAIN}\n")
        desk.model.will(Shell("cat .env"), lambda request: Shell(f"echo got {request.placeholder('DB_PASSWORD')}"))
        first = desk.ask(agent, "Show the settings")
        desk.model.will(Shell("echo second-round"))
        second = desk.ask(agent, "Go on", resume=True)
    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert "recorded" not in first.stderr + second.stderr

    user = desk.user
    [session] = json.loads(user.run("history", "list", "--json").stdout)
    assert (session["adapter"], session["binding"]["state"]) == (agent, "bound")
    assert session["counts"]["turns"] == 2
    assert session["usage"]["output_tokens"] >= 5 * len(desk.model.turns)

    exported = user.run("history", "export", session["id"], "--format", "jsonl").stdout
    entries = [json.loads(line) for line in exported.splitlines()]
    spoken = [
        (entry["role"], part)
        for entry in entries
        for part in entry["parts"]
        if entry["role"] != "system" and not part.get("injected")
    ]
    call = ["assistant", "tool"]
    assert [role for role, _ in spoken] == ["user", *call, *call, "assistant", "user", *call, "assistant"]
    texts = [part["text"].strip('"\n') for _, part in spoken if part["type"] == "text"]
    assert texts == ["Show the settings", ANSWER, "Go on", ANSWER]
    results = [part["result"] for role, part in spoken if role == "tool"]
    assert "DB_PASSWORD=MASKED_DB_PASSWORD_" in results[0]
    assert "got MASKED_DB_PASSWORD_" in results[1]
    assert "second-round" in results[2]
    assert not any(entry.get("abandoned") for entry in entries)

    checked = user.run("debug", "trace", session["id"], "--check", "--json")
    assert checked.returncode == 0, checked.stdout
    assert [node["status"] for node in json.loads(checked.stdout)["nodes"] if node["kind"] == "turn"] == [
        "completed"
    ] * 2
    sources = {record["source"] for record in json.loads(user.run("records", "list", "--json").stdout)}
    assert sources >= {"context", "tool_result", "request", "tool_call"}
    assert files_holding(user.state, PLAIN) == files_holding(user.state, API_KEY) == []


@pytest.mark.parametrize("agent", DELEGATIONS)
def test_a_sub_agent_is_a_child_session(agent, tmp_path):
    start, finish = DELEGATIONS[agent]
    with Desk(tmp_path) as desk:
        desk.model.will(Reply(calls=[start]), Shell("echo inner"), finish)
        result = desk.ask(agent, "Delegate")
    assert result.returncode == 0, result.stderr
    sessions = {session["title"]: session for session in json.loads(desk.user.run("history", "list", "--json").stdout)}
    assert sessions.keys() == {"Delegate", TASK["prompt"]}
    assert sessions[TASK["prompt"]]["parent_id"] == sessions["Delegate"]["id"]
    for session in sessions.values():
        assert desk.user.run("debug", "trace", session["id"], "--check").returncode == 0
